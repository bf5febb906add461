"""New inputs for one function or program, tried on the solution."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from seatrial.gate.witnesses.inputs.domain import Domain
from seatrial.gate.witnesses.inputs.doubts import MALFORMED, Doubt, question_id
from seatrial.gate.witnesses.inputs.examples import Example
from seatrial.gate.witnesses.inputs.shape import Hints
from seatrial.gate.witnesses.inputs.traits import traits_of
from seatrial.gate.witnesses.inputs.unused import unused
from seatrial.gate.witnesses.likeness import Likeness
from seatrial.gate.witnesses.sandbox.bench import Bench, Limits
from seatrial.gate.witnesses.uses import Call, Outcome, Reply, Use, Version, outcome_text

SOLUTION = Version("solution")
FOR_THE_SOLUTION, FOR_A_VERSION = Limits(0.3, 1.5), Limits(0.5, 2)

_FOR_THE_TESTS_OWN = Limits(3, 4)
_MAX_OWN = {True: 300, False: 16}
_COUNTS = {True: (300, 150), False: (48, 20)}
"""Of plain inputs and of edges, by whether they are calls, which cost far less."""
_SHOWN = 200


@dataclass(frozen=True, eq=False)
class Probe:
    """An input, and what the solution gives for it."""

    use: Use
    expected: Outcome
    doubts: frozenset[Doubt] = frozenset()
    """Why it may not be valid. All are of one kind."""
    is_the_tests_own: bool = False
    is_added: bool = False
    """Whether an earlier `strengthen` made it one of the tests' own."""
    origin: frozenset[Doubt] = frozenset()
    """Its doubts, even if the author has since settled them."""

    @property
    def kind(self) -> str:
        return min(_kinds(self.origin), default="")

    @property
    def question(self) -> str | None:
        return next((question_id(self.use.subject, doubt.kind) for doubt in self.doubts), None)

    @cached_property
    def traits(self) -> frozenset[str]:
        edges = {f"{doubt.label or 'the input'} is an edge: {doubt.kind}" for doubt in self.origin}
        return traits_of(self.use, self.expected) | edges


@dataclass(frozen=True)
class Problem:
    """Something wrong with the solution itself."""

    kind: str
    """``contradiction``, ``crash``, ``random`` or ``slow``."""
    subject: str
    message: str


class Prober:
    def __init__(
        self,
        bench: Bench,
        hints: Hints,
        likeness: Likeness,
        rights: Sequence[Version],
        answers: Mapping[str, bool],
    ) -> None:
        """``rights`` are other right answers. Where one differs, the result is not fixed."""
        self.bench, self.likeness = bench, likeness
        self._hints, self._rights, self._answers = hints, rights, answers
        self.probes: list[Probe] = []
        self.problems: list[Problem] = []
        self.domain: Domain | None = None
        self._known: list[Probe] = []
        self._ignores_order = self.was_added_to = False

    def prepare(
        self, own: Sequence[Use], added: Sequence[Use], examples: Sequence[Example]
    ) -> None:
        """``added`` came from an earlier `strengthen`, so they show nothing to be valid."""
        is_a_call, self.was_added_to = isinstance(own[0].form, Call), bool(added)
        given = [*_spread(own, _MAX_OWN[is_a_call]), *(use for use, _ in examples)]
        outcomes = dict(zip(given, self._solve(given, _FOR_THE_TESTS_OWN), strict=True))
        self._check_examples(examples, outcomes)
        tested = set(own)
        self.probes = [
            Probe(
                use, outcome, self._answered(use, self._choice), use in tested, origin=self._choice
            )
            for use, outcome in outcomes.items()
            if outcome and not _has(outcome, "crashed", "slow")
        ]
        self._known = list(self.probes)
        self.likeness = self.likeness.for_results([r for p in self._known for r in p.expected])
        self.probes += self._unused([p for p in self._known if p.is_the_tests_own])
        self._known = list(self.probes)
        good = [probe.use for probe in self._known if not probe.expected[0].is_error]
        says_nothing = all(self._is_blank(r) for p in self._known for r in p.expected)
        if not good or says_nothing or any(one.kind == "random" for one in self.problems):
            self.probes = []
            return
        is_a_session = any(len(use.steps) > 1 for use in own)
        self.domain = Domain([p.use for p in self._known] if is_a_session else good, self._hints)
        self._ignores_order = is_a_call and self._order_is_ignored(self._known)
        plain, edges = _COUNTS[is_a_call]
        for uses in (self.domain.made(plain, wild=False), self.domain.made(edges, wild=True)):
            known = _texts(self.probes) | {use.text for use in added}
            self.probes += self.tried([use for use in uses if use.text not in known])
        self.probes += [
            replace(probe, doubts=frozenset(), is_the_tests_own=True, is_added=True)
            for probe in self.tried(added)
        ]
        self.probes = self._agreed([one for one in self.probes if MALFORMED not in one.doubts])

    def tried(self, uses: Sequence[Use], *, alone: bool = False) -> list[Probe]:
        """Those of some new inputs that may be valid, and for which the solution has a result."""
        assert self.domain
        found = []
        for use, outcome in zip(uses, self._solve(uses, FOR_THE_SOLUTION, alone), strict=True):
            doubts = self.domain.doubts(use)
            if outcome and _has(outcome, "crashed", "slow"):
                self._blame(use, outcome, is_valid=not self._answered(use, doubts))
            elif outcome:
                found.append(Probe(use, outcome, self._with_result(use, outcome, doubts)))
        found = self._with_ties(found) if self._ignores_order else found
        found = [replace(p, doubts=self._answered(p.use, p.doubts), origin=p.doubts) for p in found]
        kept = [p for p in found if MALFORMED not in p.doubts and len(_kinds(p.doubts)) < 2]
        return self._agreed(kept) if alone else kept

    def _unused(self, own: Sequence[Probe]) -> list[Probe]:
        """What the instruction offers and no test asks for, if the solution takes it."""
        results = {p.use: p.expected for p in own if not _has(p.expected, "refused")}
        sources = {p: data.decode(errors="replace") for p, data in self.bench.originals.items()}
        guesses = unused(list(results), self._hints.told, sources) if results else []
        outcomes = self._solve([one.use for one in guesses], FOR_THE_SOLUTION) if guesses else []
        return [
            Probe(one.use, got, self._answered(one.use, self._choice), origin=self._choice)
            for one, got in zip(guesses, outcomes, strict=True)
            if got and not _has(got, "refused", "crashed", "slow")
            if not one.like or self.likeness.agree(got, results[one.like])
        ]

    def _is_blank(self, reply: Reply) -> bool:
        """None, or an object that does not show what it holds."""
        is_opaque = reply.kind == "object" and reply.text.startswith("<")
        return reply == Reply("value") or (is_opaque and not self.likeness.by_truth)

    @property
    def _choice(self) -> frozenset[Doubt]:
        return frozenset([Doubt("choice")] if self._hints.told.allows_any_answer else [])

    def _solve(
        self, uses: Sequence[Use], limits: Limits, alone: bool = False
    ) -> list[Outcome | None]:
        """Twice. None for an input with no steady result."""
        [first] = self.bench.run([SOLUTION], uses, limits, alone=alone)
        again = [n for n, outcome in enumerate(first) if outcome and not _has(outcome, "slow")]
        [second] = self.bench.run([SOLUTION], [uses[n] for n in again], limits, alone=alone)
        unsteady = []
        for number, outcome in zip(again, second, strict=True):
            if outcome and not _has(outcome, "slow"):
                if self.likeness.agree(outcome, first[number] or ()):
                    continue
                unsteady.append(uses[number])
            first[number] = None
        if unsteady and len(unsteady) > len(again) / 4:
            self._report("random", unsteady[0], "gives another result each time for")
        return first

    def _agreed(self, probes: list[Probe]) -> list[Probe]:
        found = self.bench.run(self._rights, [probe.use for probe in probes], FOR_A_VERSION)
        return [
            probe
            for number, probe in enumerate(probes)
            if all(
                (got := one[number]) and self.likeness.agree(got, probe.expected) for one in found
            )
        ]

    def _check_examples(
        self, examples: Sequence[Example], outcomes: dict[Use, Outcome | None]
    ) -> None:
        loose = replace(self.likeness, tolerance=max(self.likeness.tolerance, 1e-2))
        for use, promise in examples:
            got = outcomes[use]
            is_known = got and got[0].kind not in ("object", "slow")
            if got and is_known and promise and not loose.same(got[0], promise):
                message = (
                    f"The instruction says that {use.text:.{_SHOWN}} gives {promise.text}, "
                    f"but the solution gives {outcome_text(got):.{_SHOWN}}."
                )
                self.problems.append(Problem("contradiction", use.subject, message))

    def _with_result(
        self, use: Use, outcome: Outcome, doubts: frozenset[Doubt]
    ) -> frozenset[Doubt]:
        """An error, or a result such as None or -1, may be only the solution's own way."""
        assert self.domain
        seen = {_sort_of(reply) for probe in self._known for reply in probe.expected}
        new = [reply for reply in outcome if _sort_of(reply) not in seen]
        is_stated = all(self.domain.told.says(_words_for(reply)) for reply in new)
        if outcome[-1].is_error and is_stated and isinstance(use.form, Call):
            refused = (p.use for p in self._known if p.expected[-1] == outcome[-1])
            excused = {doubt for one in refused for doubt in self.domain.doubts(one)}
            return (doubts - (excused - {MALFORMED})) | self._choice
        return (doubts or frozenset([] if is_stated else [Doubt("unusual")])) | self._choice

    def _order_is_ignored(self, probes: Sequence[Probe]) -> bool:
        mirrored = [probe for probe in probes if _mirror(probe.use).text != probe.use.text]
        return bool(mirrored) and not self._moved_by_order(mirrored)

    def _with_ties(self, probes: list[Probe]) -> list[Probe]:
        """Where order never mattered to the tests' inputs and does to a new one, it has a tie."""
        assert self.domain
        plain = [probe for probe in probes if not probe.doubts]
        tied = self._moved_by_order(plain)
        doubts = self.domain.unsettled({Doubt("ties")})
        return [replace(probe, doubts=doubts) if probe in tied else probe for probe in probes]

    def _moved_by_order(self, probes: Sequence[Probe]) -> list[Probe]:
        [found] = self.bench.run([SOLUTION], [_mirror(p.use) for p in probes], FOR_THE_SOLUTION)
        pairs = zip(probes, found, strict=True)
        return [p for p, got in pairs if got and not self.likeness.agree(got, p.expected)]

    def _answered(self, use: Use, doubts: frozenset[Doubt]) -> frozenset[Doubt]:
        answers = {one: self._answers.get(question_id(use.subject, one.kind)) for one in doubts}
        if False in answers.values():
            return frozenset([MALFORMED])
        return frozenset(doubt for doubt, answer in answers.items() if answer is None)

    def _blame(self, use: Use, outcome: Outcome, *, is_valid: bool) -> None:
        if is_valid and _has(outcome, "slow"):
            self._report("slow", use, "takes too long, or never ends, on")
        elif is_valid:
            crash = next(reply for reply in outcome if reply.kind == "crashed")
            self._report("crash", use, f"crashes with {crash.text} on an input that looks valid:")

    def _report(self, kind: str, use: Use, what: str) -> None:
        """The shortest of each kind."""
        new = Problem(kind, use.subject, f"The solution {what} {use.text:.{_SHOWN}}.")
        alike = [new, *(one for one in self.problems if one.kind == kind)]
        others = [one for one in self.problems if one.kind != kind]
        self.problems = [*others, min(alike, key=lambda one: (len(one.message), one.message))]


def _spread(uses: Sequence[Use], count: int) -> list[Use]:
    return list(uses[:: -(-len(uses) // count)])


def _texts(probes: Iterable[Probe]) -> set[str]:
    return {probe.use.text for probe in probes}


def _kinds(doubts: Iterable[Doubt]) -> set[str]:
    return {doubt.kind for doubt in doubts}


def _has(outcome: Outcome, *kinds: str) -> bool:
    return any(reply.kind in kinds for reply in outcome)


def _sort_of(reply: Reply) -> object:
    if reply.is_error:
        return reply.value
    if reply.kind == "output":
        return "output", tuple(text is None for text in reply.value.values())
    if type(reply.value) in (int, float):
        return "-1" if reply.value == -1 else "number"
    return reply.kind, type(reply.value)


def _words_for(reply: Reply) -> str:
    """A pattern for how an instruction would name such a result."""
    if reply.is_error:
        is_an_exit = isinstance(reply.value, int) and reply.value < 400
        return r"\b(exit|status)\w*\b" if is_an_exit else rf"\b{reply.value}\b"
    if reply.value is None or _sort_of(reply) == "-1":
        return r"\b(None|null)\b" if reply.value is None else r"-1\b"
    return r"(?!)"


def _mirror(use: Use) -> Use:
    values = use.steps[-1].values
    turned = tuple(
        dict(reversed(one.items()))
        if type(one) is dict
        else one[::-1]
        if type(one) is list
        else one
        for one in values
    )
    return use.with_values(len(use.steps) - 1, turned)
