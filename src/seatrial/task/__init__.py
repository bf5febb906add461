"""Reading, validating and scaffolding Harbor task folders. Nothing here runs a task.

Whatever runs one works from `snapshots.Snapshots`, and knows its version by `hashes.hash_task`.
"""

from seatrial.task.folder import StepFolder, TaskFolder
from seatrial.task.loader import find_tasks, load_task, looks_like_task, task_holding

__all__ = ["StepFolder", "TaskFolder", "find_tasks", "load_task", "looks_like_task", "task_holding"]
