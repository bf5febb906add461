"""Choosing which mutations to try: some of each kind, and at least one for each distinct part."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from seatrial.gate.checks.mutants.catalogue import MUTATORS
from seatrial.gate.checks.mutants.code import syntax
from seatrial.gate.checks.mutants.kinds.omissions import WHOLE_FILE
from seatrial.gate.checks.mutants.mutation import Mutation
from seatrial.gate.checks.mutants.parts import MAX_NAMES, MAX_UNLIKE
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.experiment import ExperimentResult
from seatrial.gate.explanations import without_step
from seatrial.gate.state.changes.plan import is_left_to_state
from seatrial.results import bucket
from seatrial.task.seatrial_toml.tables import Expectations

SAMPLE_SIZE = 30
MAX_SAMPLE_SIZE = 300


@dataclass(frozen=True)
class Mutant:
    mutation: Mutation
    original: bytes | None
    data: bytes | None


@dataclass(frozen=True)
class Survivor:
    mutant: Mutant
    result: ExperimentResult

    @property
    def name(self) -> str:
        return self.mutant.mutation.id


@dataclass(frozen=True)
class Sample:
    mutants: list[Mutant]
    more: int
    """At most how many were left."""
    uncovered: list[str]
    """The parts for which the largest sample had no room."""


def choose_mutants(
    facts: TaskFacts, size: int | None, stored: Expectations | None = None
) -> Sample:
    """First ``size`` real mutants, from each kind in turn. Then more, until each part has one."""
    mutations = {m.id: m for name in MUTATORS.names() for m in MUTATORS.get(name)(facts)}
    mutations = {key: m for key, m in mutations.items() if not is_left_to_state(facts, m.path)}
    queue = _in_sampling_order(_with_files_as_parts(list(mutations.values())))[::-1]
    named = _named_in(stored or Expectations())
    chosen = _Chosen(facts, [mutation for mutation in queue if mutation.id in named])
    while queue and len(chosen.mutants) != size:
        chosen.offer(queue.pop())
    more, uncovered = len(queue), set[str]()
    for mutation in _widest_first(queue[::-1]):
        if mutation.parts <= chosen.parts:
            continue
        if len(chosen.mutants) < MAX_SAMPLE_SIZE:
            chosen.offer(mutation)
            more -= 1
        else:
            uncovered |= mutation.parts - chosen.parts
    return Sample(chosen.mutants, more, sorted(uncovered))


def _named_in(stored: Expectations) -> set[str]:
    findings = [*(one.finding for one in stored.accept), *(one.settles for one in stored.case)]
    return {without_step(finding) for finding in findings if finding}


def _widest_first(mutations: Sequence[Mutation]) -> list[Mutation]:
    return sorted(mutations, key=lambda one: (one.kind != WHOLE_FILE, -len(one.parts)))


class _Chosen:
    """Mutants, each of which means something other than the solution's work and than the rest."""

    def __init__(self, facts: TaskFacts, named: Iterable[Mutation]) -> None:
        """Where two mutations give one file, it goes by the ID that the author has stored."""
        self._named = {_state(one, one.make()): one for one in named}
        self.mutants: list[Mutant] = []
        self.parts: set[str] = set()
        given = {entry.path: entry.data for entry in facts.inputs}
        solved = {path: entry.data for path, entry in facts.survey.files.items()}
        self._originals = solved | given | {d.path: d.after for d in facts.deliverables}
        self._states: set[object] = set()

    def offer(self, mutation: Mutation) -> None:
        path, data = mutation.path, mutation.make()
        original = self._originals.get(path)
        if syntax.breaks(path, original, data):
            return  # Any test catches that.
        if path not in self._states:
            self._states |= {path, (path, formats.meaning(path, original))}
        if (state := _state(mutation, data)) not in self._states:
            self._states.add(state)
            if twin := self._named.get(state):
                mutation, data = replace(twin, parts=mutation.parts), twin.make()
            self.mutants.append(Mutant(mutation, original, data))
            self.parts |= mutation.parts


def _state(mutation: Mutation, data: bytes | None) -> object:
    return mutation.path, mutation.command or formats.meaning(mutation.path, data)


def _with_files_as_parts(mutations: Sequence[Mutation]) -> Iterable[Mutation]:
    """Each file is a part. Many data files side by side are a sequence, and share their parts."""
    paths = sorted({mutation.path for mutation in mutations})
    patterns = {path: _pattern(path) for path in paths}
    groups = bucket(paths, patterns.__getitem__)
    for mutation in mutations:
        path, alike = mutation.path, groups[patterns[mutation.path]]
        stands_alone = len(alike) <= MAX_UNLIKE or path in (alike[0], alike[-1])
        scope = path if len(alike) <= MAX_UNLIKE else patterns[path]
        parts = {f"{part.lstrip('.')} of {scope}" for part in mutation.parts}
        if mutation.kind == WHOLE_FILE:
            parts |= {f"{path} left out"} if stands_alone else set()
        elif stands_alone or (len(alike) <= MAX_NAMES and mutation.kind != "damage"):
            parts.add(path)
        yield replace(mutation, parts=frozenset(parts))


def _pattern(path: str) -> str:
    if formats.kind_of(path, None) in formats.PROGRAMS:
        return path
    return posixpath.join(posixpath.dirname(path), f"*{posixpath.splitext(path)[1]}")


def _in_sampling_order(mutations: Iterable[Mutation]) -> list[Mutation]:
    """Each kind in turn, and within a kind each file, so that a large file crowds out no other."""
    # An ID is a hash, so this is a seeded shuffle that an edit elsewhere does not disturb.
    kinds = bucket(sorted(mutations, key=lambda one: one.id), lambda one: one.kind).values()
    return _in_turn(_in_turn(bucket(alike, lambda one: one.path).values()) for alike in kinds)


def _in_turn(groups: Iterable[list[Mutation]]) -> list[Mutation]:
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))
