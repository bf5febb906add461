"""New tests, and the questions that could add more."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict

from rich.text import Text

from seatrial._util.files import short_path
from seatrial.gate.strengthening.result import Strengthening
from seatrial.views import phrases
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.terminal import diff_lines, flat, line


def strengthening_view(result: Strengthening) -> str:
    return render("strengthen", strengthening_summary, result=result)


def strengthening_data(result: Strengthening) -> Data:
    return {
        "path": str(result.path),
        **picked(result, "diff", "written", "oracle_passes", "verdict"),
        "tests": [picked(test, "input", "expected", "kills") for test in result.tests],
        "questions": [asdict(question) for question in result.questions],
        **picked(result, "sentences", "problems", "notes", "closed", "left_open"),
        "job": result.job and asdict(result.job),
    }


def strengthening_lines(result: Strengthening) -> Iterator[Text]:
    if result.diff:
        yield from diff_lines(result.diff)
        yield Text()
    for test in result.tests:
        yield line(f"Test: {flat(test.input)} gives {flat(test.expected)}")
        yield line(f"It stops {', '.join(test.kills)}.", 6, "dim")
    yield from (line(f"Add to the instruction: {text}") for text in result.sentences)
    for question in result.questions:
        yield line(f"[{question.id}] {question.text}", style="cyan")
    if result.questions:
        words = shlex.join([short_path(result.path), result.questions[0].id])
        yield line(f"Answer with `seatrial answer {words} yes`, or `no`.", style="dim")
        yield line("--edges takes every answer as a yes.", style="dim")
    if result.job:
        for wrong in result.job.wrong:
            yield line(phrases.wrong_pass_text(wrong), style="yellow")
        yield line(phrases.rescoring_text(result.job))
    yield from (line(problem, style="red") for problem in result.problems)
    yield from (line(note) for note in result.notes)
    yield line(strengthening_summary(result), style="bold")


def strengthening_summary(result: Strengthening) -> str:
    how = " Nothing was written. To apply it, use --write, or write=True in Python."
    return phrases.strengthening_outcome(result) + (
        how if result.edits and not result.written else ""
    )
