"""What an agent saw, said and did, whichever version of ATIF recorded it."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from seatrial.results.trajectory.unpacking import parsed
from seatrial.results.usage import Usage

# The arguments in which agents' tools take shell text. A script comes before what starts it.
_COMMAND_ARGUMENTS = ("script", "keystrokes", "command", "cmd")
# The one argument under which an agent may record all of a call's.
_WRAPPERS = frozenset(("arguments", "args", "input", "raw_arguments", "value"))
# An editing tool's `command` is a verb, such as "create", and not shell text.
_PATH_ARGUMENTS = ("file_path", "path", "filename", "target_file")
# How agents say that they are done: by a tool for that, or by printing an agreed word.
_ENDING_TOOL = re.compile(
    r"(mark_)?task_?complete|finish|done|stop|terminate|answer|submit(_answer)?|final_answer"
    r"|attempt_completion",
    re.IGNORECASE,
)
_LOOKING_TOOL = re.compile(
    r"(?<![a-z])(read|view|list|glob|grep|search|screenshot|think|wait|todo)(?!.*replace)",
    re.IGNORECASE,
)
_ENDING_COMMAND = re.compile(r"\s*echo \w+_FINAL_OUTPUT\s*")


@dataclass(frozen=True)
class Media:
    """An image or a sound."""

    media_type: str
    reference: str
    """As the trajectory gives it."""
    file: Path | None
    """None unless it is a file in the trial's folder."""


@dataclass(frozen=True)
class Result:
    """What came back from the environment."""

    text: str
    media: tuple[Media, ...] = ()
    subagents: tuple["Trajectory", ...] = ()
    exit_code: int | None = None


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]
    results: tuple[Result, ...] = ()

    @property
    def file(self) -> str | None:
        """The file that it names, if this is a tool for files."""
        values = (self.arguments.get(key) for key in _PATH_ARGUMENTS)
        return next((value for value in values if isinstance(value, str)), None)

    @property
    def command(self) -> str | None:
        """The shell text that it ran, if this is a tool for commands."""
        value = next((self.arguments[k] for k in _COMMAND_ARGUMENTS if k in self.arguments), None)
        if isinstance(value, list):
            return shlex.join(map(str, value))
        is_verb = self.file is not None and str(value).isidentifier()
        return value if isinstance(value, str) and not is_verb else None

    @property
    def other_arguments(self) -> dict[str, Any]:
        """All but the one that is its `command`."""
        taken = next((key for key in _COMMAND_ARGUMENTS if key in self.arguments), None)
        return {k: v for k, v in self.arguments.items() if k != taken or not self.command}

    @property
    def decoded(self) -> "ToolCall":
        """The same call, where its arguments or its command were recorded as JSON in a string."""
        given = dict(self.arguments)
        if len(given) == 1 and given.keys() <= _WRAPPERS:
            inner = parsed(*given.values())
            given = inner if isinstance(inner, dict) else given
        for key in given.keys() & _COMMAND_ARGUMENTS:
            if isinstance(words := parsed(given[key]), list) and words:
                is_a_script = len(words) == 3 and str(words[1]) in ("-c", "-lc")
                given[key] = words[2] if is_a_script and str(words[0]).endswith("sh") else words
        return replace(self, arguments=given)

    @property
    def only_looks(self) -> bool:
        """Whether the tool is one that changes nothing."""
        is_for_looking = _LOOKING_TOOL.search(self.name) or self.arguments.get("command") == "view"
        return self.command is None and bool(is_for_looking)

    @property
    def is_ending(self) -> bool:
        """Whether the agent says with it that it has finished."""
        says_so = _ENDING_TOOL.fullmatch(self.name) or _ENDING_COMMAND.fullmatch(self.command or "")
        return bool(says_so)


@dataclass(frozen=True)
class Step:
    number: int
    """Its ``step_id``, unless that is missing or does not rise; then one more than the last."""
    source: str
    message: str
    media: tuple[Media, ...] = ()
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    results: tuple[Result, ...] = ()
    """Those that name none of the calls."""
    timestamp: str = ""
    usage: Usage = field(default_factory=Usage)
    copied: bool = False
    """Whether it repeats an earlier step, as context for a continuation."""
    starts: str = ""
    """The file that begins here, when a run is kept in several."""

    @property
    def tokens(self) -> float | None:
        return self.usage.tokens

    @property
    def cost_usd(self) -> float | None:
        return self.usage.cost_usd

    @property
    def all_results(self) -> tuple[Result, ...]:
        return (*(result for call in self.calls for result in call.results), *self.results)

    @property
    def is_ending(self) -> bool:
        """Whether an agent that took no later step had come to its own end."""
        if not self.calls:
            return not self.results
        last = self.calls[-1]
        has_exited = any(result.exit_code is not None for result in last.results)
        return last.is_ending or ("script" in last.arguments and has_exited)


@dataclass(frozen=True, repr=False)
class Trajectory:
    """A run's steps, with its continuations joined on."""

    steps: tuple[Step, ...] = ()
    agent: str = ""
    model: str = ""
    version: str = ""
    file: str = ""
    """Relative to the trial's folder. Empty if no trajectory was found."""
    subagents: tuple["Trajectory", ...] = ()
    """Those that no step refers to. The others are in their step's results."""
    warnings: tuple[str, ...] = ()
    error: str | None = None
    """Why some or all of the run could not be read."""
    stopped_by: str | None = None
    """The kind of the trial's error, if that cut the agent off."""
    ids: tuple[str, str] = ("", "")
    """Its session's, and its own."""
    totals: Usage = field(default_factory=Usage)
    """As its ``final_metrics`` state them, which may or may not hold its subagents'."""

    def walk(self) -> Iterator[tuple[int | None, Step]]:
        """Each step that happened, subagents' included, and the top-level step that it is under."""
        for step in self.steps:
            if not step.copied:
                yield step.number, step
                for subagent in (s for result in step.all_results for s in result.subagents):
                    yield from ((step.number, inner) for _, inner in subagent.walk())
        for subagent in self.subagents:
            yield from ((None, inner) for _, inner in subagent.walk())

    @property
    def is_whole(self) -> bool:
        """Whether it has steps, and neither it nor a subagent's is damaged."""
        results = (result for step in self.steps for result in step.all_results)
        below = (*self.subagents, *(one for result in results for one in result.subagents))
        is_damaged = self.error or any(not one.is_whole for one in below if one.error or one.steps)
        return bool(self.steps) and not is_damaged

    @property
    def opening(self) -> tuple[Step, ...]:
        """What the agent was told before it first acted."""
        return tuple(takewhile(lambda step: step.source != "agent", self.steps))

    @property
    def last_agent_step(self) -> Step | None:
        return next((step for step in reversed(self.steps) if step.source == "agent"), None)

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """Every tool call, subagents' included."""
        return tuple(call for _, step in self.walk() for call in step.calls)

    def __repr__(self) -> str:
        return f"Trajectory({self.file!r}, agent={self.agent!r}, {len(self.steps)} steps)"
