"""A file of labels, which are only ever added: one JSON object to a line, each with its version."""

import json
import os
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from seatrial._util.errors import SeatrialError, advice_on, describe_os_error
from seatrial._util.files import append_lines, read_text, require_version, short_path
from seatrial.cache.kept_work import keep_work
from seatrial.results.logs import is_file_within

T = TypeVar("T")

_DAMAGE = (ValueError, LookupError, TypeError, RecursionError, SeatrialError)


def append_label_lines(file: Path, version: int, labels: Iterable[dict[str, Any]]) -> None:
    if os.path.lexists(file) and not is_file_within(file, file.parent):
        raise SeatrialError(f"{short_path(file)} is not a file inside its folder. Remove it.")
    try:
        append_lines(file, [json.dumps({"version": version, **label}) for label in labels])
    except OSError as error:
        advice = advice_on(error, "Copy its folder to a place that you can write.")
        cause = describe_os_error(error)
        raise SeatrialError(f"{cause} The label was not saved. {advice}") from error
    keep_work(file.parent)


def read_label_lines(
    file: Path, version: int, parse: Callable[[dict[str, Any]], T]
) -> tuple[list[T], list[str]]:
    """The labels, and what could not be read. A bad line costs no other."""
    labels, problems = [], []
    for number, line in enumerate(read_text(file).split("\n"), 1):
        try:
            if not line.strip():
                continue
            data = json.loads(line)
            if refusal := _refusal(file, data["version"], version):
                problems.append(refusal)
            else:
                labels.append(parse(data))
        except _DAMAGE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            cause = cause.partition("\n")[0]
            problems.append(f"{short_path(file)}:{number} is not a label ({cause}). Correct it.")
    return labels, list(dict.fromkeys(problems))


def second_of(at: str) -> int:
    """For telling which label is later. A time with no zone is in UTC, and a bad one is early."""
    try:
        time = datetime.fromisoformat(at)
    except ValueError:
        return 0
    return int(time.replace(tzinfo=time.tzinfo or UTC).timestamp())


def _refusal(file: Path, found: object, newest: int) -> str:
    try:
        require_version(file, found, newest)
    except SeatrialError as error:
        return str(error)
    return ""
