"""Results go to standard output; progress and complaints go to standard error."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeVar, cast

import typer

from seatrial._util.errors import SeatrialError, describe_os_error

if TYPE_CHECKING:
    from rich.text import Text

    from seatrial.views.tables import Tabular

Result = TypeVar("Result")

PASSED, FOUND_A_DEFECT, COULD_NOT_TELL, INTERRUPTED = 0, 1, 2, 130


def status_of(verdicts: Collection[str]) -> int:
    if "fail" in verdicts:
        return FOUND_A_DEFECT
    return COULD_NOT_TELL if "inconclusive" in verdicts else PASSED


def exit_with(status: int) -> NoReturn:
    """End a command that ran trials."""
    if status == INTERRUPTED:
        tell("Interrupted. The finished trials are kept, and nothing is left running.")
    raise typer.Exit(status)


def tell(message: str) -> None:
    from seatrial._util.plain_text import inert, plain

    print(inert(plain(message)), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    tell(f"error: {message}")


def print_lines(lines: "Iterable[Text | str]") -> None:
    from rich.console import Console
    from rich.text import Text

    from seatrial._util.plain_text import inert

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.on_broken_pipe = _discard_the_rest  # type: ignore[method-assign]
    for line in lines:
        text = str(line)
        console.print(line if inert(text) == text else Text(inert(text)))


def print_json(data: object) -> None:
    from seatrial._util.plain_text import inert_json

    # In pieces, since a large report is many megabytes. No string is split between two.
    try:
        sys.stdout.writelines(map(inert_json, json.JSONEncoder(indent=2).iterencode(data)))
        print(flush=True)
    except BrokenPipeError:
        _discard_the_rest()


def _discard_the_rest() -> None:
    """The reader has left, as `head` does. The exit status must still be the verdict's."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_result(
    result: Result,
    as_data: Callable[[Result], object] | None,
    as_lines: "Callable[[Result], Iterable[Text]]",
    csv: Path | None = None,
) -> None:
    if csv:
        from seatrial.views.tables import write_csv

        write_csv(cast("Tabular", result), csv)
    if as_data:
        print_json(as_data(result))
    else:
        print_lines(as_lines(result))


@contextmanager
def json_on_error(wanted: bool, **empty_fields: object) -> Iterator[None]:
    """A script that asked for JSON gets JSON, even when nothing could run."""
    try:
        yield
    except (SeatrialError, OSError) as error:
        if wanted:
            cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
            print_json({**empty_fields, "error": cause})
        raise


def command_line(*words: str) -> str:
    """A Seatrial command that works as typed, even when its environment is not activated."""
    from seatrial._util.files import short_path

    program = Path(sys.argv[0])
    if program.stem != "seatrial":
        return shlex.join([sys.executable, "-m", "seatrial", *words])
    on_path = shutil.which("seatrial")
    is_on_path = on_path and Path(on_path).resolve() == program.resolve()
    return shlex.join(["seatrial" if is_on_path else short_path(program), *words])
