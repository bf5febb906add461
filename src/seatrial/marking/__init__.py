"""Marking a student's task by the gate. Come in by `run.mark_task`."""
