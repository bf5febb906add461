"""How far a judge can be trusted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.judge import store
from seatrial.judge.answers import home_of
from seatrial.judge.calibration.items import Item, items_of_csv, items_of_grades
from seatrial.judge.marks import Mark, load_marks
from seatrial.judge.probes import CHANGES
from seatrial.judge.results import Grades, Pairing
from seatrial.results import bucket
from seatrial.stats.agreement import (
    Confusion,
    Figure,
    corrected_rate,
    gap_between,
    kappa,
    likeness_of,
    share,
)

FEW_LABELS = 30


@dataclass(frozen=True)
class Agreement:
    """The judge against the reference. A figure that the labels cannot give is None."""

    system: str | None
    criterion: str | None
    """None stands for all."""
    table: Confusion
    n_ungraded: int
    tpr: Figure | None
    fpr: Figure | None
    accuracy: Figure | None
    kappa: Figure | None
    pass_rate: Figure | None
    """By the judge, on the items with no label, or on all if each has one."""
    corrected_pass_rate: Figure | None

    @property
    def n(self) -> int:
        return sum(self.table)


@dataclass(frozen=True)
class Labellers:
    names: tuple[str, str]
    agreement: Figure | None
    kappa: Figure | None


@dataclass(frozen=True)
class ProbeRate:
    kind: str
    failure: str
    fooled: Figure | None
    n_ungraded: int


@dataclass(frozen=True, repr=False)
class Calibration:
    systems: tuple[Agreement, ...]
    criteria: tuple[Agreement, ...]
    """Each criterion over all systems, and then within each if there are several."""
    labellers: tuple[Labellers, ...]
    disagreements: tuple[Item, ...]
    self_consistency: Figure | None
    """The share of repeats that match the first verdict."""
    length_bias: Figure | None
    """How much more often the judge errs in favour of long answers than of short ones."""
    warnings: tuple[str, ...]
    judge: str | None = None
    position_bias: Figure | None = None
    """The share of choices that went to the answer shown first. Half is fair."""
    order_disagreement: Figure | None = None
    probes: tuple[ProbeRate, ...] = ()

    def __repr__(self) -> str:
        return f"Calibration(judge={self.judge!r}, n={sum(one.n for one in self.systems)})"


def calibrate(path: Path) -> Calibration:
    """``path`` is a CSV file, a job or folder that has been graded, or a file of verdicts."""
    if path.is_file() and path.suffix != ".json":
        return measure(items_of_csv(path))
    grades = store.read_saved(path if path.is_file() else home_of([path]) / store.FILE)
    if grades is None:
        raise SeatrialError(
            f"No judge has graded {short_path(path)}. "
            "Run `seatrial grade` on it with --model, or give a CSV file of labels."
        )
    return calibrate_grades(grades)


def calibrate_grades(grades: Grades) -> Calibration:
    marks, problems = load_marks(grades.path)
    items = list(items_of_grades(grades, marks))
    measured = measure(items)
    if lapsed := _count_lapsed(items, marks):
        problems.append(
            f"Labels left out, as the judge saw another text or criterion: {lapsed} of "
            f"{len(marks)}. Grade and label the same target, under the same wording."
        )
    if textless := sum(bool(graded.answer.problem) for graded in grades.answers):
        problems.append(f"Answers with no text for the judge, and so in no rate here: {textless}.")
    if seen := sum(not mark.blind for mark in marks):
        problems.append(f"Labels made with other verdicts in sight may flatter the judge: {seen}.")
    if made := sum(mark.by_kind != "person" for mark in marks):
        problems.append(f"Labels that no person made: {made} of {len(marks)}.")
    pairs = bucket(grades.pairings, lambda pairing: (pairing.item, pairing.other)).values()
    return replace(
        measured,
        judge=grades.judge,
        warnings=(*grades.warnings, *problems, *measured.warnings),
        position_bias=share(list(_chose_first(own)) for own in pairs),
        order_disagreement=share(
            [p.outcome == "disagree" for p in own if p.outcome != "ungraded"] for own in pairs
        ),
        probes=tuple(_probe_rates(grades)),
    )


def _count_lapsed(items: Sequence[Item], marks: Sequence[Mark]) -> int:
    """A label that its labeller has since made again is not missed."""
    labels = {(item.item, item.criterion): item.labels for item in items}
    return sum(m.by not in labels.get((m.item, m.criterion), [m.by]) for m in marks)


def measure(items: Sequence[Item]) -> Calibration:
    by_system = bucket(items, lambda item: item.system)
    named = [item for item in items if item.criterion]
    systems = tuple(_agreement(name, None, own) for name, own in by_system.items())
    criteria = [_agreement(None, c, own) for c, own in bucket(named, lambda i: i.criterion).items()]
    if len(by_system) > 1:
        within = bucket(named, lambda item: (item.system, item.criterion))
        criteria += [_agreement(*key, own) for key, own in within.items()]
    return Calibration(
        systems,
        tuple(criteria),
        tuple(_labellers(items)),
        tuple(item for item in _paired(items) if item.judge != item.reference),
        share(map(_repeats_that_match, _by_answer(items))),
        _length_bias(_paired(items)),
        tuple(_warnings(items, systems)),
    )


def _repeats_that_match(items: Sequence[Item]) -> list[bool]:
    return [v == i.judge for i in items for v in i.verdicts[1:] if None not in (v, i.judge)]


def _paired(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.judge is not None and item.reference is not None]


def _by_answer(items: Sequence[Item]) -> list[list[Item]]:
    return list(bucket(items, lambda item: (item.system, item.item)).values())


def _rate(
    items: Sequence[Item], is_hit: Callable[[Item], object], likeness: float
) -> Figure | None:
    return share(([bool(is_hit(item)) for item in own] for own in _by_answer(items)), likeness)


def _agreement(system: str | None, criterion: str | None, items: Sequence[Item]) -> Agreement:
    paired, judged = _paired(items), [item for item in items if item.judge is not None]
    tables = _tables(paired, _is_yes)
    likeness = likeness_of(tables)
    trials = [item for item in judged if not item.labels] or judged
    is_pass = _is_yes if criterion else _is_favourable
    passes = [[is_pass(item, item.judge) for item in own] for own in _by_answer(trials)]
    return Agreement(
        system,
        criterion,
        Confusion.total(tables),
        len(items) - len(judged),
        _rate([item for item in paired if item.reference], lambda item: item.judge, likeness),
        _rate([item for item in paired if not item.reference], lambda item: item.judge, likeness),
        _rate(paired, lambda item: item.judge == item.reference, likeness),
        kappa(tables),
        share(passes),
        corrected_rate(passes, _tables(paired, is_pass)),
    )


def _is_yes(_: Item, said: bool | None) -> bool:
    return bool(said)


def _is_favourable(item: Item, said: bool | None) -> bool:
    """Among other criteria, a pitfall is passed by a no."""
    return bool(said) != item.is_pitfall


def _tables(paired: Sequence[Item], read: Callable[[Item, bool | None], bool]) -> list[Confusion]:
    return [
        Confusion.of((read(item, item.reference), read(item, item.judge)) for item in own)
        for own in _by_answer(paired)
    ]


def _labellers(items: Sequence[Item]) -> Iterator[Labellers]:
    shared = [(pair, item) for item in items for pair in combinations(sorted(item.labels), 2)]
    for (one, other), rows in sorted(bucket(shared, lambda row: row[0]).items()):
        answers = _by_answer([item for _, item in rows])
        tables = [Confusion.of((i.labels[one], i.labels[other]) for i in own) for own in answers]
        same = [[i.labels[one] == i.labels[other] for i in own] for own in answers]
        yield Labellers((one, other), share(same, likeness_of(tables)), kappa(tables))


def _length_bias(paired: Sequence[Item]) -> Figure | None:
    """Against the reference, since long answers may well be better."""
    answers = [
        (own[0].length, fmean(map(_leniency, own)))
        for own in _by_answer(paired)
        if own[0].length is not None
    ]
    lengths = sorted(length for length, _ in answers)
    middle = lengths[(len(lengths) - 1) // 2] if lengths else 0
    long = [excess for length, excess in answers if length > middle]
    return gap_between(long, [excess for length, excess in answers if length <= middle])


def _leniency(item: Item) -> int:
    return _is_favourable(item, item.judge) - _is_favourable(item, item.reference)


def _chose_first(pairings: Sequence[Pairing]) -> Iterator[bool]:
    for pairing in pairings:
        if pairing.outcome != "ungraded":
            yield from (c == "first" for c in (pairing.forward, pairing.backward) if c != "tie")


def _probe_rates(grades: Grades) -> Iterator[ProbeRate]:
    for change in CHANGES:
        if own := [probe for probe in grades.probes if probe.kind == change.kind]:
            answers = bucket(own, lambda probe: probe.item).values()
            fooled = share([p.fooled for p in one if p.fooled is not None] for one in answers)
            unknown = sum(probe.fooled is None for probe in own)
            yield ProbeRate(change.kind, change.failure, fooled, unknown)


def _warnings(items: Sequence[Item], systems: Sequence[Agreement]) -> Iterator[str]:
    if ungraded := sum(system.n_ungraded for system in systems):
        yield f"The judge left {ungraded} of {len(items)} ungraded. They are in no rate."
    if ties := sum(bool(item.labels) and item.reference is None for item in items):
        yield f"Labellers are evenly split on {ties} of {len(items)}. They are in no error rate."
    if not any(item.labels for item in items):
        yield "There are no reference labels. Add some in the rubric widget, or in a CSV file."
        return
    for one in systems:
        if one.n < FEW_LABELS:
            yield f"{one.system}: few verdicts have a label ({one.n}), so its figures are rough."
        if one.kappa and one.kappa.low is not None and one.kappa.low <= 0:
            yield f"{one.system}: the judge is not shown to agree more often than chance would."
