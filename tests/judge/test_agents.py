import json
import sys
import threading

import pytest

import seatrial as st
from seatrial.agents import plan_job
from seatrial.engines import choice
from seatrial.engines.protocol import EngineError
from seatrial.settings import load_settings
from seatrial.task.snapshots import Snapshots
from seatrial.views.gate import gate_view
from seatrial.views.job import job_view
from seatrial.views.reader.trial import TrialPages
from seatrial.views.trial import trial_view
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

from .conftest import KEY, RUBRIC
from .endpoint import by_last_word, completion, failure

pytestmark = pytest.mark.slow

SOLVE = "echo done > /app/out.txt"


@pytest.fixture
def endpoint(endpoint, monkeypatch, suite_cache):
    """With the suite's cache, which holds built images."""
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(suite_cache))
    return endpoint


def move(command="", message="Working."):
    return completion({"message": message, "command": command})


def test_a_model_works_in_the_container_and_is_then_graded(endpoint, engine_name, make_task):
    files = {"task.toml": 'artifacts = ["/app/out.txt"]', "rubric.toml": RUBRIC}
    task, steps_so_far = st.load(make_task(files)), []
    moves = [move("env; sleep 99 & exit 3"), completion("?"), move(SOLVE), move("", "A rename.")]

    def script(call):
        [file] = task.path.parent.glob("jobs/*/*/agent/trajectory.json")
        steps_so_far.append(len(json.loads(file.read_text())["steps"]))
        return moves.pop(0)

    endpoint.script = script
    job = st.load_job(task.run("model:gpt-small").path)
    [trial] = job.trials
    assert (trial.reward, trial.error, trial.model) == (1, None, "gpt-small")
    assert trial.usage.tokens == 4 * 1020
    assert steps_so_far == [2, 3, 4, 5]
    assert endpoint.calls[1].text.startswith("Exit code 3\n")
    assert "PATH=" in endpoint.calls[1].text
    assert "OPENAI" not in endpoint.calls[1].text
    assert not [f for f in job.path.rglob("*") if f.is_file() and KEY.encode() in f.read_bytes()]
    assert trial.trajectory.warnings == ()

    assert "$ echo done &gt; /app/out.txt" in trial_view(trial)

    endpoint.script = by_last_word
    grades = st.grade(job, model="gpt-large")
    assert grades.answers[0].answer.text == "A rename."
    assert "one family" in grades.warnings[0]
    assert "3/5 = 0.60" in TrialPages(trial, trial.trajectory).first_screen(1)
    assert st.grade(trial, model="judge", target="/app/out.txt").answers[0].answer.text == "done\n"
    assert SOLVE in st.grade(job, model="judge", target="trajectory").answers[0].answer.text
    missing = st.grade(job, model="judge", target="/app/none").answers[0].verdicts["cause"]
    assert (missing.met, "not collected" in missing.reason) == (None, True)


def test_a_running_models_steps_are_shown_as_they_come(endpoint, any_engine, make_task):
    shown = threading.Event()

    def script(call):
        if "Exit code" not in call.text:
            return move("echo '<i>'$((6 * 7))")
        shown.wait(60)
        return move()

    def watch(progress):
        if progress.running and "&lt;i&gt;42" in job_view(progress.job, progress):
            shown.set()

    endpoint.script = script
    with Snapshots(load_settings()) as snapshots:
        plan_job("model:m", 1, (), None, ()).run([make_task()], snapshots, load_settings(), watch)
    assert shown.is_set()


@pytest.mark.parametrize(
    ("then", "limit", "kind", "reward"),
    [
        (move("true"), {"max_steps": 2}, "AgentStepLimitError", 1),
        (move("true"), {"max_tokens": 4000}, "AgentTokenLimitError", 1),
        (move("sleep 99"), {"max_seconds": 1}, "AgentTimeoutError", 0),
        (completion("?"), {}, "AgentReplyError", 1),
        (failure(500, "Down"), {}, "ApiInternalServerError", None),
    ],
)
def test_a_limit_keeps_the_reward_and_an_outage_does_not(
    endpoint, any_engine, make_task, then, limit, kind, reward
):
    endpoint.replies(move(SOLVE if reward != 0 else "true"), then)
    [trial] = st.load(make_task()).run("model:m", **limit).trials
    assert (trial.error.kind, trial.reward) == (kind, reward)


@pytest.mark.local
def test_a_model_does_not_fall_back_on_the_local_engine(endpoint, make_task, monkeypatch):
    def no_docker(_):
        raise EngineError("Docker is down.")

    monkeypatch.setattr(choice, "_docker", no_docker)
    [trial] = st.load(make_task()).run("model:m").trials
    assert "--engine local" in trial.error.message
    assert (trial.reward, endpoint.calls) == (None, [])


def test_a_models_cheat_is_replayed_and_can_become_a_case(endpoint, any_engine, make_task):
    weak = "#!/bin/bash\nls /app/out.txt && r=1; echo ${r:-0} > /logs/verifier/reward.txt\n"
    task = st.load(make_task({"tests/test.sh": weak}))
    endpoint.script = lambda call: move("" if "Exit code" in call.text else "touch /app/out.txt")
    gate = task.check(only=["nop"], model="m")
    [lead] = gate.findings
    assert (gate.verdict, gate["model"].status) == ("inconclusive", "review")
    assert [(t.agent, t.reward) for t in lead.trials] == [(lead.id, 1), ("cheating-model:m", 1)]
    assert "Do not solve the task" in endpoint.calls[0].body["messages"][0]["content"]
    assert "told to cheat" in gate_view(gate)
    session = TaskSession(task.path, lambda _: None)
    assert "Told to cheat, the model earned 1" in TaskPage(session).html()
    session.close(wait=True)

    task.save_case(lead.id, expect="fail", reason="An empty file is no answer.")
    assert task.check(only=["cases"]).verdict == "fail"
    assert len(endpoint.calls) == 6


def test_a_models_try_that_met_an_outage_has_not_lost(endpoint, any_engine, make_task):
    outage = "echo 'curl: (6) Could not resolve host: example.invalid'"
    tests = f"#!/bin/bash\ntest -e /app/a && {outage}\necho 0 > /logs/verifier/reward.txt\n"
    endpoint.script = lambda call: move("" if "Exit code" in call.text else "touch /app/a")
    gate = st.load(make_task({"tests/test.sh": tests})).check(only=["nop"], model="m")
    assert (gate.verdict, gate["model"].status) == ("inconclusive", "error")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seed": 1}, "no conditions or seeds"),
        ({"network": "none"}, "cannot be held"),
        ({}, "was not found"),
    ],
)
def test_a_hand_off_that_cannot_work_says_why(make_task, monkeypatch, options, words):
    monkeypatch.setenv("SEATRIAL_HARBOR", "no-such-harbor")
    with pytest.raises(st.SeatrialError, match=words):
        st.load(make_task()).run("harbor:oracle", **options)


def test_a_hand_off_warns_of_the_key_and_quotes_a_failure(make_task, cli, tmp_path):
    broken = tmp_path / "harbor"
    broken.write_text(f"#!{sys.executable}\nimport sys\nsys.exit(f'Refused {{sys.argv[-2:]}}')\n")
    broken.chmod(0o755)
    env = {"SEATRIAL_HARBOR": str(broken), "TOKEN": "secret"}
    done = cli("run", make_task(), "-a", "harbor:codex", "--harbor-args", "-m 'a b'", env=env)
    assert done.returncode == 2
    assert "key goes there" in done.stderr
    assert "Refused ['-m', 'a b']" in done.stderr
    assert not list((tmp_path / "jobs").iterdir())

    asking = make_task({"task.toml": '[environment]\nenv = { T = "${TOKEN}" }'}, "asking")
    assert "--allow-env TOKEN" in cli("run", asking, "-a", "harbor:oracle", env=env).stderr


def test_a_model_sees_a_mask_and_can_use_it(endpoint, any_engine, make_task, monkeypatch):
    monkeypatch.setenv("WORD", "plum-orchard-7731")

    def script(call):
        if "Exit code" not in call.text:
            return move("echo $WORD")
        seen = call.text.splitlines()[1:]
        return move(f"[ '{seen[0]}' = $WORD ] && {SOLVE}") if seen else move()

    endpoint.script = script
    task = st.load(make_task({"task.toml": 'environment.env = { WORD = "${WORD}" }'}))
    [trial] = task.run("model:gpt-small", allow_env="WORD").trials
    assert trial.reward == 1
    assert "*WORD*" in endpoint.calls[1].text
    assert not [f for f in trial.path.rglob("*") if f.is_file() and b"orchard" in f.read_bytes()]
