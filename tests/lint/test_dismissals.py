"""Choosing rules, and dismissing findings."""

import pytest

import seatrial as st
from seatrial.lint.run import lint_task
from seatrial.task.seatrial_toml.tables import Selection

SLEEPS = (
    "import json, time\ndef test_it():\n{}\n    assert json.load(open('summary.json'))['sum']\n"
)


@pytest.fixture
def task(sound_task):
    return sound_task(tests=SLEEPS.format("    time.sleep(2)"), name="set/task")


def rules_in(task, **selection):
    findings = lint_task(task, Selection(**selection)).findings
    return sorted(finding.rule for finding in findings if finding.severity != "note")


def test_selecting_by_rule_or_group(task):
    assert rules_in(task) == ["fixed-sleep", "unstated-key"]
    assert rules_in(task, select=["reproducibility"]) == ["fixed-sleep"]
    assert rules_in(task, ignore=["alignment", "fixed-sleep"]) == []
    assert "root-agent" in rules_in(task, extend_select=["root-agent"])
    assert {"root-agent", "unpinned-image"} < set(rules_in(task, select=["ALL"]))


def test_the_nearest_selection_wins(task):
    (task.parent / "seatrial.toml").write_text('[lint]\nignore = ["fixed-sleep", "unstated-key"]')
    assert rules_in(task) == []
    (task / "seatrial.toml").write_text('[lint]\nextend_select = ["fixed-sleep"]')
    assert rules_in(task) == ["fixed-sleep"]
    assert rules_in(task, select=["unstated-key"]) == ["unstated-key"]


def test_what_harbors_lint_ignores_is_ignored(found, sound_task):
    config = '[agent]\ntimeout_sec = 1\n[metadata.harbor.lint]\nignore = ["shared-verifier", 7]'
    assert lint_task(sound_task(config=config)).findings == ()


def test_an_unknown_rule_gets_a_suggestion(task):
    with pytest.raises(st.SeatrialError, match="Did you mean 'fixed-sleep'"):
        st.load(task).lint(ignore=["fixed-slep"])


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("    time.sleep(2)  # seatrial: ignore[fixed-sleep] A lock expires.", "A lock expires."),
        ("    # seatrial: ignore[wall-clock, fixed-sleep]: It must\n    time.sleep(2)", "It must"),
        ("    time.sleep(2)  # seatrial: ignore[fixed-sleep]", None),
        ("    time.sleep(2)  # seatrial: ignore[wall-clock] Another rule.", None),
        ("    pass  # seatrial: ignore[fixed-sleep] Another line.\n    time.sleep(2)", None),
    ],
)
def test_a_comment_dismisses_with_a_reason(sound_task, lines, reason):
    lint = lint_task(sound_task(tests=SLEEPS.format(lines)), Selection(select=["fixed-sleep"]))
    assert [finding.reason for finding in lint.accepted] == ([reason] if reason else [])
    assert len(lint.findings) == (0 if reason else 1)


def test_a_comment_in_the_instruction_states_nothing(sound_task):
    told = "<!-- seatrial: ignore[no-schema] The total is plain. -->\nWrite `/app/summary.json`."
    lint = lint_task(sound_task(told=told))
    assert [finding.id for finding in lint.findings] == ["unstated-key:total"]
    assert [finding.reason for finding in lint.accepted] == ["The total is plain."]


@pytest.mark.parametrize("name", ["mismatched-path:/app/summary.json", "mismatched-path"])
def test_an_accepted_error_stays_visible_and_no_longer_fails_the_gate(task, name):
    (task / "instruction.md").write_text("Write the `sum` to /out/summary.json, as a key.")
    loaded = st.load(task)
    [failure] = loaded.check(only="lint").findings
    assert (failure.id, failure.file, failure.line) == (
        "mismatched-path:/app/summary.json",
        "tests/test_outputs.py",
        4,
    )
    loaded.accept(name, reason="It is in the handbook.")
    assert [finding.id for finding in loaded.lint().accepted] == [failure.id]
    gate = loaded.check(only="lint")
    assert gate.verdict == "pass"
    assert {item.status for item in gate["lint"].evidence} == {"warning", "accepted"}
