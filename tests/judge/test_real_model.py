"""Judging and the agent loop against llama.cpp. The model is tiny, so this proves the plumbing."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import requests

import seatrial as st

from .test_rubrics import SHIPPER

pytestmark = [pytest.mark.model, pytest.mark.slow, pytest.mark.timeout(900)]

MODEL = "small"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_ready(server, url, log):
    while server.poll() is None:
        with suppress(requests.ConnectionError):
            if requests.get(f"{url}/health", timeout=30).ok:
                return
        time.sleep(0.1)
    pytest.fail(log.read_text())


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    program, weights = shutil.which("llama-server"), os.environ["SEATRIAL_TEST_MODEL"]
    port, log = free_port(), tmp_path_factory.mktemp("llama") / "log"
    # One thread, since two spin against each other whenever another test has a core.
    options = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads 1 --seed 1"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [program, "--model", weights, *options.split()], stdout=output, stderr=output
        ) as server,
    ):
        try:
            wait_until_ready(server, f"http://127.0.0.1:{port}", log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def real_endpoint(llama, monkeypatch):
    monkeypatch.setenv("SEATRIAL_BASE_URL", llama)
    monkeypatch.setenv("SEATRIAL_REPLY_TOKENS", "160")
    monkeypatch.setenv("SEATRIAL_CALLS_AT_ONCE", "1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


@pytest.mark.release
def test_calibration_exposes_a_tiny_judge(tmp_path, cli, monkeypatch, capsys):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    samples = shutil.copytree(SHIPPER, tmp_path / "task") / "samples"
    graded = json.loads(cli("grade", samples, "--model", MODEL, "--json").stdout)
    verdicts = [verdict for answer in graded["answers"] for verdict in answer["criteria"]]
    assert (graded["calls"], len(verdicts)) == (21, 21)
    assert graded["tokens"] > 21 * 300
    assert all(verdict["reason"] for verdict in verdicts if verdict["met"] is None)

    [system] = st.calibrate(samples).systems
    with capsys.disabled():  # What it measured belongs in the log of a run that passes.
        print(*cli("calibrate", samples).stdout.splitlines()[:8], sep="\n", file=sys.stderr)
    assert system.n > 0
    assert system.n + system.n_ungraded == 21
    true_positives, _, _, true_negatives = system.table
    assert true_positives + true_negatives < 14
    assert system.kappa is None or system.kappa.low < 0.4
    cut = sum("cut off" in verdict["reason"] for verdict in verdicts)
    st.grade(samples, model=MODEL, dry_run=True)
    assert f"({21 - cut} more cached)" in capsys.readouterr().err


def test_a_text_past_the_servers_context_is_ungraded(answers):
    (answers / "a.md").write_text("After the rename, reopening helps. " * 1000)
    [graded] = st.grade(answers / "a.md", model=MODEL).answers
    assert graded.score.value is None
    assert all(v.met is None and "too long" in v.reason for v in graded.verdicts.values())


@pytest.mark.release
@pytest.mark.docker
def test_the_agent_loop_ends_in_a_reward_and_a_trajectory_with_usage(make_task):
    [trial] = st.load(make_task()).run(f"model:{MODEL}", max_steps=3, engine="docker").trials
    kind = trial.error and trial.error.kind
    assert kind in (None, "AgentStepLimitError", "AgentReplyError", "ApiError")
    assert (trial.reward is None) == (kind == "ApiError")  # It may ramble past the reply's limit.
    assert trial.trajectory.warnings == ()
    assert trial.usage.input_tokens > 100
    assert trial.usage.output_tokens > 0
    exit_codes = [result.exit_code for call in trial.trajectory.calls for result in call.results]
    assert exit_codes
    assert None not in exit_codes
