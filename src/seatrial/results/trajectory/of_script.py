"""The ATIF trajectory of an agent that is a script."""

from dataclasses import dataclass
from typing import Any

from seatrial import __version__
from seatrial.results.records import Trial


@dataclass(frozen=True)
class ScriptRun:
    """One script that an agent ran."""

    command: str
    script: str
    exit_code: int | None
    """None if it had not ended by the agent's timeout."""


def script_trajectory(trial: Trial, instruction: str, action: ScriptRun | None) -> dict[str, Any]:
    span = trial.timings.get("agent_execution", trial.timings["trial"])
    steps: list[dict[str, Any]] = [
        {"source": "user", "message": instruction, "timestamp": span.started_at.isoformat()}
    ]
    if "agent_execution" in trial.timings:
        step = _action_step(action, trial.agent_output) if action else {"message": "Did nothing."}
        finished = span.finished_at.isoformat()
        steps.append({"source": "agent", "timestamp": finished, "llm_call_count": 0, **step})
    return {
        "schema_version": "ATIF-v1.8",
        "session_id": trial.name,
        "agent": {"name": trial.agent, "version": __version__},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": {"total_steps": len(steps)},
    }


def _action_step(action: ScriptRun, output: str) -> dict[str, Any]:
    arguments = {"command": action.command, "script": action.script}
    result = {"source_call_id": "1", "content": output, "extra": {"exit_code": action.exit_code}}
    return {
        "message": f"Ran {action.command}.",
        "tool_calls": [{"tool_call_id": "1", "function_name": "bash", "arguments": arguments}],
        "observation": {"results": [result]},
    }
