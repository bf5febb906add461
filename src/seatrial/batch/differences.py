"""What differs between two runs of a notebook, apart from times and IDs."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from seatrial._util.plain_text import plain
from seatrial.batch.execute import first_error
from seatrial.batch.notebooks import Notebook, tags_of
from seatrial.batch.records import MEDIA_TYPE

SKIP_TAG = "no-verify"

_FOLDERS = r"(?<![\w./\\~-])[\w./\\~-]*[/\\]"
_AMOUNT = r"\d+(?:\.\d+)?(?:e-\d+)?"
_UNIT = r"(?:[nµμum]?s|secs?|seconds?|min|minutes?|h|hours?)"
_VARYING = re.compile(
    "|".join(
        [
            rf"{_FOLDERS}(?:tmp|seatrial-)\w{{8}}(?![\w-])",  # A temporary folder.
            rf"(?:{_FOLDERS})?\d{{4}}-\d\d-\d\d__\d\d-\d\d-\d\d(?:[-_]+\w+)?",  # A job.
            r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?",
            r"\b(?:\w{3} \w{3} [ \d]\d )?\d\d?:\d\d:\d\d(?:\.\d+)?",
            r"\bdatetime\.\w+\([^)]*\)",
            r"(?<![\d.])1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b",  # Since 1970.
            rf"(?:\b{_AMOUNT} ?{_UNIT}\b ?)+",
            rf"\b(?i:seconds|elapsed|duration|took)['\"]?[:= ]+{_AMOUNT}(?: ?{_UNIT}\b)?",
            r"\b(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b",
            r"\b0x[0-9a-fA-F]{6,}\b",
            r"(?<![\w.])(?=\d*[a-f])[0-9a-f]{12,}\b",  # A hash, or a container's ID.
            r"(?<=__)[A-Za-z0-9]{7}\b",  # The end of a trial's name.
        ]
    )
)
_VARYING_NAME = re.compile(
    r"(?i)(?:^|[._])(?:id|pid|uuid|time|timestamp|seconds|duration|elapsed)$"
)
_NUMBER = re.compile(r"(-?\d+\.\d+(?:e[+-]?\d+)?)")
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class NotebookChange:
    what: str
    """A result's name, or the cell whose output it is."""
    recorded: Any
    now: Any
    """None too if it is no longer there."""


def findings_in(notebook: Notebook) -> dict[str, Any]:
    """Each recorded result, and the text of each cell's other outputs, by a name for it."""
    found: dict[str, Any] = {}
    cells = (cell for cell in notebook["cells"] if "papermill-error-cell-tag" not in tags_of(cell))
    for number, cell in enumerate(cells, 1):
        if SKIP_TAG in tags_of(cell):
            continue
        outputs = cell.get("outputs", ())
        for output in outputs:
            for name, value in output.get("data", {}).get(MEDIA_TYPE, {}).items():
                if not _VARYING_NAME.search(name):
                    found[f"{name}, in cell {number}" if name in found else name] = value
        if text := "".join(map(_text_of, outputs)).strip():
            found[f"output of cell {number}"] = text
    return found


def changes_between(saved: Notebook, fresh: Notebook) -> tuple[int, list[NotebookChange]]:
    """How many things were compared, and those that differ. A new result is no change."""
    before, after = findings_in(saved), findings_in(fresh)
    errors = [
        error and error.partition(" raised ")[2] for error in map(first_error, (saved, fresh))
    ]
    changes = [] if _same(*errors) else [NotebookChange("error", *errors)]
    for name, value in before.items():
        if name not in after:
            if not changes or changes[0].what != "error":  # After an error, all the rest is lost.
                changes.append(NotebookChange(name, _quoted(value), None))
        elif not _same(value, after[name]):
            changes.append(NotebookChange(name, *_first_difference(value, after[name])))
    return len(before) + any(errors), changes


def _text_of(output: Mapping[str, Any]) -> str:
    """Standard error is left out: it holds warnings and progress bars."""
    if output["output_type"] == "stream":
        return plain(output["text"]) if output["name"] == "stdout" else ""
    data = output.get("data", {})
    text = data.get("text/markdown", data.get("text/plain"))
    return "" if text is None or MEDIA_TYPE in data else f"{plain(text)}\n"


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(old, str) and isinstance(new, str):
        return _same_text(old, new)
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12)  # Sums depend on their order.
    return bool(old == new)


def _same_text(old: str, new: str) -> bool:
    def pieces(text: str) -> list[Any]:
        masked = " ".join(_VARYING.sub(" … ", text).split())
        return [float(p) if odd % 2 else p for odd, p in enumerate(_NUMBER.split(masked))]

    ours, theirs = pieces(old), pieces(new)
    return len(ours) == len(theirs) and all(
        a == b if isinstance(a, str) else _same(a, b) for a, b in zip(ours, theirs, strict=True)
    )


def _first_difference(old: Any, new: Any) -> tuple[Any, Any]:
    if isinstance(old, str) and isinstance(new, str):
        lines = zip_longest(old.splitlines(), new.splitlines(), fillvalue="")
        old, new = next((pair for pair in lines if not _same_text(*pair)), (old, new))
    return _quoted(old), _quoted(new)


def _quoted(value: Any) -> Any:
    is_long = isinstance(value, str) and len(value) > _LONGEST_QUOTE
    return f"{value[:_LONGEST_QUOTE]}…" if is_long else value
