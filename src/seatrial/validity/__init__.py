"""The validity audit: what is known of a set of tasks, and on what evidence.

`run.run_audit` gives an `Audit`.
"""

from seatrial.validity.results import Audit, ChecklistRow, TaskAudit

__all__ = ["Audit", "ChecklistRow", "TaskAudit"]
