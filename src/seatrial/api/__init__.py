"""The Python interface: all that ``import seatrial as st`` offers."""

from seatrial._util.errors import SeatrialError
from seatrial.analysis.outcomes.outcome import Outcome
from seatrial.api.audits import Audit, audit
from seatrial.api.grades import Calibration, Grades, calibrate, grade
from seatrial.api.job import Job, load_job, resume, to_csv, to_frame
from seatrial.api.marks import Marking, mark
from seatrial.api.task import Task, load, new
from seatrial.batch.records import record
from seatrial.gate import Gate
from seatrial.gate.repairs.loosen import Loosening
from seatrial.gate.repairs.repair import Repairing
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.strengthening.result import Strengthening
from seatrial.lint import Lint
from seatrial.results import Trial

__all__ = [
    "Audit",
    "Calibration",
    "Gate",
    "Grades",
    "Hardening",
    "Job",
    "Lint",
    "Loosening",
    "Marking",
    "Outcome",
    "Repairing",
    "SeatrialError",
    "Strengthening",
    "Task",
    "Trial",
    "audit",
    "calibrate",
    "grade",
    "load",
    "load_job",
    "mark",
    "new",
    "record",
    "resume",
    "to_csv",
    "to_frame",
]
