"""The findings for demands that trials have proved: one for each cause, with its repairs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from seatrial._util.plain_text import first_few
from seatrial.gate import budget, explain
from seatrial.gate.checks.variants import offers
from seatrial.gate.checks.variants.demand import ADVICE, Demand
from seatrial.gate.checks.variants.proofs import Rejection
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.results import Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.lint.catalogue import all_rules, chosen_rules
from seatrial.lint.dismissals import Dismissals
from seatrial.lint.results import Finding
from seatrial.lint.settled import Settled
from seatrial.results import bucket

# One comparison of bytes, or one listing, rejects each of its family.
_FAMILIES = {
    **dict.fromkeys(("key-order", "whitespace", "final-newline", "csv-quoting"), "bytes"),
    **dict.fromkeys(("number-form", "truth-words"), "bytes"),
    **dict.fromkeys(("scratch-file", "own-tests", "build-product", "new-module"), "files"),
    **dict.fromkeys(("result-order", "ties"), "order"),
}
IGNORED = "Its lint rule is turned off."

_Part = tuple[Rejection, Evidence]


def findings(trials: TaskTrials, texts: TaskTexts, proved: Sequence[Rejection]) -> list[Evidence]:
    dismissals = Dismissals(texts.stage)
    parts = [(one, _dismissed(dismissals, one.demand, _evidence(texts, one))) for one in proved]
    found = []
    for alike in bucket(parts, _cause).values():
        item = _as_one(alike)
        if not item.reason and not trials.expectations.reason_for(item.id or ""):
            rejections = [rejection for rejection, _ in alike]
            looser = budget.in_time(
                trials.runner, partial(offers.looser, trials, texts, rejections)
            )
            stating = offers.stating(texts, [one.demand for one in rejections])
            item = replace(item, offers=tuple(filter(None, (stating, looser))))
        found.append(item)
    return sorted(found, key=lambda item: item.status != "fail")


def cleared(passed: Iterable[Demand | None]) -> tuple[Settled, ...]:
    return tuple(
        Settled(name, "cleared", demand.attempt.name)
        for demand in passed
        if demand and demand.kind != "result-order"  # It may have turned some other list.
        for name in _suspects(demand)
    )


def _suspects(demand: Demand) -> list[str]:
    own = [demand.id] if demand.kind in all_rules() else []
    return list(dict.fromkeys([*own, *demand.suspects]))


def _evidence(texts: TaskTexts, rejection: Rejection) -> Evidence:
    demand = rejection.demand
    lead = demand.message
    if demand.allowed_by:
        lead += f' The instruction says: "{demand.allowed_by:.200}"'
    item = explain.failed_tests(rejection.trial, "review", lead, ADVICE)
    file, line = offers.place_of(texts, rejection) or (item.file, item.line)
    result: Literal["proved", "shown"] = "proved" if demand.status == "fail" else "shown"
    settles = tuple(
        Settled(name, result, demand.attempt.name, demand.message, file, line)
        for name in _suspects(demand)
    )
    return replace(item, status=demand.status, id=demand.id, file=file, line=line, settles=settles)


def _dismissed(dismissals: Dismissals, demand: Demand, item: Evidence) -> Evidence:
    """What the author has told lint about a suspect holds for its proof."""
    chosen = {rule.name for rule in chosen_rules(dismissals.selections)}
    for name in _suspects(demand):
        rule, _, subject = name.partition(":")
        finding = Finding(rule, "alignment", "warning", item.file or "", item.line, "", "", subject)
        if reason := dismissals.apply(finding).reason or (rule not in chosen and IGNORED):
            return replace(item, status="accepted", reason=reason)
    return item


def _cause(part: _Part) -> object:
    demand, item = part[0].demand, part[1]
    if demand.subject and not item.reason:
        return demand.kind, item.status
    if demand.kind in _FAMILIES and item.line and not item.reason:
        return _FAMILIES[demand.kind], item.file, item.line
    return demand.id


def _as_one(alike: Sequence[_Part]) -> Evidence:
    (rejection, first), *others = alike
    if not others:
        return first
    names = [one.demand.subject or one.demand.kind for one, _ in others]
    said = rejection.demand.message
    return replace(
        first,
        id=f"{first.id}+{len(others)}" if rejection.demand.subject else first.id,
        message=first.message.replace(said, f"{said} Likewise: {first_few(names, 8)}.", 1),
        trials=tuple(one.trial for one, _ in alike),
        settles=tuple(settled for _, item in alike for settled in item.settles),
    )
