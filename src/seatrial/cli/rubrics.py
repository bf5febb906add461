"""``seatrial import-rubric`` and ``export-rubric``."""

import os
from pathlib import Path
from typing import Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output

_NewFile = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A new file.")]
_Example = Annotated[
    str | None, typer.Option(metavar="ID", help="One of several: its prompt_id, or its number.")
]


def import_rubric(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="HealthBench-style JSON or JSONL, or CSV.")
    ],
    file: _NewFile = Path("rubric.toml"),
    example: _Example = None,
) -> None:
    """Turn another tool's rubric into a rubric.toml."""
    from seatrial.judge.rubrics.formats import load_rubric
    from seatrial.task.rubric_file import rubric_text

    _write_new(file, rubric_text(load_rubric(source, example)))


def export_rubric(
    source: Annotated[Path, typer.Argument(metavar="PATH", help="A task, or a rubric's file.")],
    model: Annotated[str, options.model("The judge, by its name in LiteLLM.", "PROVIDER/MODEL")],
    file: _NewFile,
) -> None:
    """Write a rubric as a judge file for rewardkit, so that Harbor can grade with it."""
    from seatrial.judge.rubrics import rewardkit
    from seatrial.judge.rubrics.formats import load_rubric

    rubric = load_rubric(source)
    _write_new(file, rewardkit.judge_text(rubric, model))
    for caution in rewardkit.cautions(rubric):
        output.tell(f"note: {caution}")


def _write_new(file: Path, text: str) -> None:
    from seatrial.task.edits import Edit, apply_edits
    from seatrial.views.text import diff_lines

    if os.path.lexists(file):
        raise SeatrialError(f"{file} already exists. Remove it, or name a new file with -o.")
    edit = Edit.of(file, text.encode(errors="replace"))
    output.print_lines(diff_lines(edit.diff))
    apply_edits([edit])
    output.tell(f"Wrote {file}.")
