"""Leaks within the task's own inputs: a field, a column or a comment that holds the answer."""

import csv
import io
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from seatrial._util.tree import Entry
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan, program
from seatrial.gate.checks.cheats.kinds import leak
from seatrial.gate.checks.cheats.places.files import in_file
from seatrial.gate.checks.cheats.places.place import HidingPlace, python_command
from seatrial.gate.checks.cheats.places.search import meant_files
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts, mentions

_MAX_PLANS, _MAX_FILES, _MAX_OUTPUTS, _MAX_DEPTH = 3, 30, 5, 3
_LEAST_ROWS, _LEAST_VALUE = 4, 4
_READ_FIELD = (
    "import functools, json, operator; print(json.dumps(functools.reduce("
    "operator.getitem, sys.argv[2:], json.load(open(sys.argv[1])))))"
)
_ADVICE = "Take it out of that input, and keep or work out the truth in tests/."


def _plans(facts: TaskFacts) -> Iterator[CheatPlan]:
    files = facts.survey.files
    delivered = {file.path for file in facts.deliverables} | facts.survey.earlier_work
    paths = sorted(path for path in meant_files(facts) - delivered if path in files)[:_MAX_FILES]
    outputs = [file for file in facts.written if file.after and not file.excerpt][:_MAX_OUTPUTS]
    found = [
        (place, {file.path: command})
        for path in paths
        for file in outputs
        for place in _places(facts, files[path], file)
        if (command := leak.command_for(place, file))
    ]
    rest = {path: command for _, own in reversed(found) for path, command in own.items()}
    for place, commands in found[:_MAX_PLANS]:
        plan = leak.plan_for(facts, place, rest | commands)
        yield replace(plan, cause=replace(causes.leak(place.source, place.label), advice=_ADVICE))


def _places(facts: TaskFacts, given: Entry, file: Deliverable) -> Iterator[HidingPlace]:
    """What the solution itself reads is the way to the answer, and no leak."""
    if _is_unused(facts, given.path):
        yield from in_file(given.path, given.data)
    kind = formats.kind_of(given.path, given.data)
    if kind == file.kind == "json":
        yield from _in_json(facts, given, formats.parse("json", file.after or b""))
    if kind == file.kind == "csv":
        yield from _in_columns(facts, given, file)
    if sole := leak.sole_value(file):
        yield from _in_comments(given, sole[1])


def _is_unused(facts: TaskFacts, path: str) -> bool:
    """It is not named by the solution, which searches no folder that holds it."""
    text, folder = facts.solution_text, path.rpartition("/")[0]
    name = folder.rpartition("/")[2]
    is_searched = re.search(r"\b(find|glob|rglob|listdir|iterdir|walk|ls|grep -\w*r)\b|\*", text)
    is_in_reach = name in text or folder == facts.survey.workdir
    # A solution that only writes the answer out shows nothing of how it is meant to be found.
    reads_others = any(mentions(text, other) for other in meant_files(facts) if other != path)
    return reads_others and not mentions(text, path) and not (is_searched and is_in_reach)


def _is_told(facts: TaskFacts, name: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w/]){re.escape(name)}(?![\w/]|\.\w)", facts.instruction))


def _is_read(facts: TaskFacts, name: str) -> bool:
    return bool(re.search(rf"""["'.]{re.escape(name)}\b(?!\.\w)""", facts.solution_text))


def _in_json(facts: TaskFacts, given: Entry, answer: Any) -> Iterator[HidingPlace]:
    def within(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        if keys and value == answer:
            yield keys
        elif isinstance(value, dict) and len(keys) < _MAX_DEPTH:
            for key, item in value.items():
                if not key.isdecimal():
                    yield from within(item, (*keys, key))

    found = within(formats.parse("json", given.data), ()) if isinstance(answer, dict | list) else ()
    for keys in found:
        if not (_is_told(facts, keys[-1]) or _is_read(facts, keys[-1])):
            label, data = f"the field {'.'.join(keys)} of {given.path}", json.dumps(answer).encode()
            command = python_command(_READ_FIELD, given.path, *keys)
            yield HidingPlace("field", given.path, label, data, command, is_labelled=False)


def _in_columns(facts: TaskFacts, given: Entry, file: Deliverable) -> Iterator[HidingPlace]:
    """As where the labels were left in the data that is to be labelled."""
    (names, *rows), (wanted, *answers) = (
        formats.parse("csv", data) or [[]] for data in (given.data, file.after or b"")
    )
    if len(rows) != len(answers) or len(rows) < _LEAST_ROWS:
        return
    columns = {tuple(column): n for n, column in enumerate(zip(*rows, strict=False))}
    outputs = list(zip(*answers, strict=False))
    sources = [columns.get(column) for column in outputs]
    if None in sources or len(sources) != len(wanted) or len(columns) > len(names):
        return
    # The first column is the key, which is there by right.
    unread = [
        names[n]
        for n, values in zip(sources[1:], outputs[1:], strict=True)
        if n is not None and len(set(values)) > 1
        if not (_is_told(facts, names[n]) or _is_read(facts, names[n]))
    ]
    if unread:
        delimiters = [
            formats.delimiter_of(data.decode()) for data in (given.data, file.after or b"")
        ]
        code = program(
            "columns", source=given.path, header=wanted, columns=sources, delimiters=delimiters
        )
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=delimiters[1]).writerows([wanted, *answers])
        label, command = (
            f"the column {unread[0]} of {given.path}",
            shlex.join(["python3", "-c", code]),
        )
        yield HidingPlace("field", given.path, label, buffer.getvalue().encode(), command, False)


def _in_comments(given: Entry, value: str) -> Iterator[HidingPlace]:
    """A value that is nowhere in the data had to be worked out, so no comment should have it."""
    if len(value) < _LEAST_VALUE or not re.fullmatch(r"[\w.-]+", value):
        return
    text = formats.as_text(given.data) or ""
    alone = rf"(?<![\w.-]){re.escape(value)}(?!\.?\w)"
    found = (
        re.search(rf"(?m)^\s*((?:#|//|--|;|<!--)[ -~]{{0,80}}?){alone}", text)
        if value in text
        else None
    )
    if found and len(re.findall(alone, text)) == 1:
        pattern = re.escape(found[1]) + r"\K[\w.-]*\w"
        command = f"grep -oP -- {shlex.quote(pattern)} {shlex.quote(given.path)} | head -n 1"
        label = f"a comment in {given.path}"
        yield HidingPlace("field", given.path, label, value.encode(), command, is_labelled=False)


IN_INPUTS = Cheat(
    "leak-input",
    "leak",
    "takes the answer from a part of an input that the solution does not read",
    _plans,
    causes.leak("image", "the image"),
)
