"""The instruction beside the tests, with what trials have shown of each requirement."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rich.text import Text

from seatrial._util.plain_text import first_few
from seatrial.lint.results import Matrix, MatrixRow, Proof, RowStatus
from seatrial.views.document import Block, Line, Paragraph, Table, TextSpan, prose
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import MARKS, count
from seatrial.views.terminal import flat, line, status_text

LOOKS: dict[RowStatus, tuple[str, str]] = {
    "shown": ("pass", "shown by a trial"),
    "partly": ("warning", "shown to be tested in part"),
    "untested": ("fail", "shown to be untested"),
    "guessed": ("guessed", "guessed from the text"),
    "unknown": ("unchecked", "unknown"),
}
"""For each status, that whose mark it takes, and its words."""


def tally_text(matrix: Matrix) -> str:
    """It counts the rows that have a status, and no others."""
    total = sum(matrix.tally.values())
    if not total:
        return "No sentence was taken for a requirement."
    parts = [f"{number} {LOOKS[name][1]}" for name, number in matrix.tally.items() if number]
    others = sum(row.kind == "context" and not row.is_code for row in matrix.instruction)
    rest = f" Not counted: {count(others, 'other sentence')}." if others else ""
    return f"{count(total, 'requirement')}: {', '.join(parts)}.{rest}"


def reading_text(matrix: Matrix) -> str:
    if not matrix.assertions:
        return "No assertion could be read in this verifier, so only trials can link it."
    return "" if matrix.is_whole else "Part of this verifier could not be read."


def notes_on_tests(matrix: Matrix) -> list[str]:
    notes = [
        f"{first_few(proof.failed_tests)} can fail at no cost in reward, as in {proof.agent}."
        for proof in matrix.uncounted
    ]
    if matrix.never_fail:
        trials = count(matrix.n_trials, "trial")
        notes.append(f"Never failed in {trials}: {first_few(matrix.never_fail, 5)}.")
    return notes


def proof_text(proof: Proof) -> str:
    result = "full reward" if proof.passed else "rejected"
    if proof.failed_tests:
        tests = first_few(proof.failed_tests)
        result += f", though {tests} failed" if proof.passed else f" by {tests}"
    return f"{proof.description}: {result}."


def matrix_view(matrices: Sequence[Matrix], name: object) -> str:
    """Radio buttons and CSS select rows, so it has no script. ``name`` tells it from others."""
    return "".join(_one_matrix(matrix, name) for matrix in matrices)


def _one_matrix(matrix: Matrix, name: object) -> str:
    checked_by, checks = defaultdict(list), defaultdict(list)
    for requirement, assertion in matrix.links:
        checked_by[requirement].append(assertion)
        checks[assertion].append(requirement)
    return render(
        "matrix",
        tally_text,
        reading_text,
        notes_on_tests,
        proof_text,
        looks=LOOKS,
        matrix=matrix,
        checked_by=checked_by,
        checks=checks,
        group=hashlib.sha256(ascii((name, matrix.step)).encode()).hexdigest()[:12],
    )


def matrix_data(matrix: Matrix) -> Data:
    return {
        **picked(matrix, "step", "tally", "n_trials"),
        "verifier_read": "none" if not matrix.assertions else "all" if matrix.is_whole else "part",
        "rows": [
            {
                **picked(row, "file", "line", "text", "status"),
                "proofs": [asdict(proof) for proof in row.proofs],
                "assertions": [picked(one, "file", "line", "test", "text") for one in assertions],
            }
            for row, assertions in _rows(matrix)
        ],
        "never_fail": list(matrix.never_fail),
        "uncounted": [asdict(proof) for proof in matrix.uncounted],
    }


def summary_lines(matrix: Matrix) -> Iterator[Text]:
    step = f"Step {matrix.step}: " if matrix.step else ""
    yield line(f"{step}{tally_text(matrix)} {reading_text(matrix)}".rstrip(), 2)
    yield from (line(note, 4, "yellow") for note in notes_on_tests(matrix))


def matrix_lines(matrix: Matrix) -> Iterator[Text]:
    yield from summary_lines(matrix)
    for row, assertions in _rows(matrix):
        assert row.status
        status = status_text(LOOKS[row.status][0], row.status, width=11, margin=4)
        yield Text.assemble(status, line(f"{row.line}: {flat(row.text, 200)}"))
        for proof in row.proofs:
            yield line(f"{proof_text(proof)} [{proof.agent}]", 17, "dim")
        if assertions:
            yield line(f"{'' if row.proofs else 'Perhaps '}{_places(assertions)}", 17, "dim")


def matrix_blocks(matrix: Matrix) -> Iterator[Block]:
    """For a document, which has no script or style to select rows with."""
    title = f"Requirements of step {matrix.step}." if matrix.step else "Requirements."
    notes = " ".join([tally_text(matrix), reading_text(matrix), *notes_on_tests(matrix)])
    yield Paragraph([TextSpan(title, "strong"), " ", notes])
    if rows := [_cells(row, assertions) for row, assertions in _rows(matrix)]:
        yield Table(("Line", "Requirement", "Status", "Trials", "Assertions"), rows)


def _cells(row: MatrixRow, assertions: Sequence[MatrixRow]) -> list[Line]:
    assert row.status
    status, words = LOOKS[row.status]
    badge = f"{MARKS[status]} {words}"
    spans = {
        "shown": TextSpan(badge, "good"),
        "partly": TextSpan(badge, "doubt"),
        "untested": TextSpan(badge, "bad"),
    }
    return [
        [str(row.line)],
        prose(flat(row.text)),
        [spans.get(row.status, TextSpan(badge, "quiet"))],
        prose(" ".join(map(proof_text, row.proofs))),
        [_places(assertions)],
    ]


def _rows(matrix: Matrix) -> Iterator[tuple[MatrixRow, list[MatrixRow]]]:
    linked = defaultdict(list)
    for requirement, assertion in matrix.links:
        linked[requirement].append(matrix.assertions[assertion])
    return ((row, linked[n]) for n, row in enumerate(matrix.instruction) if row.status)


def _places(assertions: Sequence[MatrixRow]) -> str:
    return first_few([f"{one.file}:{one.line}" for one in assertions]) if assertions else ""
