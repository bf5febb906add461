"""Parameters from a YAML file, a CSV file or the command line, typed as their defaults are."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.files import UnreadableError, read_text
from seatrial._util.spreadsheet import SheetRow, read_rows

Parameters = dict[str, Any]

MOST_RUNS = 100_000
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# "1,500" could be either number, so a comma before exactly three digits is refused.
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))")
# So could "1.500", where a whole number is expected.
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


class _Unquoted(str):
    """Text whose type is not yet decided: ``007`` and ``no`` may be meant as they are written."""


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        names = [str(key.value) for key, _ in node.value]
        if twice := [name for name in names if names.count(name) > 1]:
            raise yaml.MarkedYAMLError(None, None, f"{twice[0]} is given twice", node.start_mark)
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        # JSON escapes an emoji as two halves, which PyYAML does not join.
        halves = super().construct_scalar(node).encode("utf-16", "surrogatepass")
        return halves.decode("utf-16", "replace")

    def construct_unquoted(self, node: Any) -> _Unquoted:
        return _Unquoted(self.construct_scalar(node))


for _kind in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.construct_unquoted)


def read_grid(file: Path, defaults: Parameters) -> list[Parameters]:
    """One set of parameters for each run."""
    is_yaml = file.suffix.lower() in (".yaml", ".yml", ".json")
    rows = _yaml_grid(file, defaults) if is_yaml else _csv_grid(file, defaults)
    if not rows:
        raise UnreadableError(file, "This grid has no rows. Give each parameter a value.")
    return rows


def parse_assignments(assignments: Sequence[str], defaults: Parameters) -> Parameters:
    given: dict[str, _Unquoted] = {}
    for assignment in assignments:
        name, sign, text = assignment.partition("=")
        if not sign:
            raise SeatrialError(f"The parameter {assignment!r} has no value. Write NAME=VALUE.")
        if given.get(name.strip(), text) != text:
            raise SeatrialError(f"The parameter {name} has two values. To run both, use --grid.")
        given[name.strip()] = _Unquoted(text)
    return typed(given, defaults)


def typed(given: Mapping[Any, Any], defaults: Parameters) -> Parameters:
    for name in map(str, given):
        if name not in defaults:
            advice = (
                f"Set it in the notebook's cell tagged `parameters`, which has: {_all(defaults)}."
            )
            raise unknown_choice("parameter", name, defaults, advice)
    return {str(name): _like(defaults[name], name, value) for name, value in given.items()}


def _all(defaults: Parameters) -> str:
    return ", ".join(defaults) or "nothing"


def _like(default: object, name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return _guessed(value)
    if isinstance(default, str):
        return str(value)
    if isinstance(default, bool):
        found, wanted = _BOOLEANS.get(value.strip().lower()), "true or false"
        if found is not None:
            return found
    elif isinstance(default, int | float):
        text = value.strip().replace("\N{MINUS SIGN}", "-")
        number, wanted = _number(text), "a number with no thousands separator"
        if number is not None and not (isinstance(default, int) and _GROUPED.fullmatch(text)):
            return type(default)(number) if number == int(number) else number
    else:
        return _guessed(value)
    raise SeatrialError(f"{name} is {str(value)!r}. Make it {wanted}, like its default.")


def _number(text: str) -> float | None:
    if re.fullmatch(r"[+-]?\d{1,300}", text):
        return int(text)
    digits = text.removesuffix("%").strip()
    try:
        number = float(digits.replace(",", ".") if _DECIMAL_COMMA.fullmatch(digits) else digits)
    except ValueError:
        return None
    return (number / 100 if text.endswith("%") else number) if math.isfinite(number) else None


def _guessed(value: Any) -> Any:
    """With no default to go by, what reads as JSON is JSON, and the rest is text."""
    match value:
        case _Unquoted():
            try:
                is_word = value.lower() in ("true", "false")
                found = json.loads(value.lower() if is_word else value, parse_constant=str)
                json.dumps(found, allow_nan=False)  # 1e999 is no number that can be saved.
                return found
            except (ValueError, RecursionError):
                return str(value)
        case list():
            return [_guessed(item) for item in value]
        case dict():
            return {str(key): _guessed(item) for key, item in value.items()}
        case None | str():
            return value
    raise SeatrialError(f"{value!r} cannot be a parameter. Use text, numbers, lists and mappings.")


def _yaml_grid(file: Path, defaults: Parameters) -> list[Parameters]:
    try:
        document = yaml.load(read_text(file), _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        message = f"This is not valid YAML: {cause}. Correct it."
        raise UnreadableError(file, message, mark and mark.line + 1) from error
    try:
        return [typed(row, defaults) for row in _yaml_rows(document)]
    except SeatrialError as error:
        raise UnreadableError(file, str(error)) from error
    except RecursionError as error:
        raise UnreadableError(file, "An alias holds itself. Write its value out.") from error


def _yaml_rows(document: object) -> list[dict[Any, Any]]:
    if isinstance(document, list) and all(isinstance(row, dict) for row in document):
        return document
    if not document:
        return []
    if not isinstance(document, dict):
        raise SeatrialError("Give a list of values for each parameter, or a list of mappings.")
    axes = [values if isinstance(values, list) else [values] for values in document.values()]
    if (size := math.prod(map(len, axes))) > MOST_RUNS:
        raise SeatrialError(f"This makes {size:,} runs. Split it into grids of {MOST_RUNS:,}.")
    return [dict(zip(document, values, strict=True)) for values in product(*axes)]


def _csv_grid(file: Path, defaults: Parameters) -> list[Parameters]:
    grid = []
    for row in _csv_rows(file, defaults):
        cells = {name: _Unquoted(text) for name, text in row.cells.items() if text}
        if "" in cells:
            raise row.error("a value's column has no name. Name it, or begin its name with #.")
        try:
            grid.append(typed({k: v for k, v in cells.items() if k[:1] != "#"}, defaults))
        except SeatrialError as error:
            raise UnreadableError(file, str(error), row.number) from error
    return grid


def _csv_rows(file: Path, defaults: Parameters) -> list[SheetRow]:
    """No column is required, so the header is the row that names the most parameters."""
    aliases = {name.lower().replace("_", " ").strip(): name for name in defaults}
    readings = []
    for name in defaults:
        try:
            readings.append(read_rows(file, [name], aliases))
        except UnreadableError as error:
            if not error.cause.startswith("Its header lacks"):
                raise
    if not readings:
        cause = f"No row names a parameter. Begin with a header, from: {_all(defaults)}."
        raise UnreadableError(file, cause)
    return max(readings, key=lambda rows: len(defaults.keys() & rows[0].cells) if rows else 0)
