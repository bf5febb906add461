"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_PATHS = Argument(
    metavar="PATH...", help="A task, or a folder with tasks anywhere below it.", readable=False
)
Paths = Annotated[list[Path], _PATHS]
OptionalPaths = Annotated[list[Path] | None, _PATHS]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Engine = Annotated[
    str | None, Option(metavar="NAME", help="auto (the default), docker, local or inplace.")
]
AtOnce = Annotated[
    int | None, Option("--at-once", "-n", help="Trials to run at once. Default: one for each core.")
]
Network = Annotated[
    str | None, Option(metavar="none", help="Cut off every phase, whatever the task asks for.")
]
AllowEnv = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Let tasks have this host variable. May be repeated."),
]
Yes = Annotated[
    bool,
    Option(
        "--yes",
        "-y",
        help="Let tasks have any host variable they ask for, but for credentials.",
    ),
]
JobsDir = Annotated[
    Path | None, Option("--jobs-dir", "-o", metavar="DIR", help="Where to put the job's folder.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
Only = Annotated[list[str] | None, Option(metavar="NAME,...", help="Run only these checks.")]
Task = Annotated[Path, Argument(metavar="TASK", help="The task's folder.")]
Reason = Annotated[str, Option(metavar="WHY", help="Why, for whoever reads seatrial.toml.")]
Jobs = Annotated[
    list[Path], Argument(metavar="JOB...", help="A job's folder, or a folder that holds jobs.")
]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Also write the result as a table.")]
NewFile = Annotated[Path, Option("--output", "-o", metavar="FILE", help="A new file.")]
PassAt = Annotated[
    float | None,
    Option(
        metavar="REWARD",
        help="The lowest reward that is a pass. Default: the task's full marks when the trial "
        "ran, or 1 if Harbor ran it.",
    ),
]
OutcomeTasks = Annotated[
    list[Path] | None,
    Option("--task", metavar="PATH", help="Run the outcome functions that these tasks declare."),
]
Outcomes = Annotated[
    list[str] | None,
    Option("--outcome", metavar="ID[=MODULE:NAME]", help="Measure this. May be repeated."),
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="The model's OpenAI-compatible endpoint.")
]
MaxTokens = Annotated[
    int | None,
    Option(metavar="N", help="The most tokens for one grading run, or one model's trial."),
]


def model(help_text: str, metavar: str = "NAME") -> Any:
    return Option("--model", "-m", metavar=metavar, help=help_text)
