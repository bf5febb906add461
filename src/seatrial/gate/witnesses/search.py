"""Finding the inputs that tell versions from the solution, and making them small."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from seatrial.gate.results import Witness
from seatrial.gate.witnesses.probes import FOR_A_VERSION, SOLUTION, Probe, Prober
from seatrial.gate.witnesses.sandbox.bench import Limits
from seatrial.gate.witnesses.uses import Call, Outcome, Request, Version, outcome_text

_SHRINKS = {True: (10, 24), False: (4, 8)}
"""How many rounds, and how many inputs in each, by whether they are calls."""
_MAX_SHRUNK_FOR = 3
_MAX_MISFIRES = 3
_FOR_A_GLANCE = Limits(0.2, 0.5)


@dataclass(frozen=True)
class Choice:
    """An input, and the wrong answers that it stops."""

    probe: Probe
    got: Mapping[str, Outcome] = field(default_factory=dict)
    """By the name of each version that differs on it."""
    narrow: str = ""
    """In place of those, an answer that handles only inputs like the tests'."""

    def witness(self, name: str) -> Witness:
        expected = outcome_text(self.probe.expected)
        return Witness(self.probe.use.text, expected, outcome_text(self.got[name]))


class Search:
    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self.stalled: set[str] = set()
        """The versions that gave no result for some valid input."""

    def kills(self, versions: Sequence[Version], probes: Sequence[Probe]) -> list[Choice]:
        """A few small inputs that tell as many versions as all these probes can."""
        killers, kills = self.killers(versions, probes), []
        left = [version for version in versions if killers[version.name]]
        misfires = 0
        while left and misfires <= _MAX_MISFIRES:
            counts = {
                p: sum(p in killers[v.name] for v in left) for v in left for p in killers[v.name]
            }
            if not counts:
                break
            best = min(counts, key=lambda p: (-counts[p], len(p.use.text), p.use.text))
            killed = [version for version in left if best in killers[version.name]]
            kill = self.confirmed(self._shrunk(best, killed[:_MAX_SHRUNK_FOR]), left)
            for known in killers.values():
                known.discard(best)
            if kill:
                kills.append(kill)
                left = [version for version in left if version.name not in kill.got]
            else:
                misfires += 1
        self.stalled |= {version.name for version in left}
        return kills

    def passing(self, versions: Sequence[Version]) -> list[Version]:
        """Those that do as the solution does on the tests' own inputs."""
        own = [probe for probe in self._prober.probes if probe.is_the_tests_own]
        for batch in (own[:1], own[1:]):  # Most fail at once, and some never end.
            rows = self._prober.bench.run(versions, [p.use for p in batch], _FOR_A_GLANCE)
            agree = self._prober.likeness.agree
            versions = [
                version
                for version, row in zip(versions, rows, strict=True)
                if all(got and agree(got, p.expected) for p, got in zip(batch, row, strict=True))
            ]
        return list(versions)

    def working(self, versions: Sequence[Version]) -> list[Version]:
        """Less those that fail here on an input of the tests, and so must lack something."""
        own = [p for p in self._prober.probes if p.is_the_tests_own and not p.expected[-1].is_error]
        rows = self._prober.bench.run(versions, [probe.use for probe in own[:1]], FOR_A_VERSION)
        pairs = zip(versions, rows, strict=True)
        return [one for one, row in pairs if all(got and not got[-1].is_error for got in row)]

    def killers(
        self, versions: Sequence[Version], probes: Sequence[Probe]
    ) -> dict[str, set[Probe]]:
        """In rounds, so that a version costs no more once it is known to differ."""
        found: dict[str, set[Probe]] = {version.name: set() for version in versions}
        for batch in _rounds(probes):
            left = [version for version in versions if not found[version.name]]
            outcomes = self._prober.bench.run(left, [probe.use for probe in batch], FOR_A_VERSION)
            for version, row in zip(left, outcomes, strict=True):
                pairs = list(zip(batch, row, strict=True))
                found[version.name] = {probe for probe, got in pairs if self._differs(probe, got)}
                if any(not (probe.doubts or _ended(got)) for probe, got in pairs):
                    self.stalled.add(version.name)
        return found

    def confirmed(self, probe: Probe, versions: Sequence[Version]) -> Choice | None:
        """Run alone, as a test would be, so that it owes nothing to the inputs before it."""
        if isinstance(probe.use.form, Request):
            probe = next(iter(self._again(probe)), probe)
        run = self._prober.bench.run
        solved, *rows = run([SOLUTION, *versions], [probe.use], FOR_A_VERSION, alone=True)
        if not (solved[0] and self._prober.likeness.agree(solved[0], probe.expected)):
            return None
        pairs = zip(versions, rows, strict=True)
        got = {v.name: row[0] for v, row in pairs if row[0] and self._differs(probe, row[0])}
        return Choice(probe, got) if got else None

    def _again(self, probe: Probe) -> list[Probe]:
        found = self._prober.tried([probe.use], alone=True)
        return [one for one in found if one.doubts <= probe.doubts]

    def _differs(self, probe: Probe, got: Outcome | None) -> bool:
        likeness = self._prober.likeness
        if probe.is_the_tests_own and (likeness.has_tolerance or likeness.stated):
            likeness = likeness.ignoring_floats  # The tests saw that difference, and let it pass.
        return bool(got and _ended(got) and not likeness.agree(got, probe.expected))

    def _shrunk(self, probe: Probe, versions: Sequence[Version]) -> Probe:
        domain, form = self._prober.domain, probe.use.form
        assert domain
        rounds, width = _SHRINKS[isinstance(form, Call)]
        has_state = isinstance(form, Request)
        for _ in range(rounds):
            allowed = domain.doubts(probe.use)
            smaller = (use for use in domain.smaller(probe.use) if domain.doubts(use) <= allowed)
            uses = list(islice(smaller, width // 2 if has_state else width))
            tried = self._prober.tried(uses, alone=True)
            tried = [
                one for one in tried if (one.kind, one.question) == (probe.kind, probe.question)
            ]
            for version in versions[:1] if has_state else versions:
                uses = [one.use for one in tried]
                [row] = self._prober.bench.run([version], uses, FOR_A_VERSION, alone=has_state)
                tried = [
                    one for one, got in zip(tried, row, strict=True) if self._differs(one, got)
                ]
            if not tried:
                break
            probe = min(tried, key=lambda one: len(one.use.text))
        return probe


def _ended(outcome: Outcome | None) -> bool:
    return bool(outcome and outcome[-1].kind != "slow")


def _rounds(probes: Sequence[Probe]) -> Iterator[Sequence[Probe]]:
    start, size = 0, 80 if probes and isinstance(probes[0].use.form, Call) else 12
    while start < len(probes):
        yield probes[start : start + size]
        start, size = start + size, 3 * size
