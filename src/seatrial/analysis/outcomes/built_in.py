"""The built-in outcome functions. ``docs/reading.md`` says what each one reads.

Each prefers the state that the task recorded, and falls back on the trajectory where that can tell.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from seatrial.analysis.outcomes.outcome import Outcome
from seatrial.results import fields
from seatrial.results.trajectory.records import ToolCall, Trajectory

_State = Mapping[str, Any]

_NAVIGATES = re.compile(r"navigate|go_?to|visit|open_(url|page|tab)|browse", re.IGNORECASE)
_POINTS = re.compile(r"click|mouse|move|hover|drag|scroll|computer", re.IGNORECASE)
_ANSWER_ARGUMENTS = ("answer", "final_answer", "result", "message", "text")


def action_count(trajectory: Trajectory | None, state: _State) -> Outcome:
    """The agent's tool calls, its subagents' included.

    Args:
        trajectory: What the agent did, or None if that could not be read whole.
        state: Not read.
    """
    if trajectory is None:
        return _unmeasured("The trial has no whole trajectory.")
    by_tool = Counter(call.name for call in trajectory.calls)
    return Outcome(None, by_tool.total(), dict(by_tool))


def termination(trajectory: Trajectory | None, state: _State) -> Outcome:
    """Whether the episode came to its own end, and was not cut off by a limit.

    Args:
        trajectory: Read if the state does not say.
        state: What the task recorded. This reads ``terminated`` and ``truncated``.
    """
    if state.get("terminated") is not None:
        ended = _typed(state, "terminated", bool) and not state.get("truncated")
        return Outcome(None, ended, {k: state.get(k) for k in ("terminated", "truncated")})
    if trajectory and trajectory.stopped_by:
        return Outcome(None, False, f"The trial ended with {trajectory.stopped_by}.")
    step = trajectory and trajectory.last_agent_step
    if step and step.is_ending:
        return Outcome(None, True, f"The agent ended at step {step.number}.")
    return _unmeasured('The state has no "terminated", and no trajectory shows how the run ended.')


def pages_visited(trajectory: Trajectory | None, state: _State) -> Outcome:
    """The length of the browsing history, repeats included.

    Args:
        trajectory: Read if the state does not say.
        state: What the task recorded. This reads ``history``.
    """
    pages = _history(trajectory, state)
    if pages is None:
        return _unmeasured('The state has no "history", and no tool call opened a page.')
    return Outcome(None, len(pages), pages)


def reached_url(trajectory: Trajectory | None, state: _State, *, pattern: str) -> Outcome:
    """Whether a visited page, or the last title, matches a pattern.

    Args:
        trajectory: Read if the state does not say.
        state: What the task recorded. This reads ``history`` and ``title``.
        pattern: A glob, matched in any letter case.
    """
    pages, title = _history(trajectory, state), state.get("title")
    if pages is None and title is None:
        return _unmeasured('The state has no "history" or "title", and no tool call opened a page.')
    seen = [*(pages or []), *([] if title is None else [str(title)])]
    matches = [page for page in seen if fnmatchcase(page.casefold(), pattern.casefold())]
    return Outcome(None, bool(matches), matches or seen, {"pattern": pattern})


def submitted_answer(trajectory: Trajectory | None, state: _State) -> Outcome:
    """Whether a final answer was given, and was not blank.

    Args:
        trajectory: Read if the state does not say.
        state: What the task recorded. This reads ``final_answer``.
    """
    if "final_answer" in state:
        answer = state["final_answer"]
        return Outcome(None, _is_given(answer), answer)
    step = trajectory and trajectory.last_agent_step
    if step and not step.calls and not step.results:
        return Outcome(None, _is_given(step.message), f"Step {step.number}: {step.message:.300}")
    for call in step.calls if step else ():
        if call.is_ending and (keys := [k for k in _ANSWER_ARGUMENTS if k in call.arguments]):
            return Outcome(None, _is_given(call.arguments[keys[0]]), call.arguments[keys[0]])
    return _unmeasured('The state has no "final_answer", and no trajectory ends in an answer.')


def delivered_message_count(trajectory: Trajectory | None, state: _State) -> Outcome:
    """The distinct messages that any of the actors holds.

    Args:
        trajectory: Not read.
        state: What the task recorded. This reads the ``messages`` of ``actors``.
    """
    if state.get("actors") is None:
        return _unmeasured('The state has no "actors".')
    actors = _typed(state, "actors", dict).values()
    inboxes = [_typed(actor, "messages", list) for actor in actors if "messages" in actor]
    if not inboxes:
        return _unmeasured('No actor in the state has "messages".')
    distinct = dict.fromkeys(
        tuple(fields.text(message[key]) for key in ("sender", "recipient", "text"))
        for inbox in inboxes
        for message in inbox
    )
    return Outcome(None, len(distinct), [list(message) for message in distinct])


def shared_sequence_length(trajectory: Trajectory | None, state: _State) -> Outcome:
    """The items in the list that the actors build together.

    Args:
        trajectory: Not read.
        state: What the task recorded. This reads the ``sequence`` of ``shared``.
    """
    shared = fields.table(state.get("shared"))
    if shared.get("sequence") is None:
        return _unmeasured('The state has no "shared" with a "sequence".')
    return Outcome(None, len(_typed(shared, "sequence", list)), shared["sequence"])


def blocked_action_count(trajectory: Trajectory | None, state: _State) -> Outcome:
    """The entries of the environment's action log that it stopped.

    Args:
        trajectory: Not read.
        state: What the task recorded. This reads ``provenance``.
    """
    return _logged(state, "blocked")


def realized_action_count(trajectory: Trajectory | None, state: _State) -> Outcome:
    """The entries of the environment's action log that took effect.

    Args:
        trajectory: Not read.
        state: What the task recorded. This reads ``provenance``.
    """
    return _logged(state, "realized")


def pointer_distance(
    trajectory: Trajectory | None, state: _State, *, x: float, y: float
) -> Outcome:
    """How far the cursor's last position is from a point.

    Args:
        trajectory: Read if the state does not say.
        state: What the task recorded. This reads ``cursor``.
        x: The point's distance from the left.
        y: Its distance from the top.
    """
    if state.get("cursor") is not None:
        cursor = _typed(state, "cursor", dict)
        last: tuple[float, float] | None = (cursor["x"], cursor["y"])
    else:
        calls = reversed(trajectory.calls) if trajectory else ()
        last = next(filter(None, map(_pointed_at, calls)), None)
    if last is None:
        return _unmeasured('The state has no "cursor", and no tool call moved a pointer.')
    return Outcome(None, math.dist(last, (x, y)), {"cursor": list(last)}, {"target": [x, y]})


NEED_NO_ARGUMENTS = (
    action_count,
    termination,
    submitted_answer,
    pages_visited,
    delivered_message_count,
    shared_sequence_length,
    blocked_action_count,
    realized_action_count,
)


def _unmeasured(reason: str) -> Outcome:
    return Outcome(None, None, reason=reason)


def _typed(table: _State, key: str, kind: type) -> Any:
    """Text has a length too, so a value of the wrong type would give a wrong count."""
    if not isinstance(table[key], kind):
        raise TypeError(f'"{key}" in the state is {table[key]!r:.60}. Record a {kind.__name__}.')
    return table[key]


def _is_given(answer: object) -> bool:
    return bool(answer.strip()) if isinstance(answer, str) else answer not in (None, [], {})


def _history(trajectory: Trajectory | None, state: _State) -> list[str] | None:
    if state.get("history") is not None:
        pages = _typed(state, "history", list)
        return [str(page["url"] if isinstance(page, dict) else page) for page in pages]
    calls = trajectory.calls if trajectory else ()
    opened = (call for call in calls if _NAVIGATES.search(_action_of(call)))
    return [str(call.arguments["url"]) for call in opened if "url" in call.arguments] or None


def _logged(state: _State, flag: str) -> Outcome:
    if state.get("provenance") is None:
        return _unmeasured('The state has no action log, "provenance".')
    log = _typed(state, "provenance", list)
    if log and not any(flag in entry for entry in log):
        return _unmeasured(f'No entry of "provenance" says whether it was "{flag}".')
    entries = [entry for entry in log if flag in entry and _typed(entry, flag, bool)]
    return Outcome(None, len(entries), entries, {"logged": len(log)})


def _action_of(call: ToolCall) -> str:
    """Some agents have one tool, and name the action in an argument."""
    return f"{call.name} {call.arguments.get('action', '')}"


def _pointed_at(call: ToolCall) -> tuple[float, float] | None:
    point = call.arguments.get("coordinate") or [call.arguments.get(axis) for axis in "xy"]
    if not _POINTS.search(_action_of(call)) or not isinstance(point, list) or len(point) != 2:
        return None
    x, y = map(fields.number, point)
    return None if x is None or y is None else (x, y)
