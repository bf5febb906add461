"""``seatrial import-rubric``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options
from seatrial.cli.commands import Topic
from seatrial.cli.edits import write_new

TOPIC = Topic.JUDGE
_Example = Annotated[
    str | None, typer.Option(metavar="ID", help="One of several: its prompt_id, or its number.")
]


def import_rubric(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="HealthBench-style JSON or JSONL, or CSV.")
    ],
    file: options.NewFile = Path("rubric.toml"),
    example: _Example = None,
) -> None:
    """Turn another tool's rubric into a rubric.toml."""
    from seatrial.judge.rubrics.formats import load_rubric
    from seatrial.task.rubric_file import rubric_text

    write_new(file, rubric_text(load_rubric(source, example)))
