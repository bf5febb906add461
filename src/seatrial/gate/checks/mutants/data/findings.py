"""One finding for each thing that the tests leave out, from the near misses of data that pass."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from seatrial._util.hashes import hash_text
from seatrial._util.plain_text import first_few
from seatrial.gate import budget
from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.faults import Fault, Gap
from seatrial.gate.checks.mutants.mutation import Mutation
from seatrial.gate.checks.mutants.sample import Survivor
from seatrial.gate.experiments.alterations import altered
from seatrial.gate.experiments.run import passes
from seatrial.gate.results import Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.results import bucket

_STANDINGS = ("fail", "review", "warning")
_BLIND = (faults.UNCHECKED, faults.CONTENT)
"""Gaps that explain any other in their field."""
_EXPLAINS = {
    faults.ZEROS: [faults.TOLERANCE, faults.SIGN, faults.CONTENT],
    faults.SUBSTRING: [faults.NEGATION],
}
_LISTED = 3
_MAX_CONTROLS = 12
"""Further fields are taken to be checked as the last of these is."""


@dataclass(frozen=True)
class Wrong:
    survivor: Survivor
    fault: Fault
    is_looked_at: bool = False
    """Whether its control was rejected."""

    @property
    def path(self) -> str:
        return self.survivor.mutant.mutation.path

    @property
    def is_a_finding(self) -> bool:
        return self.fault.standing != "warning"

    @property
    def place(self) -> tuple[str, str]:
        return self.path, self.fault.field


def wrong_among(trials: TaskTrials, survivors: Sequence[Survivor]) -> list[Wrong]:
    """Those with a fault, less any that the controls show the instruction to allow."""
    found = [Wrong(one, own) for one in survivors if (own := one.mutant.mutation.fault)]
    twins = bucket((one for one in found if one.fault.needs_twin), lambda one: one.place)
    found = [one for one in found if not one.fault.needs_twin or len(twins[one.place]) > 1]
    passed: dict[tuple[str, str], bool | None] = {}
    settled = []
    for one in found:
        fault: Fault | None = one.fault
        if control := one.fault.control:
            if one.place not in passed and len(passed) < _MAX_CONTROLS:
                passed[one.place] = control_passes(trials, one.path, control.make)
            passed.setdefault(one.place, [*passed.values()][-1])
            if passed[one.place] is None:
                fault = replace(one.fault, standing="review")
            else:
                fault = control.if_it_passes if passed[one.place] else control.if_it_fails
        if fault:
            settled.append(Wrong(one.survivor, fault, passed.get(one.place) is False))
    return settled


def control_passes(trials: TaskTrials, path: str, make: Callable[[], bytes | None]) -> bool | None:
    """None if it could not be tried."""
    data = make()
    name = f"control:{hash_text(ascii((path, data)))[:8]}"
    attempt = altered(trials.facts(), name, f"has a gross error in {path}", {path: data})
    return budget.in_time(trials.runner, lambda: passes(trials, attempt)) if attempt else None


def findings_of(
    wrong: Sequence[Wrong], settled: Sequence[Survivor], caught: Sequence[Mutation]
) -> Iterator[Evidence]:
    """The author has ``settled`` some, and with them whatever else is wrong in their fields."""
    mutations = (one.mutant.mutation for one in settled)
    excused = {(m.path, m.fault.field) for m in mutations if m.fault and m.fault.gap in _BLIND}
    wrong = [one for one in wrong if one.place not in excused]
    gaps = {place: {o.fault.gap for o in own} for place, own in bucket(wrong, _place).items()}
    # A file in which nothing at all is caught goes unread, and that is one cause.
    read = {one.path for one in caught if one.fault} | {o.path for o in wrong if o.is_looked_at}
    for own in bucket((o for o in wrong if o.path not in read), lambda one: one.path).values():
        blind = {one.fault.gap for one in own}.intersection(_BLIND)
        gaps |= {one.place: gaps[one.place] | blind for one in own}
    groups = bucket(wrong, lambda one: (_scope(one.path), _root(one.fault.gap, gaps[one.place])))
    for (_, gap), group in groups.items():
        yield _finding(gap, sorted(group, key=partial(_rank, gap)))


def _rank(gap: Gap, one: Wrong) -> tuple[bool, int, bool]:
    """The plainest case of the gap speaks for it."""
    planned = one.survivor.mutant.mutation.fault or one.fault
    return one.fault.gap != gap, _STANDINGS.index(one.fault.standing), planned.gap != gap


def _place(one: Wrong) -> tuple[str, str]:
    return one.place


def _scope(path: str) -> tuple[str, str]:
    """Like files side by side are checked by the same lines."""
    return posixpath.dirname(path), posixpath.splitext(path)[1]


def _root(gap: Gap, in_its_field: set[Gap]) -> Gap:
    wider = [faults.UNCHECKED, *(wide for wide, narrow in _EXPLAINS.items() if gap in narrow)]
    wider.append(faults.CONTENT)
    if gap == faults.ZEROS and faults.UNCHECKED not in in_its_field:
        return gap
    return next((one for one in wider if one in in_its_field), gap)


def _beside(first: Wrong, other: Wrong) -> str:
    if other.path == first.path:
        return other.fault.field
    is_alike = other.fault.field == first.fault.field
    return other.path if is_alike else f"{other.fault.field} in {other.path}"


def _finding(gap: Gap, group: Sequence[Wrong]) -> Evidence:
    first = group[0]
    fault, result = first.fault, first.survivor.result
    message = result.experiment.cause.message
    if fault.standing != "review" or gap not in (
        *_BLIND,
        faults.ROWS,
        faults.MISSING,
        faults.DAMAGE,
    ):
        message = message.replace("A near miss passes.", gap.message, 1)
    by_place = bucket((one for one in group if one.fault.gap == gap), _place)
    others = [own[0] for place, own in by_place.items() if place != first.place]
    if others:
        fields = [_beside(first, other) for other in others]
        message += f" So too for {first_few(fields, _LISTED)}."
    leading = [first, *others[:_LISTED]]
    group = [*leading, *(one for one in group if all(one is not lead for lead in leading))]
    quote = result.experiment.quote
    names = tuple(one.survivor.name for one in group)
    return Evidence(
        fault.standing,
        message,
        quote(result.trial) if quote else "",
        gap.advice,
        trials=tuple(one.survivor.result.trial for one in group),
        id=names[0],
        witness=fault.witness if fault.standing == "fail" else None,
        mutants=names,
        claims=len(leading),
    )
