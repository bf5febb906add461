"""One trial, and its trajectory."""

from collections.abc import Iterator
from dataclasses import asdict

from rich.text import Text

from seatrial._util.files import short_path
from seatrial.results import Trial
from seatrial.results.diagnosis import last_lines
from seatrial.results.sidecar_files import sidecar_files
from seatrial.results.trajectory.records import Trajectory
from seatrial.views import phrases
from seatrial.views.analysis import render_analysis
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import rerun_command
from seatrial.views.terminal import line, status_text

_SHOWN_ROWS = 20


def trial_view(trial: Trial) -> str:
    return render("trial", trial=trial)


def trajectory_view(trajectory: Trajectory) -> str:
    return render_analysis("trajectory", trajectory=trajectory)


def trial_data(trial: Trial) -> Data:
    return {
        "task": trial.task,
        "task_path": str(trial.task_path),
        **trial_reference(trial),
        **picked(trial, "condition", "seed", "engine", "approximate"),
        **_outcome(trial),
        "steps": [
            {"name": step.step, "path": str(step.path), "reward": step.reward, **_outcome(step)}
            for step in trial.steps
        ],
        "steps_not_run": list(trial.steps_not_run),
    }


def trial_reference(trial: Trial) -> Data:
    return {
        **picked(trial, "agent", "step", "reward", "name"),
        "path": str(trial.path),
        "cached": trial.cached,
        "rerun": rerun_command(trial),
    }


def trial_identity(trial: Trial) -> Data:
    return {
        "name": trial.name,
        "task": trial.task,
        **trial.group._asdict(),
        "seed": trial.seed,
        "reward": trial.reward,
    }


def _outcome(trial: Trial) -> Data:
    return {
        "rewards": dict(trial.rewards),
        "error": str(trial.error) if trial.error else None,
        "error_kind": trial.error.kind if trial.error else None,
        "seconds": trial.seconds,
        "tests": [picked(test, "name", "status", "message") for test in trial.tests],
        "changes": None if trial.changes is None else [asdict(c) for c in trial.changes],
        "notes": list(trial.notes),
    }


def trial_row(trial: Trial) -> Data:
    span = trial.timings.get("trial")
    return {
        "job": trial.path.parent.name,
        **trial_identity(trial),
        "error_kind": trial.error and trial.error.kind,
        "error": trial.error and trial.error.message,
        "started_at": span and span.started_at,
        "seconds": trial.seconds,
        **asdict(trial.usage),
        **{f"reward.{key}": value for key, value in trial.rewards.items() if key != "reward"},
    }


def trajectory_rows(trajectory: Trajectory) -> Iterator[Data]:
    for step in trajectory.steps:
        yield {
            "step": step.number,
            **picked(step, "source", "timestamp", "message", "reasoning"),
            "calls": [{"name": c.name, "arguments": dict(c.arguments)} for c in step.calls],
            "results": "\n".join(result.text for result in step.all_results),
            "tokens": step.tokens,
            "cost_usd": step.cost_usd,
        }


def trial_line(trial: Trial, *, with_folder: bool) -> Text:
    tests, steps = phrases.tests_text(trial), phrases.steps_text(trial)
    result = f"steps: {steps}" if steps else tests and f"tests: {tests}"
    facts = [str(trial.group), result, f"{trial.seconds or 0:.1f} s"]
    facts += ["approximate"] if trial.approximate else []
    status = status_text(phrases.trial_status(trial), phrases.reward_text(trial), 12)
    return Text.assemble(
        status,
        " ",
        line(short_path(trial.task_path) if with_folder else trial.name),
        line("  ".join(filter(None, facts)), 2, "dim"),
    )


def trial_lines(trial: Trial) -> Iterator[Text]:
    if not trial.steps:
        yield from _turn_details(trial)
        return
    for step in trial.steps:
        status = status_text(phrases.trial_status(step), phrases.reward_text(step))
        yield Text.assemble("\n", line(f"Step {step.step}", style="bold underline"), "  ", status)
        if step.error and step.error.message not in str(trial.error):
            yield line(str(step.error), 2, "yellow")
        for row in _turn_details(step):
            yield Text("\n").join(Text("  ") + part for part in row.split() if part)
    yield from (line(f"\nStep {name} did not run.", style="dim") for name in trial.steps_not_run)
    yield from (line(note) for note in trial.notes)


def _turn_details(trial: Trial) -> Iterator[Text]:
    tests = sorted(trial.tests, key=lambda test: test.status == "passed")
    sections = {
        "Tests": [
            Text.assemble(
                "  ", status_text(t.status), line(f"{t.name}  {_first_line(t.message)}", 1)
            )
            for t in tests
        ],
        "Changed files": [line(f"{c.kind:<9}{c.path}", 2) for c in trial.changes or ()],
        "Collected from services": [
            line(f"{file.service}  {file.path}", 2) for file in sidecar_files(trial.path)
        ],
        "End of the agent's output": _tail(trial.agent_output),
        "End of the verifier's output": [] if tests else _tail(trial.verifier_output),
        "Notes": [line(note, 2) for note in trial.notes],
    }
    for title, lines in sections.items():
        if lines:
            yield Text(f"\n{title}", "bold")
            yield from lines[:_SHOWN_ROWS]
            if len(lines) > _SHOWN_ROWS:
                yield line(f"and {len(lines) - _SHOWN_ROWS} more", 2, "dim")


def _first_line(text: str) -> str:
    return text.partition("\n")[0][:200]


def _tail(output: str) -> list[Text]:
    return [line(last_lines(output, 10), 2)] if output.strip() else []
