"""Reading a rubric from a task, from TOML, or from HealthBench-style JSON or CSV."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.files import UnreadableError, read_text, short_path
from seatrial._util.spreadsheet import read_rows
from seatrial.results import fields
from seatrial.task import seatrial_toml
from seatrial.task.rubric import Criterion, Rubric
from seatrial.task.rubric_file import read_rubric, require_rubric
from seatrial.task.seatrial_toml.file import describe_invalid

_ALIASES = {
    **dict.fromkeys(("criteria", "text", "description"), "criterion"),
    **dict.fromkeys(("weight", "point"), "points"),
}
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)([.,]0{1,2})?")
_WORDS_IN_AN_ID = 5

Entry = tuple[str, Mapping[str, Any]]
"""Where a criterion is in its file, and its fields."""


def load_rubric(path: Path, example: str | None = None) -> Rubric:
    """``example`` picks one of a JSON file's several, by its ``prompt_id`` or its number."""
    if path.is_dir() or path.name == seatrial_toml.FILE:
        return require_rubric(path if path.is_dir() else path.parent)
    if path.suffix.lower() == ".toml":
        return read_rubric(path)
    if path.suffix.lower() in (".json", ".jsonl"):
        return _rubric_of(path, _json_entries(path, example))
    rows = read_rows(path, ("criterion", "points"), _ALIASES)
    entries = [(f"row {row.number}", row.cells) for row in rows if not row.is_total("criterion")]
    return _rubric_of(path, entries)


def _json_entries(path: Path, example: str | None) -> list[Entry]:
    values = [fields.table(item) for value in _json_values(path) for item in fields.items(value)]
    if any("rubrics" in value for value in values):
        values = list(
            map(fields.table, fields.items(_chosen(path, values, example).get("rubrics")))
        )
    return [
        (f"criterion {number}", {_ALIASES.get(k.lower(), k.lower()): v for k, v in value.items()})
        for number, value in enumerate(values, 1)
    ]


def _json_values(path: Path) -> list[Any]:
    """One value, or one on each line."""
    text, decoder, values, place = read_text(path), json.JSONDecoder(), [], 0
    try:
        while start := re.compile(r"\S").search(text, place):
            value, place = decoder.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(path, f"This is not valid JSON ({error}). Correct it.") from error
    return values


def _chosen(path: Path, examples: Sequence[dict[str, Any]], name: str | None) -> dict[str, Any]:
    hint = f"Choose one with `import-rubric --example`: a prompt_id, or 1 to {len(examples)}."
    if name is None and len(examples) > 1:
        raise SeatrialError(f"{short_path(path)} holds {len(examples)} rubrics. {hint}")
    named = {str(number): example for number, example in enumerate(examples, 1)}
    named |= {str(example["prompt_id"]): example for example in examples if "prompt_id" in example}
    if name and name not in named:
        raise unknown_choice("example", name, named, hint)
    return named[name] if name else examples[0]


def _rubric_of(path: Path, entries: Sequence[Entry]) -> Rubric:
    criteria: list[Criterion] = []
    for where, entry in entries:
        try:
            criteria.append(_criterion(entry, [criterion.id for criterion in criteria]))
        except ValidationError as error:
            raise UnreadableError(path, f"In {where}, {describe_invalid(error)}") from error
    try:
        return Rubric(criterion=criteria)
    except ValidationError as error:
        raise UnreadableError(path, describe_invalid(error)) from error


def _criterion(entry: Mapping[str, Any], taken: Sequence[str]) -> Criterion:
    text, points = fields.text(entry.get("criterion")), entry.get("points")
    if whole := _WHOLE_NUMBER.fullmatch(str(points).replace("\u2212", "-").lstrip("'")):
        points = int(whole[1])
    given = fields.text(entry.get("id"))
    name = re.sub(r"[^\w.-]+", "-", given).strip(".-") or _free_id(text, taken)
    return Criterion.model_validate({"id": name, "text": text, "points": points})


def _free_id(text: str, taken: Sequence[str]) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())
    stem = "-".join(words[:_WORDS_IN_AN_ID])[:60] or "criterion"
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)
