"""Choosing a few inputs, each of which stops a wrong answer that the others would let pass."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, combinations

from seatrial.gate.witnesses.probes import Probe, Prober
from seatrial.gate.witnesses.search import Choice, Search
from seatrial.gate.witnesses.uses import Call, Request, Version
from seatrial.results import bucket

FEW_TESTS = 6
"""With no more inputs than this, an answer can pass by handling only inputs like them."""
_MAX_TESTS = {True: 12, False: 4}
_MAX_EDGES = {True: 3, False: 1}
"""Of each kind. Both are by whether they are calls."""
_RARELY_TELLING = ("large", "small")
"""These edges are worth a question only if a near miss differs there."""
_MAX_TEXT = 400
_AGAIN = 0.3
"""What a trait is worth once an input has it, since that input may not have told."""


def choose(
    prober: Prober, search: Search, versions: Sequence[Version], own: int | None, subjects: int = 1
) -> list[Choice]:
    """Given how many inputs the author's tests have, it also looks beyond these versions.

    The task's ``subjects`` share the room for that.
    """
    tested = [probe for probe in prober.probes if probe.is_the_tests_own]
    form = prober.probes[0].use.form
    is_narrow = own is not None and own <= FEW_TESTS and not isinstance(form, Request)
    # A kind that an earlier run has added to is complete, so that a second run adds nothing.
    done = {probe.kind for probe in tested if probe.is_added}
    done |= {""} if prober.was_added_to else set()
    chosen: list[Choice] = []
    for (is_open, kind), probes in sorted(bucket(prober.probes, valid_first).items()):
        found = search.kills(versions, probes)
        if not is_open:
            versions = [v for v in versions if not any(v.name in one.got for one in found)]
        if is_narrow and kind not in (*done, *_RARELY_TELLING):
            most = (_MAX_EDGES if kind else _MAX_TESTS)[isinstance(form, Call)]
            room = max(most // subjects, -(-most // 4)) - len(found)
            plain = [one.probe for one in chosen if not one.probe.kind]
            found += _for_narrow_answers(probes, [*tested, *plain, *(o.probe for o in found)], room)
        chosen += found
    return chosen


def valid_first(probe: Probe) -> tuple[bool, str]:
    return bool(probe.doubts), probe.kind


def _for_narrow_answers(probes: Sequence[Probe], known: Sequence[Probe], room: int) -> list[Choice]:
    """An answer may go wrong wherever an input has a trait, or two, that no test's input has."""
    tested = [probe.traits for probe in known]
    seen = Counter(trait for traits in tested for trait in traits)
    texts = {probe.use.text for probe in known}
    left = [p for p in probes if len(p.use.text) <= _MAX_TEXT and p.use.text not in texts]
    left = [p for p in left if len(p.expected) == len(p.use.steps)]  # Others are refused midway.

    def worth(probe: Probe) -> tuple[float, int]:
        total = sum(_AGAIN ** seen[trait] for trait in probe.traits)
        return round(total, 6), -len(probe.use.text)

    chosen: list[Choice] = []
    while len(chosen) < room:
        ranked = ((p, _novelty(p.traits, tested)) for p in sorted(left, key=worth, reverse=True))
        best, novelty = next((pair for pair in ranked if pair[1]), (None, ""))
        if best is None:
            break
        chosen.append(Choice(best, narrow=f"an answer that goes wrong where {novelty}"))
        tested.append(best.traits)
        seen.update(best.traits)
        left.remove(best)
    return chosen


def _novelty(traits: frozenset[str], tested: Sequence[frozenset[str]]) -> str:
    """In words, what no test has."""
    if any(traits <= other for other in tested):
        return ""
    plainest = sorted(traits, key=lambda text: (len(text), text))
    groups = chain(combinations(plainest, 1), combinations(plainest, 2))
    new = (group for group in groups if not any(other.issuperset(group) for other in tested))
    return " and ".join(next(new, ()))
