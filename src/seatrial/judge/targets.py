"""The text of a trial that a rubric grades: an artifact, the final message or the trajectory."""

import glob
import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError, read_text
from seatrial._util.tree import is_within, join
from seatrial.analysis.outcomes.built_in import submitted_answer
from seatrial.results import Trial, TrialError, fields
from seatrial.results.logs import is_file_within, phase_folders
from seatrial.results.trajectory.records import Step, Trajectory
from seatrial.task.rubric import FINAL_MESSAGE, TRAJECTORY

_MANIFEST = "manifest.json"
# A verifier often fails for the very reason that nothing was delivered.
_OF_THE_VERIFIER = ("Verifier", "RewardFile")
_OF_THE_AGENT = ("Agent", "ContextWindow", "OutputLength")


class NotDeliveredError(SeatrialError):
    """The agent had its chance, and left nothing to grade."""


def text_of(trial: Trial, target: str) -> str:
    """Any other error than `NotDeliveredError` means that what the agent did is unknown."""
    if target not in (FINAL_MESSAGE, TRAJECTORY):
        return _artifact(trial, target)
    trajectory = trial.trajectory
    if not trajectory.is_whole:
        raise SeatrialError(trajectory.error or "The trial has no whole trajectory.")
    if target == TRAJECTORY:
        return "\n".join(line for _, step in trajectory.walk() for line in _step_lines(step))
    if (message := _final_message(trajectory)) is None:
        raise _missing(trial, "The run did not end in a message")
    return message


def _missing(trial: Trial, what: str) -> SeatrialError:
    return _cut_short(trial, what) or NotDeliveredError(f"{what}, so it earns nothing.")


def _cut_short(trial: Trial, what: str) -> SeatrialError | None:
    error = trial.error
    if error and trial.reward is None and not _leaves_a_fair_try(error):
        return SeatrialError(f"{what}, but {error.kind} cut the trial short. Run it again.")
    return None


def _leaves_a_fair_try(error: TrialError) -> bool:
    is_the_agents = not error.voids_reward and any(word in error.kind for word in _OF_THE_AGENT)
    return is_the_agents or error.kind.startswith(_OF_THE_VERIFIER)


def _artifact(trial: Trial, target: str) -> str:
    saved = trial.state["artifacts"]
    manifests = [_rows(folder) for folder in phase_folders(trial.path, "artifacts")]
    rows = [row for manifest in manifests for row in manifest]
    places = [place for row in rows for place in _places(row, target)]
    if file := next(filter(None, map(saved.get, (target, *places))), None):
        return _readable(file)
    what = f"The agent did not deliver {target}"
    if _was_removed(trial, target, rows):
        raise _cut_short(trial, what) or SeatrialError(
            f"The trial's folder does not show whether it wrote {target}. Restore its artifacts."
        )
    if rows and not places and not trial.steps_not_run:
        raise SeatrialError(
            f"{target} was not collected from the trial. List it among task.toml's artifacts."
        )
    raise _missing(trial, what)


def _readable(file: Path) -> str:
    """A stray byte must not take an answer out of the mean."""
    try:
        return read_text(file)
    except UnreadableError as error:
        if error.line is None or b"\0" in (data := file.read_bytes()):
            raise
        return data.decode(errors="replace")


def _was_removed(trial: Trial, target: str, rows: list[dict[str, Any]]) -> bool:
    """With no manifest, only another trial's copy shows that the target was collected."""
    if not rows:
        return not any(trial.path.parent.glob(f"*/artifacts{glob.escape(target)}"))
    return any(
        (row.get("source"), row.get("type"), row.get("status")) == (target, "file", "ok")
        for row in rows
    )


def _rows(folder: Path) -> list[dict[str, Any]]:
    if is_file_within(file := folder / _MANIFEST, folder):
        with suppress(ValueError, RecursionError):
            return [fields.table(row) for row in fields.items(json.loads(read_text(file)))]
    return []


def _places(row: dict[str, Any], target: str) -> Iterator[str]:
    """Where one entry of a manifest would have saved the target, had it been there."""
    source = join("/", fields.text(row.get("source")))
    saved = join("/", fields.text(row.get("destination")).removeprefix("artifacts/") or source)
    for top in (source, saved) if row.get("source") and row.get("status") != "skipped" else ():
        below = posixpath.relpath(target, top)
        patterns = [str(pattern) for pattern in fields.items(row.get("exclude"))]
        names = (below, f"./{below}", *below.split("/"))
        if is_within(target, top) and not any(fnmatch(n, p) for n in names for p in patterns):
            yield join(saved, below)


def _final_message(trajectory: Trajectory) -> str | None:
    step = next((step for step in reversed(trajectory.steps) if step.source == "agent"), None)
    if step and not step.calls:
        return step.message
    if step and any(call.is_ending for call in step.calls):
        submitted = submitted_answer(trajectory, {})
        return fields.text(submitted.evidence) if submitted.value else step.message
    return None


def _step_lines(step: Step) -> Iterator[str]:
    yield f"[Step {step.number}: {step.source}]"
    yield from filter(None, (step.reasoning, step.message))
    for call in step.calls:
        given = call.command or json.dumps(call.arguments, ensure_ascii=False)
        yield f"[Call: {call.name}] {given}"
    for result in step.all_results:
        yield f"[Result] {result.text}"
    media = (*step.media, *(one for result in step.all_results for one in result.media))
    yield from (f"[Not shown: {one.media_type}]" for one in media)
    yield ""
