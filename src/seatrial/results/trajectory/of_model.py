"""The ATIF trajectory of a model that uses a shell, saved after every change."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seatrial import __version__
from seatrial._util.files import write_json
from seatrial.models import Reply
from seatrial.results.fields import total
from seatrial.results.usage import Usage


class ModelTrajectory:
    def __init__(self, trial_folder: Path, agent: str, model: str) -> None:
        self._folder, self._agent, self._model = trial_folder, agent, model
        self._steps: list[dict[str, Any]] = []

    @property
    def file(self) -> Path:
        return self._folder / "agent" / "trajectory.json"

    @property
    def usage(self) -> Usage:
        used = [step["metrics"] for step in self._steps if "metrics" in step]
        return Usage(
            input_tokens=total(one["prompt_tokens"] for one in used),
            output_tokens=total(one["completion_tokens"] for one in used),
        )

    def tell(self, source: str, message: str) -> None:
        now = datetime.now(UTC).isoformat()
        step = {"step_id": len(self._steps) + 1, "source": source, "timestamp": now}
        self._steps.append({**step, "message": message})
        self._save()

    def reply(self, reply: Reply, message: str, command: str = "") -> None:
        self.tell("agent", message)
        step = self._steps[-1]
        step["metrics"] = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
        }
        if command:
            call = {"tool_call_id": str(step["step_id"]), "function_name": "bash"}
            step["tool_calls"] = [{**call, "arguments": {"command": command}}]
        self._save()

    def observe(self, text: str, exit_code: int | None = None) -> None:
        """What the last reply led to."""
        step = self._steps[-1]
        call = str(step["step_id"]) if "tool_calls" in step else None
        result = {"source_call_id": call, "content": text, "extra": {"exit_code": exit_code}}
        step["observation"] = {"results": [result]}
        self._save()

    def _save(self) -> None:
        usage = self.usage
        data = {
            "schema_version": "ATIF-v1.8",
            "session_id": self._folder.name,
            "agent": {"name": self._agent, "version": __version__, "model_name": self._model},
            "steps": self._steps,
            "final_metrics": {
                "total_prompt_tokens": usage.input_tokens,
                "total_completion_tokens": usage.output_tokens,
                "total_steps": len(self._steps),
            },
        }
        write_json(self.file, data)
