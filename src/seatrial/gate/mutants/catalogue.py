"""Every mutator, and choosing which of their mutations to try."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest

from seatrial.gate import formats
from seatrial.gate.mutants import omissions
from seatrial.gate.mutants.data import mutate_data
from seatrial.gate.mutants.database import mutate_databases
from seatrial.gate.mutants.mutation import Mutation, Mutator
from seatrial.gate.mutants.other_code import mutate_other_code
from seatrial.gate.mutants.python_code import mutate_python
from seatrial.gate.subject import Subject
from seatrial.registry import Registry

SAMPLE_SIZE = 30

BUILT_IN: dict[str, Mutator] = {
    "files": omissions.leave_out_files,
    "hunks": omissions.leave_out_hunks,
    "python": mutate_python,
    "other-code": mutate_other_code,
    "data": mutate_data,
    "sqlite": mutate_databases,
    "binary": omissions.cut_binaries,
    "bystanders": omissions.damage_bystanders,
}
MUTATORS = Registry("mutator", BUILT_IN)


@dataclass(frozen=True)
class Mutant:
    mutation: Mutation
    original: bytes | None
    data: bytes | None


def choose_mutants(subject: Subject, limit: int | None) -> tuple[list[Mutant], int]:
    """Up to ``limit`` real mutants, taken from each kind in turn, and how many more there are."""
    mutations = {m.id: m for name in MUTATORS.names() for m in MUTATORS.get(name)(subject)}
    queue = _in_sampling_order(mutations.values())[::-1]
    solved = {path: entry.data for path, entry in subject.survey.files.items()}
    originals = solved | {d.path: d.after for d in subject.deliverables}
    chosen: list[Mutant] = []
    seen: set[object] = set()
    while queue and len(chosen) != limit:
        mutation = queue.pop()
        path, data = mutation.path, mutation.make()
        if formats.breaks_python(path, originals.get(path), data):
            continue  # Any test catches that.
        if path not in seen:
            seen |= {path, (path, formats.meaning(path, originals.get(path)))}
        if (state := (path, formats.meaning(path, data))) not in seen:
            seen.add(state)
            chosen.append(Mutant(mutation, originals.get(path), data))
    return chosen, len(queue)


def _in_sampling_order(mutations: Iterable[Mutation]) -> list[Mutation]:
    """Each kind in turn, and within a kind each file, so that a large file crowds out no other."""
    groups: dict[str, dict[str, list[Mutation]]] = defaultdict(lambda: defaultdict(list))
    # An ID is a hash, so this is a seeded shuffle that an edit elsewhere does not disturb.
    for mutation in sorted(mutations, key=lambda mutation: mutation.id):
        groups[mutation.kind][mutation.path].append(mutation)
    return _in_turn(_in_turn(files.values()) for files in groups.values())


def _in_turn(groups: Iterable[list[Mutation]]) -> list[Mutation]:
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))
