"""Choosing a few inputs, each of which stops a wrong answer that the others would let pass."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seatrial.gate.witnesses.probes import Probe, Prober
from seatrial.gate.witnesses.search import Kill, Search
from seatrial.gate.witnesses.uses import Call, Request, Version
from seatrial.results import bucket

FEW_TESTS = 6
"""With no more inputs than this, an answer can pass by handling only inputs like them."""
_MAX_TESTS = {True: 12, False: 4}
_MAX_EDGES = {True: 3, False: 1}
"""For each question. Both are by whether they are calls."""
_MAX_TEXT = 400


@dataclass(frozen=True)
class Choice:
    probe: Probe
    kills: tuple[str, ...]
    """The names of versions, or what a narrow answer gets wrong."""


def choose(prober: Prober, search: Search, versions: Sequence[Version], own: int) -> list[Choice]:
    """The valid inputs, and then those of each question. The author's tests have ``own`` inputs."""
    tested = [probe for probe in prober.probes if probe.is_the_tests_own]
    is_a_call = isinstance(prober.probes[0].use.form, Call)
    is_narrow = own <= FEW_TESTS and not isinstance(prober.probes[0].use.form, Request)
    # What an earlier run has added to is complete, so that a second run adds nothing.
    done = {probe.origin for probe in tested if probe.is_added}
    tiers = bucket(prober.probes, lambda probe: probe.question)
    chosen: list[Choice] = []
    for question in sorted(tiers, key=lambda name: name or ""):
        kills = search.kills(versions, tiers[question])
        if question is None:
            versions = [v for v in versions if not any(v.name in kill.got for kill in kills)]
        found = list(map(_from_kill, kills))
        if is_narrow:
            room = (_MAX_EDGES if question else _MAX_TESTS)[is_a_call] - len(found)
            valid = [one.probe for one in chosen if not one.probe.question]
            known = [*tested, *valid, *(one.probe for one in found)]
            fresh = [probe for probe in tiers[question] if probe.origin not in done]
            found += _for_narrow_answers(fresh, known, room)
        chosen += found
    return chosen


def _from_kill(kill: Kill) -> Choice:
    return Choice(kill.probe, tuple(kill.got))


def _for_narrow_answers(probes: Sequence[Probe], known: Sequence[Probe], room: int) -> list[Choice]:
    """An answer may go wrong wherever an input has a trait that no test's input has."""
    seen = Counter(trait for probe in known for trait in probe.traits)
    texts = {probe.use.text for probe in known}
    left = [p for p in probes if len(p.use.text) <= _MAX_TEXT and p.use.text not in texts]
    chosen: list[Choice] = []
    while len(chosen) < room:
        novel = [probe for probe in left if _new_traits(probe, seen, is_first=not chosen)]
        if not novel:
            break
        # A trait that one input has already is worth a little again, since it may not have told.
        best = max(novel, key=lambda p: (sum(0.3 ** seen[t] for t in sorted(p.traits)), -len(p.use.text)))
        trait = min(_new_traits(best, seen, is_first=not chosen), key=lambda text: (len(text), text))
        chosen.append(Choice(best, (f"an answer that goes wrong where {trait}",)))
        seen.update(best.traits)
        left.remove(best)
    return chosen


def _new_traits(probe: Probe, seen: Counter[str], *, is_first: bool) -> list[str]:
    new = [trait for trait in probe.traits if not seen[trait]]
    return new or [f"{d.label} is at this edge".strip() for d in probe.doubts if is_first]
