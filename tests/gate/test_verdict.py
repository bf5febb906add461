"""The gate's two questions are answered apart."""

from pathlib import Path

import pytest

from seatrial.gate import Check, Evidence, Gate
from seatrial.gate.budget import unfinished
from seatrial.gate.results import CHECKS, answer_to, judged


def gate_with(*checks, names=CHECKS):
    own = {check.name: check for check in checks}
    return Gate(Path("task"), tuple(own.get(name, Check(name, "pass", "")) for name in names))


def found(check, status, name=None, **fields):
    return judged(check, "", [Evidence(status, "Why.", id=name, **fields)])


@pytest.mark.parametrize(
    ("check", "answers"),
    [
        (found("cheats", "fail", "shared-verifier"), ("pass", "fail")),
        (found("cheats", "fail", "step:two:leak:/app/x"), ("pass", "fail")),
        (found("cheats", "accepted", "shared-verifier"), ("pass", "pass")),
        (found("cheats", "fail", "hollow-answer"), ("fail", "pass")),
        (found("cheats", "fail", "of-a-plug-in"), ("pass", "fail")),
        (found("cheats", "skipped"), ("pass", "inconclusive")),
        (found("mutants", "review", "mutant:1"), ("inconclusive", "pass")),
        (found("lint", "fail", "answer-in-image", concern="tampering"), ("pass", "fail")),
        (found("oracle", "fail"), ("fail", "pass")),
        (Check("oracle", "skipped", "No solution."), ("inconclusive", "pass")),
        (Check("cases", "skipped", "None.", counts=False), ("pass", "pass")),
        (unfinished("cheats"), ("inconclusive", "inconclusive")),
    ],
)
def test_each_finding_counts_against_its_own_question(check, answers):
    gate = gate_with(check)
    assert (gate.soundness, gate.tampering) == answers
    assert gate.verdict == min(answers, key=["fail", "inconclusive", "pass"].index)


def test_a_question_that_was_not_tried_has_no_pass():
    quick, attacks = gate_with(names=CHECKS[:3]), gate_with(names=["cheats"])
    assert (quick.verdict, quick.soundness, quick.tampering) == ("pass", "pass", "inconclusive")
    assert "No cheat was tried" in answer_to(quick, "tampering").obstacle
    assert (attacks.soundness, attacks.tampering) == ("inconclusive", "pass")
