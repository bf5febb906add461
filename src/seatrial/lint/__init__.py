"""Static checks of a task. Nothing here runs the task's code."""
