"""``seatrial export-rubric``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic
from seatrial.cli.edits import write_new

TOPIC = Topic.JUDGE


def export_rubric(
    source: Annotated[Path, typer.Argument(metavar="PATH", help="A task, or a rubric's file.")],
    model: Annotated[str, options.model("The judge, by its name in LiteLLM.", "PROVIDER/MODEL")],
    file: options.NewFile,
) -> None:
    """Write a rubric as a judge file for rewardkit, so that Harbor can grade with it."""
    from seatrial.judge.rubrics import rewardkit
    from seatrial.judge.rubrics.formats import load_rubric

    rubric = load_rubric(source)
    write_new(file, rewardkit.judge_text(rubric, model))
    for caution in rewardkit.cautions(rubric):
        output.tell(f"note: {caution}")
