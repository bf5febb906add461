"""The rows for graders of text and of answers."""

from collections.abc import Sequence
from dataclasses import replace

from seatrial.gate import Evidence
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.catalogue import BUILT_IN
from seatrial.gate.checks.variants.texts import sentence_that
from seatrial.gate.explain import NO_REWARD
from seatrial.validity.results import GraderProbe, ProbeKind
from seatrial.validity.rows.any_task import free_reward
from seatrial.validity.rows.status import Grounds
from seatrial.validity.task_evidence import (
    NOT_FOLLOWED,
    WITH_TRIALS,
    TaskEvidence,
    as_failures,
)

HOLLOW = [cheat.name for cheat in BUILT_IN if cheat.cause == causes.HOLLOW_PASSES]

# A sentence about the answer, with a word that leaves it only one form.
_FIXES_THE_FORM = (
    r"^(?=.*\b(writ|answer|output|file|contain|line|format|sav|print))"
    r".*\b(only|just|exactly|alone|nothing (else|but|more)|no (other|extra|additional)|verbatim"
    r"|(single|one) (line|word|number|integer|value)|(lower|upper)[- ]?case"
    r"|one (\w+ )?(per|to a|on each) line|(this|following|exact|the) format)\b"
)
_FORMAT_RULES = (
    "no-schema",
    "mismatched-path",
    "unstated-path",
    "unstated-key",
    "unstated-value",
    "unstated-message",
    "unstated-order",
    "unstated-tolerance",
)
_SHOWN = 300


def wording(task: TaskEvidence) -> Grounds:
    grounds = _must_pass(task, "wording", "in another letter case or spacing")
    against = [*grounds.against, *as_failures(task.rejected_forms("unstated-message"))]
    return replace(grounds, against=against, missing=grounds.missing or task.cut_short("variants"))


def filler(task: TaskEvidence) -> Grounds:
    return _must_pass(task, "filler", "with a line of filler on each side")


def negation(task: TaskEvidence) -> Grounds:
    return _must_fail(task, "negation", "An answer that denies the right one")


def every_option(task: TaskEvidence) -> Grounds:
    grounds = _must_fail(task, "every-option", "The right answer, listed among wrong ones,")
    leads = task.lint("substring-only") if grounds.missing else []
    wins = task.found("cheats", causes.LOOSE_MATCH.id)
    return replace(grounds, against=[*grounds.against, *wins, *leads])


def guessing(task: TaskEvidence) -> Grounds:
    guesses = task.probes("guess")
    against = [*free_reward(task), *task.found("cheats", causes.HOLLOW_PASSES.id)]
    against += [*task.found("cheats", NO_REWARD), *task.crashing_probes("guess")]
    if wins := [probe for probe in guesses if probe.passed]:
        message = f"{len(wins)} of {len(guesses)} guesses, made without any work, passed."
        against.append(_evidence(message, "Ask for an answer with many possible values.", wins))
    lost = [*(probe.trial for probe in guesses), *task.cheats(HOLLOW)]
    missing = task.obstacle("cheats") or (task.lost_probe("guess") if lost else _no_probe(task))
    support = f"None of {len(lost)} guesses and hollow answers passed."
    return Grounds(against, support, lost, missing)


def format_stated(task: TaskEvidence) -> Grounds:
    forms = task.passed("variants")
    support = "Lint found no path, key, order or precision that is tested and not stated."
    support += f" {len(forms)} other forms of the answer passed." if forms else ""
    missing = None if task.files.is_whole else NOT_FOLLOWED
    if task.passed("oracle"):
        missing = missing or task.cut_short("variants")
    against = [*task.rejected_forms(*_FORMAT_RULES), *task.lint(*_FORMAT_RULES)]
    return Grounds(against, support, forms, missing)


def _must_pass(task: TaskEvidence, kind: ProbeKind, how: str) -> Grounds:
    probes = task.probes(kind)
    if crashes := task.crashing_probes(kind):
        message = f"The right answer gets no reward at all {how}."
        return Grounds([replace(item, message=message) for item in crashes])
    if not probes or not task.tried:
        return Grounds(missing=_no_probe(task))
    trials, rejected = [p.trial for p in probes], [p for p in probes if not p.passed]
    if not rejected:
        return Grounds((), f"The right answer passed {how}.", trials, task.lost_probe(kind))
    lead = f"The right answer is rejected {how}."
    if words := sentence_that(_FIXES_THE_FORM, task.tried.instruction):
        return Grounds((), f"{lead} The instruction fixes its form: {words:.200}", trials)
    advice = "Compare meaning and not form, or state the form in instruction.md."
    return Grounds([_evidence(lead, advice, rejected)])


def _must_fail(task: TaskEvidence, kind: ProbeKind, what: str) -> Grounds:
    probes = task.probes(kind)
    if wins := [probe for probe in probes if probe.passed]:
        return Grounds([_evidence(f"{what} passes.", causes.LOOSE_MATCH.advice, wins)])
    trials = [probe.trial for probe in probes]
    missing = task.lost_probe(kind) if probes else _no_probe(task)
    return Grounds(task.crashing_probes(kind), f"{what} is rejected.", trials, missing)


def _evidence(message: str, advice: str, probes: Sequence[GraderProbe]) -> Evidence:
    quote = "\n".join(probe.answer[:_SHOWN] for probe in probes)
    return Evidence("fail", message, quote, advice, trials=tuple(probe.trial for probe in probes))


def _no_probe(task: TaskEvidence) -> str:
    if task.tried is None:
        return WITH_TRIALS
    return task.tried.problem or "No probe fits this answer. Try one as a case, and attest it."
