"""The audit in the Python interface."""

import os
from collections.abc import Sequence
from pathlib import Path

from seatrial.auditing import results
from seatrial.auditing.auditing import Request, run_audit
from seatrial.grading.judging.results import Grades
from seatrial.notebook.live import live_output
from seatrial.runs.records import Job
from seatrial.settings import load_settings
from seatrial.task.loading import find_tasks
from seatrial.views.audit.writing import audit_view, write_audit

Source = Job | Grades | str | os.PathLike[str]
Sources = Source | Sequence[Source]


class Audit(results.Audit):
    """What is known of a set of tasks, and on what evidence. Get one from `audit`."""

    def save(self, file: str | os.PathLike[str]) -> Path:
        """Write it as ``.html`` (one offline page), ``.md`` or ``.json``."""
        path = Path(file).expanduser()
        write_audit(self, path)
        return path

    def _repr_html_(self) -> str:
        return audit_view(self)


def audit(
    tasks: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    jobs: Sources = (),
    before: Sources = (),
    calibration: Sources = (),
    trials: bool = True,
    sample: int | None = None,
    cache: bool = True,
    engine: str | None = None,
    at_once: int | None = None,
    allow_env: Sequence[str] | None = None,
) -> Audit:
    """Audit tasks, or folders of them. ``trials=False`` only reads, and ``sample`` tries that many.

    ``jobs`` are agents' runs on these tasks, and ``before`` their runs before a repair.
    ``calibration`` is whatever `calibrate` takes.
    """
    settings = load_settings(engine=engine, at_once=at_once, allow_env=allow_env)
    given = _paths(jobs), _paths(before), _paths(calibration)
    request = Request(find_tasks(_paths(tasks)), *given, trials, sample, cache)
    with live_output() as output:
        result = run_audit(request, settings, lambda progress, _: output.show_job(progress))
        output.clear()
    return Audit(**vars(result))


def _paths(given: Sources) -> list[Path]:
    sources = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return [s.path if isinstance(s, Job | Grades) else Path(s).expanduser() for s in sources]
