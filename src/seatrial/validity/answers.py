"""A task's answer, where it has one that can be compared with other tasks'."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.lint.alignment.stated import is_agents_work
from seatrial.lint.facts.observations import HOLE
from seatrial.lint.facts.stage import Stage

SHORT_WORDS = 12
_SHOWN = 60
_FEW_ASSERTIONS = 4
_WRITES_NOTHING = ("set", "mkdir", "cd", "exit")


@dataclass(frozen=True)
class TaskAnswer:
    key: str
    """Equal for two answers that say the same."""
    text: str

    @property
    def is_short(self) -> bool:
        return self.key == self.text.lower()


def lone_value(path: str, data: bytes | None) -> str | None:
    """The few words or the number that a file holds, if that is all that it holds."""
    kind, text = formats.kind_of(path, data), formats.as_text(data)
    if text is not None and kind == "json":
        values = list(_leaves(formats.parse(kind, text.encode())))
        text = values[0] if len(values) == 1 else None
    elif kind != "text":
        return None
    return " ".join(text.split()) if text and 0 < len(text.split()) <= SHORT_WORDS else None


def delivered_answer(facts: TaskFacts) -> TaskAnswer | None:
    """What the solution really wrote."""
    files = {file.path: file.after for file in facts.written if file.after}
    return _of_files(files) if files else None


def written_answer(stage: Stage) -> TaskAnswer | None:
    """With no trial: a solution that only writes a literal, or tests that demand just one."""
    commands = [c for c in stage.solution.commands if c.program not in _WRITES_NOTHING]
    if len(commands) == 1 and len(commands[0].writes) == 1:
        [command], [path] = commands, commands[0].writes
        words = [word for word in command.words[1:] if word not in ("-n", "-e")]
        text = " ".join(words) if command.program == "echo" else stage.solution.heredocs.get(path)
        if text and HOLE not in text:
            return _of_files({path: text.encode(errors="replace")})
    seen = stage.seen
    demands = seen.of("answer", "text", "comparison", "tolerance", "bound", firm=False)
    is_simple = stage.tests.is_whole and len(seen.assertions) <= _FEW_ASSERTIONS
    if len(demands) != 1 or not is_simple or seen.runs_a_program:
        return None
    [fact] = demands
    expected = stage.tests.files.get(fact.value) if fact.how == "whole" else None
    if expected and fact.origin:
        return _of_files({fact.origin.name: stage.sources.head(expected)})
    is_literal = fact.kind == "answer" and HOLE not in fact.value
    if is_literal and is_agents_work(stage, fact.origin):
        return _of_files({"answer.txt": fact.value.encode(errors="replace")})
    return None


def _of_files(files: dict[str, bytes]) -> TaskAnswer:
    if len(files) == 1 and (value := lone_value(*next(iter(files.items())))):
        return TaskAnswer(value.lower(), value)
    meanings = sorted(ascii(formats.meaning(path, data)) for path, data in files.items())
    digest = hashlib.sha256(ascii(meanings).encode()).hexdigest()
    return TaskAnswer(digest, f"the same {', '.join(files):.{_SHOWN}}")


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield str(value).lower() if isinstance(value, bool) else str(value)
