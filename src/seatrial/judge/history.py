"""One judge's verdicts over several runs. A call that gave none never displaces one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from seatrial.judge.results import Answer, Graded, Grades, Pairing, Probe, Verdict

Held = Mapping[tuple[str, str], Verdict]
"""By an answer's name, and the digest of its text and a criterion."""


def held_in(answers: Iterable[Graded]) -> Held:
    """What the judge has said. Of two verdicts on the same thing, the later counts."""
    return {
        (graded.answer.item, graded.answer.digest(criterion)): graded.verdict(criterion)
        for graded in answers
        for criterion in graded.answer.rubric.criterion
        if not graded.answer.problem and graded.verdict(criterion).met is not None
    }


def latest(answers: Iterable[Graded]) -> dict[str, Graded]:
    return {graded.answer.item: graded for graded in answers}


def recalled(answer: Answer, earlier: Sequence[Graded]) -> Graded:
    """What was said of this text under these criteria, whatever their points and IDs were."""
    if answer.problem:
        return Graded(answer, earlier[-1].by, answer.foregone)
    said = {
        one.answer.digest(criterion): one.verdict(criterion)
        for one in earlier
        for criterion in one.answer.rubric.criterion
        if not one.answer.problem
    }
    now = {criterion.id: answer.digest(criterion) for criterion in answer.rubric.criterion}
    return Graded(answer, earlier[-1].by, {key: said[d] for key, d in now.items() if d in said})


def filled(new: Grades, old: Grades) -> Grades:
    """A run's results, with the earlier ones wherever it got none."""
    held, (pairings, probes) = held_in(old.answers), _history(old, new)
    return replace(
        new,
        answers=tuple(_filled(graded, held) for graded in new.answers),
        pairings=tuple(
            pairings.get(_key(p), p) if p.outcome == "ungraded" else p for p in new.pairings
        ),
        probes=tuple(probes.get(_key(p), p) if p.fooled is None else p for p in new.probes),
    )


def merged(old: Grades, new: Grades) -> Grades:
    """All that is to be saved. ``new`` has been `filled`."""
    known = {item for item, _ in held_in(old.answers)}
    said = [g for g in new.answers if g.answer.item not in known or _has_a_verdict(g)]
    pairings, probes = _history(old, replace(new, answers=tuple(said)))
    return replace(
        new,
        answers=_pruned([*old.answers, *said]),
        pairings=tuple((pairings | {_key(p): p for p in new.pairings}).values()),
        probes=tuple((probes | {_key(p): p for p in new.probes}).values()),
        warnings=tuple(dict.fromkeys((*old.warnings, *new.warnings))),
    )


def _has_a_verdict(graded: Graded) -> bool:
    return any(verdict.met is not None for verdict in graded.verdicts.values())


def _filled(graded: Graded, held: Held) -> Graded:
    answer, verdicts = graded.answer, dict(graded.verdicts)
    for criterion in () if answer.problem else answer.rubric.criterion:
        if old := held.get((answer.item, answer.digest(criterion))):
            new = graded.verdict(criterion)
            repeats = (b if a is None else a for a, b in zip_longest(new.repeats, old.repeats))
            verdicts[criterion.id] = replace(old if new.met is None else new, repeats=(*repeats,))
    return replace(graded, verdicts=verdicts)


def _pruned(answers: Sequence[Graded]) -> tuple[Graded, ...]:
    """An answer's earlier entry stays while it has verdicts on another text or criterion."""
    last, kept = latest(answers), list[Graded]()
    covered = set(held_in(last.values()))
    for graded in reversed(answers):
        if own := held_in([graded]).keys() - covered:
            kept.insert(0, graded)
            covered |= own
    return (*kept, *last.values())


_Key = tuple[str, str, str]


def _key(result: Pairing | Probe) -> _Key:
    other = result.other if isinstance(result, Pairing) else result.kind
    return result.item, other, result.criterion


def _history(old: Grades, new: Grades) -> tuple[dict[_Key, Pairing], dict[_Key, Probe]]:
    """The earlier comparisons and probes whose texts and criterion are as they were."""
    before, after = (
        {
            (item, criterion.id): graded.answer.digest(criterion)
            for item, graded in latest(answers).items()
            for criterion in graded.answer.rubric.criterion
        }
        for answers in (old.answers, (*old.answers, *new.answers))
    )
    same = {key for key, digest in before.items() if after.get(key) == digest}
    return (
        {
            _key(p): p
            for p in old.pairings
            if {(p.item, p.criterion), (p.other, p.criterion)} <= same
        },
        {_key(p): p for p in old.probes if (p.item, p.criterion) in same},
    )
