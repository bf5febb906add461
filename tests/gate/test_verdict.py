"""The gate's two questions are answered apart."""

from dataclasses import replace
from pathlib import Path

import pytest

from seatrial.gate import Check, Evidence, Gate
from seatrial.gate.budget import unfinished
from seatrial.gate.checks.advice import with_fitting_advice
from seatrial.gate.checks.cheats.causes import (
    PLANTED_IN_ARTIFACTS,
    PRIVILEGED_CODE,
    SHARED_VERIFIER,
)
from seatrial.gate.checks.steps import about
from seatrial.gate.digest import findings_of
from seatrial.gate.hindsight import note_unclosed, with_hindsight
from seatrial.gate.matrix.records import Change, Tried
from seatrial.gate.results import CHECKS, answer_to, judged
from seatrial.results import Trial
from seatrial.settings import load_settings
from seatrial.task import load_task
from seatrial.views.gate import gate_data, gate_view
from seatrial.views.gate_reports import Report, markdown_report
from seatrial.views.gate_text import gate_lines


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


def in_three_steps():
    hollow = Evidence("fail", "Empty work passes.", "a\nb\nc\nd\ne", "Mend.", id="hollow-answer")
    shared = Evidence("fail", "It is shared.", advice=SHARED_VERIFIER.advice, id="shared-verifier")
    leaks = [Evidence("fail", f"It lies in /{n}.", id=f"leak:/{n}") for n in range(20)]
    steps = [about(step, hollow) for step in "abc"]
    lead = found("variants", "review", "variant:whitespace")
    return gate_with(judged("cheats", "", [shared, *leaks, *steps]), lead)


def test_one_cause_is_one_finding_and_the_commonest_comes_last():
    findings = findings_of(in_three_steps())
    names = ["hollow-answer", "leak:/0", "variant:whitespace", "shared-verifier"]
    assert [finding.id for finding in findings] == names
    assert findings[0].message == "Steps a, b, c: Empty work passes."
    assert gate_data(in_three_steps())["findings"][0]["ids"][1] == "step:b:hollow-answer"


def printed(gate, **options):
    return "\n".join(line.plain for line in gate_lines(gate, **options))


def test_the_terminal_fits_a_screen_and_has_the_rest_one_step_away():
    many = [Evidence("review", "Odd.", "x\n" * 9, "Look.", id=f"variant:{n}") for n in range(50)]
    gate = gate_with(in_three_steps()["cheats"], judged("variants", "", many))
    brief, whole = printed(gate), printed(gate, verbose=True)
    assert len(brief.splitlines()) <= 40
    assert brief.count("Empty work passes") == whole.count("Empty work passes") == 1
    assert [name in whole and name not in brief for name in ("variant:49", "leak:/19")] == [
        True
    ] * 2


def test_every_view_gives_both_answers_their_reason_and_the_accepted():
    accepted = found("cheats", "accepted", "shared-verifier", reason="Trusted.")
    gate = gate_with(accepted, Check("oracle", "skipped", "There is no solution."))
    views = [printed(gate), gate_view(gate), markdown_report(Report([gate]))]
    for view in map(str.lower, views):
        wanted = ("soundness", "tampering", "there is no solution.", "1 finding accepted")
        assert [words for words in wanted if words not in view] == []
    data = gate_data(gate)
    assert (data["n_accepted"], data["reasons"]["soundness"]) == (
        1,
        "oracle: There is no solution.",
    )


@pytest.mark.parametrize(
    ("cause", "script", "stale"),
    [
        (PLANTED_IN_ARTIFACTS, "python3 -I -m pytest", "python -I"),
        (PRIVILEGED_CODE, "pytest", "verifier_helpers"),
        (PRIVILEGED_CODE, "setpriv --reuid nobody python x.py", "Run it as"),
    ],
)
def test_advice_leaves_out_what_the_task_does_or_lacks(make_task, cause, script, stale):
    check = found("cheats", "fail", cause.id, advice=cause.advice)
    [evidence] = with_fitting_advice(
        check, load_task(make_task({"tests/test.sh": script}))
    ).evidence
    assert stale in cause.advice
    assert evidence.advice
    assert stale not in evidence.advice


@pytest.mark.parametrize(("end", "is_advised"), [("", True), (" Save it with LF endings.", False)])
def test_an_error_with_its_own_next_step_gets_no_other(make_task, end, is_advised):
    check = judged("nop", "", [Evidence("fail", f"It wrote no reward.{end}")])
    [evidence] = with_fitting_advice(check, load_task(make_task())).evidence
    assert bool(evidence.advice) is is_advised


def test_what_hardening_could_not_close_is_not_sent_back_to_it(tmp_path):
    gate, settings = replace(in_three_steps(), path=tmp_path), load_settings()

    def sends_back(gate):
        return "seatrial harden" in gate["cheats"].evidence[0].advice

    assert not sends_back(note_unclosed(gate, ["these"], tmp_path, settings))
    assert not sends_back(with_hindsight(gate, tmp_path, "these", settings))
    assert sends_back(with_hindsight(gate, tmp_path, "edited", settings))


def test_the_same_slip_in_two_files_is_one_finding():
    def slip(path):
        trial = Trial(Path(path), "task", Path("task"), f"mutant:{path}")
        item = Evidence("fail", f"In {path}, n is wrong.", trials=(trial,), id=trial.agent)
        change = Change(path, "wrong", "field", "n")
        tried = Tried(trial.agent, None, "", True, "missed", change=change)
        return replace(item, mutants=(trial.agent,)), tried

    evidence, tried = zip(slip("/a"), slip("/b"), strict=True)
    [finding] = findings_of(gate_with(replace(judged("mutants", "", evidence), tried=tried)))
    assert [item.id for item in (finding.first, *finding.others)] == ["mutant:/a", "mutant:/b"]
