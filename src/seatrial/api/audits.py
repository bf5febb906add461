"""The audit in the Python interface."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seatrial._util.arguments import Names, StrPath, as_path
from seatrial.judge.results import Grades
from seatrial.notebook.live import live_output
from seatrial.results.records import Job
from seatrial.settings import load_settings
from seatrial.task.loader import find_tasks
from seatrial.validity import results
from seatrial.validity.run import AuditRequest, run_audit
from seatrial.views.audit.forms import audit_view, write_audit

Source = Job | Grades | StrPath
Sources = Source | Sequence[Source]


class Audit(results.Audit):
    """What is known of a set of tasks, and on what evidence. Get one from `audit`."""

    def save(self, path: StrPath) -> None:
        """Write it as ``.html`` (one offline page), ``.md`` or ``.json``."""
        write_audit(self, as_path(path))

    def _repr_html_(self) -> str:
        return audit_view(self)


def audit(
    tasks: StrPath | Sequence[StrPath],
    *,
    job: Sources = (),
    before: Sources = (),
    calibration: Sources = (),
    trials: bool = True,
    sample: int | None = None,
    cache: bool = True,
    engine: str | None = None,
    at_once: int | None = None,
    network: str | None = None,
    allow_env: Names | None = None,
) -> Audit:
    """Audit tasks, or folders of them. ``trials=False`` only reads, and ``sample`` tries that many.

    ``job`` is agents' runs on these tasks, and ``before`` their runs before a repair.
    ``calibration`` is whatever `calibrate` takes.
    """
    settings = load_settings(engine=engine, at_once=at_once, network=network, allow_env=allow_env)
    settings = replace(settings, named_folders=tuple(_paths(tasks)))
    given = _paths(job), _paths(before), _paths(calibration)
    request = AuditRequest(find_tasks(_paths(tasks)), *given, trials, sample, cache)
    with live_output() as output:
        result = run_audit(request, settings, lambda progress, _: output.show_job(progress))
        output.clear()
    return Audit(**vars(result))


def _paths(given: Sources) -> list[Path]:
    sources = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return [s.path if isinstance(s, Job | Grades) else as_path(s) for s in sources]
