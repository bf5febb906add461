"""Job folders as Harbor writes them, made to order."""

import json
import os
import textwrap
from itertools import count

import seatrial as st


class JobMaker:
    def __init__(self, path):
        self.path, self._numbers = path, count(1)
        path.mkdir(parents=True)

    def add(self, task="a", reward=1, *, steps=None, files=(), error=None, agent="bot", **fields):
        """``reward`` may be a table. ``files`` are text, bytes or JSON, by their paths."""
        folder = self.path / f"{task.replace('/', '-')}__{next(self._numbers):03}"
        rewards = reward if isinstance(reward, dict) else {"reward": reward}
        result = {
            "task_name": task,
            "task_id": {"path": f"/elsewhere/{task}"},
            "task_checksum": "same",
            "agent_info": {"name": agent, "model_info": {"name": fields.pop("model", "m1")}},
            "verifier_result": None if reward is None else {"rewards": rewards},
            "exception_info": error and {"exception_type": error, "exception_message": "Ouch."},
            "started_at": "2026-01-01T00:00:00Z",
            "finished_at": "2026-01-01T00:01:00Z",
            **fields,
        }
        contents = {"result.json": result, **dict(files)}
        if steps is not None:
            contents["agent/trajectory.json"] = self.atif(steps)
        for name, content in contents.items():
            if isinstance(content, dict | list):
                content = json.dumps(content, indent=1)  # noqa: PLW2901
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            (folder / name).write_bytes(
                os.fsencode(textwrap.dedent(content)) if is_text else content
            )
        return folder

    def add_tries(self, tasks, **fields):
        for task, rewards in tasks.items():
            for reward in rewards:
                self.add(task, reward, **fields)
        return self

    def atif(self, steps, told="Do the task.", **root):
        """A step given as text is a shell command."""
        steps = [self.call("bash", command=s) if isinstance(s, str) else s for s in steps]
        steps = [{"source": "user", "message": told}, *steps]
        numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
        return {"schema_version": "ATIF-v1.6", "agent": {"name": "bot"}, "steps": numbered, **root}

    @staticmethod
    def call(tool, /, output="", **arguments):
        return {
            "source": "agent",
            "message": "",
            "tool_calls": [{"tool_call_id": "c", "function_name": tool, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": "c", "content": output}]},
        }

    def load(self):
        return st.load_job(self.path)

    def trial(self, *arguments, **options):
        folder = self.add(*arguments, **options)
        return next(trial for trial in self.load().trials if trial.path == folder)
