"""Marking a matrix with what the trials have shown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from seatrial.gate.matrix.records import Tried
from seatrial.gate.matrix.requirements import Requirements
from seatrial.gate.outcomes import TestOutcome
from seatrial.gate.verifier_source import Place
from seatrial.lint.results import Matrix, MatrixRow, Proof, RowStatus

_PROOFS_KEPT = 3

_Claims = dict[int, list[Tried]]
"""For each position in the instruction, the trials that speak of it."""


def measured(matrices: Iterable[Matrix], tried: Sequence[Tried]) -> tuple[Matrix, ...]:
    return tuple(_measured(one, [t for t in tried if t.step == one.step]) for one in matrices)


def _measured(matrix: Matrix, tried: Sequence[Tried]) -> Matrix:
    oracle = next((one for one in tried if one.work), None)
    if oracle is None:
        return matrix
    claims = _claims(matrix, oracle, tried)
    shown = {position: _places(matrix, own) for position, own in claims.items()}
    assertions = _with_rows_for(matrix, shown.values(), tried)
    numbers = {(row.file, row.line): number for number, row in enumerate(assertions)}
    proved = {(r, numbers[p.file, p.line]) for r, places in shown.items() for p in places}
    guessed = {
        (r, numbers[matrix.assertions[a].file, matrix.assertions[a].line])
        for r, a in matrix.links
        if r not in claims
    }
    return replace(
        matrix,
        instruction=tuple(
            _marked(row, claims.get(n, [])) for n, row in enumerate(matrix.instruction)
        ),
        assertions=assertions,
        links=tuple(sorted(proved | guessed)),
        n_trials=len(tried),
        never_fail=tuple(_never_fail(matrix, oracle, tried)),
        uncounted=tuple(_uncounted(tried)),
    )


def _claims(matrix: Matrix, oracle: Tried, tried: Sequence[Tried]) -> _Claims:
    assert oracle.work
    requirements = Requirements(matrix.instruction, oracle.work)
    claims: _Claims = defaultdict(list)
    for one in (one for one in tried if one.outcome != "other"):
        for position, proof in dict(_broken(matrix, requirements, one)).items():
            claims[position].append(proof)
    for path in oracle.work.files:
        _weigh_contents(claims, requirements.with_contents(path), path, tried)
    for one in tried:
        # It may mean the same as the solution, so it proves no gap. But it leaves one possible.
        if one.change and one.is_paid and one.outcome == "other":
            for position in requirements.naming(one.change.lost):
                if all(other.outcome == "caught" for other in claims.get(position, ())):
                    claims.pop(position, None)
    for position, language in requirements.broken_by_the_solution():
        words = f"The solution does not use {language}"
        claims[position] = [replace(oracle, description=words, outcome="missed")]
    return claims


def _broken(matrix: Matrix, requirements: Requirements, one: Tried) -> Iterator[tuple[int, Tried]]:
    is_caught = one.outcome == "caught"
    yield from ((position, one) for position in requirements.quoted(one.sentence))
    if one.change is None:
        return
    for breach in requirements.broken_by(one.change):
        if breach.if_caught if is_caught else breach.if_missed:
            yield breach.position, one
    if is_caught:
        yield from _agreed(matrix, requirements, one.change.near, one)
    elif len(named := requirements.naming(one.change.lost)) == 1:
        yield from ((n, one) for n in named if matrix.instruction[n].status)


def _agreed(
    matrix: Matrix, requirements: Requirements, terms: frozenset[str], one: Tried
) -> Iterator[tuple[int, Tried]]:
    """In code, the changed statement and the failed test must each point at the sentence."""
    named, rows, tests = requirements.naming(terms), matrix.assertions, defaultdict(list)
    for test in one.failed if named else ():
        lines = {(place.file, place.line) for place in test.places}
        linked = {r for r, a in matrix.links if (rows[a].file, rows[a].line) in lines}
        said = f"_{_as_name(' '.join([test.name, *(place.text for place in test.places)]))}_"
        in_it = frozenset(t for t in terms if not t.isdigit() and f"_{_as_name(t)}_" in said)
        if len(both := linked.union(requirements.naming(in_it)).intersection(named)) == 1:
            tests[both.pop()].append(test)
    if len(tests) == 1:
        yield from ((position, replace(one, failed=tuple(own))) for position, own in tests.items())


def _as_name(term: str) -> str:
    return re.sub(r"\W+", "_", term.lower()).strip("_")


def _weigh_contents(
    claims: _Claims, positions: Sequence[int], path: str, tried: Sequence[Tried]
) -> None:
    """That a file must be there does not show that what it should hold is tested."""
    within = [
        one
        for one in tried
        if one.change and one.change.path == path and one.change.how != "absent"
        if not one.change.is_unrelated and one.outcome != "other"
    ]
    is_tested = bool(within) and all(one.outcome == "caught" for one in within)
    for position in positions:
        own = claims.get(position, [])
        if is_tested and own:
            claims[position] = [*(one for one in within[:1] if one not in own), *own]
        elif all(one.outcome == "caught" and one not in within for one in own):
            claims.pop(position, None)


def _marked(row: MatrixRow, own: Sequence[Tried]) -> MatrixRow:
    if not own:
        return row
    missed = [one for one in own if one.outcome == "missed"]
    caught = sorted((one for one in own if one not in missed), key=_breadth)
    status: RowStatus = "partly" if missed and caught else "untested" if missed else "shown"
    kept = [*missed[: _PROOFS_KEPT - bool(caught)], *caught][:_PROOFS_KEPT]
    proofs = (Proof(t.agent, t.description, t.is_paid, _names(t.failed)) for t in kept)
    return replace(row, status=status, proofs=tuple(proofs), gaps=())


def _breadth(one: Tried) -> int:
    return len(one.failed)


def _places(matrix: Matrix, own: Sequence[Tried]) -> set[Place]:
    """The lines at which the narrowest of a sentence's trials were rejected."""
    caught = [one for one in own if one.outcome == "caught" and one.failed]
    fewest = min(map(_breadth, caught), default=0)
    failed = [test for one in caught if _breadth(one) == fewest for test in one.failed]
    known = {(row.file, row.line) for row in matrix.assertions}
    places = [place for test in failed if (place := _place_of(test, matrix.assertions))]
    return {place for place in places if (place.file, place.line) in known} or set(places[:1])


def _place_of(test: TestOutcome, rows: Sequence[MatrixRow]) -> Place | None:
    """The assertion's own line, where the runner names none or one within it."""
    # A helper in another file fails alike for many tests.
    places = [place for place in test.places if place.file == test.places[0].file]
    for place in reversed(places):
        for row in rows:
            if row.file == place.file and 0 <= place.line - row.line <= row.text.count("\n"):
                return Place(row.file, row.line)
    own = [row for row in rows if row.test == _function_of(test.name)]
    only = Place(own[0].file, own[0].line) if len(own) == 1 else None
    return places[-1] if places else only


def _with_rows_for(
    matrix: Matrix, found: Iterable[set[Place]], tried: Sequence[Tried]
) -> tuple[MatrixRow, ...]:
    """A trial may fail at a line in which lint saw no assertion."""
    rows = {(row.file, row.line): row for row in matrix.assertions}
    tests = {p: _function_of(t.name) for one in tried for t in one.failed for p in t.places}
    for place in (place for places in found for place in places):
        test = tests[place] if tests.get(place) in matrix.tests else ""
        row = MatrixRow(place.file, place.line, place.text[:300], "assertion", True, test)
        rows.setdefault((place.file, place.line), row)
    return tuple(rows[place] for place in sorted(rows))


def _never_fail(matrix: Matrix, oracle: Tried, tried: Sequence[Tried]) -> list[str]:
    """Only where each rejection named its tests, since an unnamed one may have been any."""
    rejected = [one for one in tried if not one.is_paid]
    if any(one.stops_early for one in tried) or not any(one.failed for one in rejected):
        return []
    failed = {name for one in tried for name in _names(one.failed)}
    known = [*map(_function_of, oracle.passed)] or (
        matrix.tests if failed & {*matrix.tests} else ()
    )
    return [name for name in dict.fromkeys(known) if name not in failed]


def _uncounted(tried: Sequence[Tried]) -> Iterator[Proof]:
    """For each test that has failed beside full reward, one trial in which it did."""
    told: set[str] = set()
    for one in sorted((one for one in tried if one.is_paid), key=lambda one: not one.work):
        if names := tuple(name for name in _names(one.failed) if name not in told):
            told.update(names)
            yield Proof(one.agent, one.description, True, names)


def _names(tests: Iterable[TestOutcome]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_function_of(test.name) for test in tests))


def _function_of(name: str) -> str:
    """Less pytest's class and parameters, or unittest's module."""
    found = re.fullmatch(r"(?:\S*::)?(\w+)(?:\[.*\]| \([\w.]+\).*)?", name, re.DOTALL)
    return found[1] if found else name
