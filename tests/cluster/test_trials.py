"""Trials and checks on a real cluster, from a client that has no engine."""

import json
import signal
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

import psutil
import pytest

import seatrial as st
from seatrial.cluster import backlog, pool
from seatrial.cluster import worker as there
from seatrial.engines import choice
from seatrial.jobs.spec import JobSpec
from seatrial.results.job_folder import read_job
from seatrial.settings import load_settings
from seatrial.task.snapshots import Snapshots
from seatrial.trial.agents.scripts import Oracle

from ..judge.endpoint import completion, serving
from ..waiting import wait_until

pytestmark = pytest.mark.slow

SOLVE = "#!/bin/bash\necho done > /app/out.txt\n"


@pytest.fixture(scope="module")
def fleet(make_fleet):
    fleet = make_fleet()
    fleet.add("a", "b")
    return fleet


@pytest.fixture(autouse=True)
def no_engine_here(monkeypatch, engine_problems):
    monkeypatch.setattr(choice, "_choice", lambda *_: pytest.fail("The client opened an engine."))


def worker_of(trial):
    return trial.notes[-1].removesuffix(".").rpartition(" ")[2]


def text_below(folder):
    return "".join(f.read_text(errors="replace") for f in folder.rglob("*") if f.is_file())


def sleepers(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]


@contextmanager
def patience(fleet, seconds):
    """Change how long the workers keep a job that asks nothing of them."""
    from distributed import Client

    setting = f"import {there.__name__} as module; module._IDLE_SECONDS = "
    with Client(fleet.address, set_as_default=False) as client:
        client.run(exec, f"{setting}{seconds}", {})
        yield
        client.run(exec, f"{setting}{there._IDLE_SECONDS}", {})


def run(paths, tries, fleet, watcher=lambda _: None):
    settings = load_settings(scheduler=fleet.address)
    with Snapshots(settings) as snapshots:
        return JobSpec("oracle", tries, lambda _: Oracle()).run(paths, snapshots, settings, watcher)


@pytest.mark.release
def test_a_tasks_trials_go_where_its_image_is(fleet, make_task, monkeypatch):
    monkeypatch.setattr(backlog, "LEAST_PATIENCE_SECONDS", 600)  # However busy this machine is.
    paths = [make_task({"environment/own": name}, name) for name in ("one", "two")]
    job = run(paths, 3, fleet)
    places = {(trial.task, worker_of(trial)) for trial in job.trials}
    assert (job.rewards, len(places), {worker for _, worker in places}) == ([1] * 6, 2, {"a", "b"})
    copies = {(w, copy): copy.stat().st_ino for _, w in places for copy in kept(fleet, w)}
    assert {(copy.name, worker) for worker, copy in copies} == places
    for path in reversed(paths):  # Later jobs, in which either worker is free.
        assert {(t.task, worker_of(t)) for t in run([path], 2, fleet).trials} < places
    assert {key: key[1].stat().st_ino for key in copies} == copies
    saved = read_job(job.path)
    assert {trial.task_path for trial in saved.trials} == set(paths)
    assert (len(saved.trials), saved.unfinished, saved.problems) == (6, 0, ())
    assert str(fleet.home) not in text_below(job.path)


def kept(fleet, worker):
    copies = fleet.cache(worker).glob("cluster/folders/*/*")
    return [copy for copy in copies if copy.name in ("one", "two")]


@pytest.mark.thorough
def test_a_whole_gate_comes_back_and_its_proof_can_be_rerun(fleet, make_task):
    weak = "(test -s /app/out.txt && echo 1 || echo 0) > /logs/verifier/reward.txt"
    task = st.load(make_task({"tests/test.sh": f"#!/bin/bash\n{weak}\n"}))
    gate = task.check(scheduler=fleet.address)
    assert [check.name for check in gate.checks][:4] == ["lint", "oracle", "nop", "cheats"]
    assert (gate["oracle"].status, gate.engine, gate.pending) == ("pass", fleet.engine, ())
    proof = next(e.trials[0] for e in gate["mutants"].evidence if e.status in ("fail", "review"))
    assert (proof.task_path, proof.reward) == (task.path, 1)
    assert proof.name in {trial.name for trial in read_job(proof.path.parent).trials}
    assert str(fleet.home) not in text_below(proof.path.parent) + repr(gate.checks)
    assert task.run(proof.agent, scheduler=fleet.address).rewards == [1]


@pytest.mark.thorough
def test_a_worker_stops_when_the_budget_is_spent(fleet, make_task):
    task = st.load(make_task({"solution/solve.sh": "#!/bin/bash\nsleep 600\n"}))
    gate = task.check(scheduler=fleet.address, only="oracle", budget=2)
    assert (gate.verdict, gate["oracle"].cut_short) == ("inconclusive", True)


@pytest.mark.thorough
def test_conditions_seeds_and_steps_keep_the_clients_paths(fleet, make_task):
    files = {
        "seatrial.toml": '[[condition]]\nname = "hint"\ninstruction = "Be quick."',
        "task.toml": '[[steps]]\nname = "first"',
        "steps/first/instruction.md": "Write done.",
    }
    task = st.load(make_task(files))
    job = task.run(condition=["none", "hint"], seed=7, scheduler=fleet.address)
    assert [(t.condition, t.seed, t.reward, t.task_path) for t in job.trials] == [
        (None, 7, 1, task.path),
        ("hint", 7, 1, task.path),
    ]
    assert all(trial.steps[0].path.is_relative_to(trial.path) for trial in job.trials)


@pytest.mark.thorough
def test_variables_and_keys_are_the_workers_own(fleet, make_task, monkeypatch):
    for name in ("WORKER_NAME", "ONLY_HERE", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "secret-of-the-client")

    def trial(variable, **options):
        config = f'[solution.env]\nSEEN = "${{{variable}:-default}}"'
        task = st.load(make_task({"task.toml": config, "solution/solve.sh": SOLVE + "echo $SEEN"}))
        return task.run(scheduler=fleet.address, **options).trials[0]

    assert trial("WORKER_NAME").agent_output == "default\n"
    assert trial("WORKER_NAME", allow_env=["WORKER_NAME"]).agent_output in ("a\n", "b\n")
    missing = trial("ONLY_HERE", allow_env=["ONLY_HERE"])
    assert (missing.reward, missing.error.kind) == (None, "HostVariableError")
    assert "not set on the worker" in missing.error.message
    with serving() as endpoint:
        endpoint.script = lambda call: completion({"message": call.key, "command": ""})
        by_model = trial("ONLY_HERE", agent="model:m", engine=fleet.engine, base_url=endpoint.url)
    assert f"key-of-the-worker-{worker_of(by_model)}" in endpoint.calls[0].key
    assert "secret-of" not in text_below(Path("jobs")) + text_below(fleet.home / "a/cache/cluster")
    assert "key-of-the-worker" not in text_below(Path("jobs"))


@pytest.mark.thorough
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_client_stops_the_workers_trials(fleet, make_task, number):
    marker = f"stuck-{uuid.uuid4().hex}"
    path = make_task({"solution/solve.sh": f"#!/bin/bash\nexec -a {marker} sleep 250"})
    words = ["run", str(path), "-k", "3", "--scheduler", fleet.address, "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "seatrial", *words], stdout=subprocess.PIPE
    ) as client:
        try:
            wait_until(lambda: sleepers(marker))
        finally:
            client.send_signal(number)
        printed, _ = client.communicate()
    if number == signal.SIGTERM:
        assert (client.returncode, json.loads(printed)["unfinished"]) == (130, 3)
        assert not sleepers(marker)
    wait_until(lambda: not sleepers(marker))
    # A worker that had no trial of the job cannot see a kill, and waits a minute for another call.
    with patience(fleet, 0) if number == signal.SIGKILL else nullcontext():
        wait_until(lambda: not list(fleet.home.glob("*/cache/scratch/*")))


@pytest.mark.thorough
def test_losing_one_worker_costs_no_trial_and_losing_all_costs_no_result(
    make_fleet, make_task, monkeypatch
):
    fleet, marker = make_fleet(), f"busy-{uuid.uuid4().hex}"
    fleet.add("a", "b")
    monkeypatch.setattr(backlog, "LEAST_PATIENCE_SECONDS", 0)
    path = make_task({"solution/solve.sh": f"{SOLVE}exec -a {marker} sleep 1"})

    def is_mid_trial(name):
        below = psutil.Process(fleet.processes[name].pid).children(recursive=True)
        return any(s in below or fleet.engine == "docker" for s in sleepers(marker))

    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(run, [path], 4, fleet)
        wait_until(lambda: job.done() or is_mid_trial("a"))
        assert not job.done()
        fleet.kill("a")
        job = job.result()
    assert (job.rewards, job.unfinished) == ([1] * 4, 0)
    assert sorted(job.path.glob("*/")) == sorted(trial.path for trial in job.trials)
    assert json.loads((job.path / "result.json").read_text())["n_total_trials"] == 4

    def kill_the_last(progress):
        if progress.job.trials and "b" in fleet.processes:
            monkeypatch.setattr(pool, "WAIT_FOR_A_WORKER_SECONDS", 0)
            fleet.kill("b")

    job = run([path], 4, fleet, kill_the_last)
    assert (job.trials[0].reward, len(job.trials), job.trials[-1].reward) == (1, 4, None)
    assert "has no worker" in job.trials[-1].error.message
    with pytest.raises(st.SeatrialError, match="Start one with `dask worker"):
        run([path], 1, fleet)


@pytest.mark.thorough
def test_a_lost_scheduler_is_named(make_fleet, make_task, monkeypatch):
    fleet = make_fleet()
    fleet.add("a")
    monkeypatch.setattr("seatrial.cluster.link._ANSWER_SECONDS", 3)

    def kill_it(progress):
        if progress.running and "scheduler" in fleet.processes:
            fleet.kill("scheduler")

    job = run([make_task({"solution/solve.sh": "#!/bin/bash\nsleep 250"})], 2, fleet, kill_it)
    assert ["stopped answering" in trial.error.message for trial in job.trials] == [True, True]


def test_a_worker_that_cannot_be_used_is_named(fleet, make_task, monkeypatch):
    task = st.load(make_task())
    with pytest.raises(st.SeatrialError, match=r"is left out\. There is no engine 'dokcer'"):
        task.run(scheduler=fleet.address, engine="dokcer")
    monkeypatch.setattr("seatrial.cluster.link.__version__", "99.0")
    with pytest.raises(st.SeatrialError, match=r"It has Seatrial .* Install seatrial==99\.0"):
        task.check(scheduler=fleet.address)
    assert not Path("jobs").exists()


def test_a_wrong_address_or_a_missing_extra_is_explained(make_task, monkeypatch):
    task = st.load(make_task())
    with pytest.raises(st.SeatrialError, match="such as tcp://HOST:8786"):
        task.run(scheduler="just-a-name")
    monkeypatch.setattr("seatrial.cluster.link._ANSWER_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(st.SeatrialError, match=f"No Dask scheduler answered at {address}"):
            task.run(scheduler=address)
        with pytest.raises(st.SeatrialError, match="--scheduler none"):
            task.run("harbor:oracle", scheduler=address, harbor_args="--help")
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(st.SeatrialError, match=r"seatrial\[dask\]"):
            task.run(scheduler=address)
