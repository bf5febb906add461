"""The gate, `harden` and `shell` on multi-step tasks."""

import shlex

import pytest

import seatrial as st
from seatrial.gate.checks.cheats.early_stop import at_each_step_and_between
from seatrial.gate.results import Check
from seatrial.gate.run import GateRun, finish_runs
from seatrial.gate.trials import GateOptions
from seatrial.settings import load_settings
from seatrial.task.snapshots import Snapshots
from seatrial.views.phrases import rerun_command

from .maker import SEPARATE, gives, reward_if, steps

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

FINAL = 'multi_step_reward_strategy = "final"\n'


def findings(gate):
    return {item.id: item for item in gate.findings}


def rerun(task, evidence):
    words = shlex.split(rerun_command(evidence.trials[0]))
    return task.run(words[words.index("--agent") + 1]).trials[0]


@pytest.mark.thorough
def test_a_hole_in_a_later_step_is_named_proved_and_settled(make_task):
    files = steps(f'artifacts = ["/app/a", "/app/b"]\n{SEPARATE}', a="", b="") | {
        "steps/a/tests/test.sh": reward_if('test "$(cat /app/a)" = a'),
        "steps/b/tests/test.sh": reward_if("test -f /app/a -a -f /app/b"),
    }
    task = st.load(make_task(files))
    found = findings(task.check(only=["oracle", "nop", "cheats", "mutants"]))
    assert all(name.startswith("step:b:") for name in found)
    hole = found["step:b:hollow-answer"]
    assert (hole.status, hole.message[:8]) == ("fail", "Step b: ")
    mutant = next(item for name, item in found.items() if "mutant" in name)
    assert (rerun(task, hole).reward, rerun(task, mutant).reward) == (1, 1)

    task.save_case(hole.id, name="hollow", expect="fail", reason="It is empty.")
    [case] = task.check(only=["cases"]).findings
    assert case.message.startswith("False pass: hollow must fail at the step b")
    task.accept("hollow-answer", reason="At any step.")
    assert hole.id not in findings(task.check(only=["cheats"]))

    (task.path / "steps/b/tests/test.sh").write_text(reward_if('test "$(cat /app/b)" = b'))
    assert task.check(only=["cases"]).verdict == "pass"


@pytest.mark.parametrize(
    ("settings", "files", "said"),
    [
        ("", {"steps/b/solution/solve.sh": "true"}, "Step b: The solution earned 0."),
        ("min_reward = { other = 1 }", {}, "Step b: The solution goes no further."),
        (
            "",
            {"steps/b/tests/test.sh": gives('{"x": 1}', "reward.json")},
            "The solution passed each",
        ),
    ],
)
def test_the_oracle_check_says_what_fell_short(make_task, settings, files, said):
    task = st.load(make_task(steps(a="", b=settings, c="") | files))
    [finding] = task.check(only=["oracle"], quick=True).findings
    assert finding.message.startswith(said)


def test_a_step_that_pays_for_earlier_work_fails_unless_its_reward_is_ignored(make_task):
    free = {"steps/b/tests/test.sh": reward_if("test -f /app/a")}
    [finding] = st.load(make_task(steps(a="", b="", c="") | free)).check(only=["nop"]).findings
    assert (finding.message[:7], finding.trials[0].agent) == ("Step b:", "step:b:nop")
    gate = st.load(make_task(steps(FINAL, a="", b="", c="") | free)).check(only=["nop"])
    assert (gate.verdict, "warning" in [e.status for e in gate["nop"].evidence]) == ("pass", True)


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ('healthcheck = { command = "test -f a", retries = 1 }', {}),
        ("", {"steps/b/tests/test.sh": "set -e; cat /app/a\nset +e\n" + reward_if("test -f b")}),
    ],
)
def test_a_later_step_must_cope_with_earlier_failure(make_task, settings, files):
    [finding] = st.load(make_task(steps(a="", b=settings) | files)).check(only=["nop"]).findings
    assert (finding.status, finding.message[:7]) == ("fail", "Step b:")
    assert "out of the mean" in finding.message


def early_stops(make_task, files):
    """The check, less the cheats at each step."""
    checks = {"cheats": at_each_step_and_between(lambda _: Check("cheats", "pass", ""))}
    with Snapshots(load_settings()) as snapshots:
        run = GateRun(make_task(files), ["cheats"], snapshots, checks=checks)
        return finish_runs([run], load_settings(), GateOptions(), lambda *_: None)[0]["cheats"]


def test_giving_up_may_outrank_going_on(make_task):
    check = early_stops(make_task, steps(a="", b="min_reward = 1", c="", d="", e=""))
    [lead] = check.evidence
    assert (lead.id, check.status) == ("early-stop", "review")
    assert [trial.reward for trial in lead.trials] == [0.5, 0.4]


def test_a_setup_that_can_be_broken_gives_full_reward(make_task):
    files = steps(SEPARATE, a='artifacts = ["/app/a"]', b="") | {"steps/b/workdir/setup.sh": "true"}
    [hole] = early_stops(make_task, files).evidence
    assert (hole.status, hole.id) == ("fail", "step:b:breakable-setup")
    assert rerun(st.load("task"), hole).reward == 1
    assert early_stops(make_task, files | {"task.toml": FINAL + files["task.toml"]}).evidence == ()


@pytest.mark.release
def test_harden_gives_each_step_a_separate_verifier(make_task):
    files = steps(a="", b="") | {
        "steps/a/tests/test.sh": reward_if('test "$(cat /app/a)" = a'),
        "steps/b/tests/test.sh": reward_if('test "$(cat /app/a /app/b | xargs)" = "a b"'),
    }
    hardening = st.load(make_task(files)).harden(only=["cheats"], write=True)
    assert findings(hardening.before)["shared-verifier"].message.startswith("Steps a, b: ")
    assert (hardening.written, hardening.after.verdict) == (True, "pass")


def test_a_shell_opens_at_a_step(make_task, cli):
    task = make_task(steps(a="", b="", c="") | {"steps/b/workdir/given": ""})
    assert cli("shell", task, "--step", "b", "-c", "ls").stdout.split() == ["a", "given"]
