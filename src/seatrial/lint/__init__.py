"""Static checks of a task. Nothing here runs the task's code.

`run.lint_task` gives a `Lint`. It puts what `facts` has read through each of the `rules`.
"""

from seatrial.lint.results import Finding, Lint

__all__ = ["Finding", "Lint"]
