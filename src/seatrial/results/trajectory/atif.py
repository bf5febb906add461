"""Turning one ATIF document into steps. What departs from the format is kept, with a warning."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seatrial.results import fields
from seatrial.results.trajectory.records import Media, Result, Step, ToolCall, Trajectory
from seatrial.results.usage import Usage

_MAX_DEPTH = 12
_METRICS = ("prompt_tokens", "cached_tokens", "completion_tokens", "cost_usd")
_KNOWN_VERSION = re.compile(r"ATIF-v1\.[0-8]")
_ROOT_KEYS = frozenset(
    """
    agent steps schema_version session_id trajectory_id notes final_metrics
    continued_trajectory_ref subagent_trajectories extra
    """.split()
)
_STEP_KEYS = frozenset(
    """
    step_id source message timestamp observation is_copied_context llm_call_count extra model_name
    reasoning_effort reasoning_content tool_calls metrics
    """.split()
)


@dataclass
class Document:
    """One ATIF object. Whatever it says about other files goes through the two functions."""

    data: dict[str, Any]
    name: str
    find_file: Callable[[str], Path | None]
    open_trajectory: Callable[[str, int], Trajectory | None]
    depth: int = 0
    """How many agents are above this one."""
    _oddities: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    _embedded: dict[str, dict[str, Any]] = field(default_factory=dict)
    _number: int = 0

    def read(self) -> Trajectory:
        if self.depth > _MAX_DEPTH:
            return Trajectory(file=self.name, error="Subagents this deep are not read.")
        for place, inner in enumerate(fields.items(self.data.get("subagent_trajectories"))):
            key = fields.text(fields.table(inner).get("trajectory_id"))
            self._embedded[key if key not in self._embedded else f"{key} {place}"] = inner
        steps = tuple(map(self._step, fields.items(self.data.get("steps"))))
        agent = fields.table(self.data.get("agent"))
        session, own_id = (fields.text(self.data.get(k)) for k in ("session_id", "trajectory_id"))
        return Trajectory(
            steps,
            agent=fields.text(agent.get("name")),
            model=fields.text(agent.get("model_name")),
            version=fields.text(self.data.get("schema_version")),
            file=self.name,
            subagents=tuple(map(self._take_embedded, list(self._embedded))),
            warnings=tuple(f"{self.name}: {warning}" for warning in self._warnings()),
            ids=(session, own_id),
            totals=_usage(self.data.get("final_metrics"), prefix="total_"),
        )

    def _warnings(self) -> Iterator[str]:
        version = fields.text(self.data.get("schema_version"))
        if version and not _KNOWN_VERSION.fullmatch(version):
            yield f"The version {version:.40} is unknown. It was read as ATIF 1.8."
        if unknown := sorted(self.data.keys() - _ROOT_KEYS):
            yield f"Unknown keys are not shown: {', '.join(unknown):.200}."
        if not self.data.get("steps"):
            yield "It has no steps."
        for oddity, numbers in self._oddities.items():
            more = f" and {len(numbers) - 1} more" if len(numbers) > 1 else ""
            yield f"Step {numbers[0]}{more}: {oddity}"

    def _note(self, oddity: str) -> None:
        if self._number not in self._oddities[oddity][-1:]:
            self._oddities[oddity].append(self._number)

    def _step(self, raw: object) -> Step:
        data = raw if isinstance(raw, dict) else {"message": fields.text(raw)}
        given, expected = fields.integer(data.get("step_id")), self._number + 1
        self._number = max(given or 0, expected)
        if given != expected:
            self._note("The step ID is missing, or does not follow the one before.")
        if unknown := sorted(data.keys() - _STEP_KEYS):
            self._note(f"Unknown keys are not shown: {', '.join(unknown):.200}.")
        message, media = self._content(data.get("message"))
        calls, results = self._calls_and_results(data)
        return Step(
            number=self._number,
            source=fields.text(data.get("source")) or "unknown",
            message=message,
            media=media,
            reasoning=fields.text(data.get("reasoning_content")),
            calls=calls,
            results=results,
            timestamp=fields.text(data.get("timestamp")),
            usage=_usage(data.get("metrics")),
            copied=data.get("is_copied_context") is True,
        )

    def _calls_and_results(
        self, step: dict[str, Any]
    ) -> tuple[tuple[ToolCall, ...], tuple[Result, ...]]:
        calls = [fields.table(call) for call in fields.items(step.get("tool_calls"))]
        places = {fields.text(call.get("tool_call_id")): n for n, call in enumerate(calls)}
        observation = step.get("observation")
        if isinstance(observation, dict):
            observation = observation.get("results", observation or None)
        by_call: dict[int | None, list[Result]] = defaultdict(list)
        for raw in fields.items(observation):
            data = raw if isinstance(raw, dict) else {"content": raw}
            call_id = fields.text(data.get("source_call_id"))
            if call_id and call_id not in places:
                self._note("A result names a tool call that is not in its step.")
            # Many agents give no ID. With one call, there is no doubt whose result it is.
            only_call = 0 if len(calls) == 1 else None
            by_call[places.get(call_id) if call_id else only_call].append(self._result(data))
        tied = (self._call(call, by_call[place]) for place, call in enumerate(calls))
        return tuple(tied), tuple(by_call[None])

    def _call(self, data: dict[str, Any], results: list[Result]) -> ToolCall:
        arguments = data.get("arguments")
        if not isinstance(arguments, dict):
            self._note("A tool call's arguments are not an object.")
            arguments = {} if arguments is None else {"arguments": arguments}
        name = fields.text(data.get("function_name")) or "unnamed"
        return ToolCall(name, arguments, tuple(results))

    def _result(self, data: dict[str, Any]) -> Result:
        references = map(fields.table, fields.items(data.get("subagent_trajectory_ref")))
        subagents = tuple(filter(None, map(self._subagent, references)))
        exit_code = fields.integer(fields.table(data.get("extra")).get("exit_code"))
        return Result(*self._content(data.get("content")), subagents, exit_code)

    def _subagent(self, reference: dict[str, Any]) -> Trajectory | None:
        key, path = (fields.text(reference.get(f"trajectory_{name}")) for name in ("id", "path"))
        if key and key in self._embedded:
            return self._take_embedded(key)
        found = self.open_trajectory(path, self.depth + 1) if path else None
        if found is None:
            self._note(f"The subagent {path or key!r:.200} is not in the trial, or is shown above.")
        return found

    def _take_embedded(self, key: str) -> Trajectory:
        data = fields.table(self._embedded.pop(key))
        name = f"{self.name} (subagent {key:.60})"
        return Document(data, name, self.find_file, self.open_trajectory, self.depth + 1).read()

    def _content(self, value: object) -> tuple[str, tuple[Media, ...]]:
        if value is None or isinstance(value, str):
            return value or "", ()
        texts, media = [], []
        for part in fields.items(value):
            kind = fields.table(part).get("type")
            if kind in ("image", "audio"):
                media.append(self._media(fields.table(part.get("source"))))
            elif kind == "text":
                texts.append(fields.text(part.get("text")))
            else:
                self._note("A message is neither text nor a list of parts. It is shown as JSON.")
                texts.append(fields.text(part))
        return "\n".join(texts), tuple(media)

    def _media(self, source: dict[str, Any]) -> Media:
        reference = fields.text(source.get("path"))
        file = self.find_file(reference)
        if file is None:
            self._note("An image or sound is not a file in the trial's folder. It is not loaded.")
        return Media(fields.text(source.get("media_type")), reference[:300], file)


def _usage(metrics: object, prefix: str = "") -> Usage:
    return Usage(*(fields.number(fields.table(metrics).get(prefix + key)) for key in _METRICS))
