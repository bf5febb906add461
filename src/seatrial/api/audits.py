"""The audit in the Python interface."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seatrial._util.arguments import Names, StrPath, as_path
from seatrial.judge import Grades
from seatrial.notebook.live import live_output
from seatrial.results import Job
from seatrial.settings import load_settings
from seatrial.task import find_tasks
from seatrial.validity import results
from seatrial.validity.run import AuditRequest, run_audit
from seatrial.views.audit.forms import audit_view, write_audit

Source = Job | Grades | StrPath
Sources = Source | Sequence[Source]


class Audit(results.Audit):
    """What is known of a set of tasks, and on what evidence. Get one from `audit`."""

    def save(self, path: StrPath) -> None:
        """Write the audit to a file.

        Args:
            path: Ends with ``.html`` (one offline page), ``.md`` or ``.json``.
        """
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
    """Make the validity audit that a benchmark's users should ask for.

    Args:
        tasks: Tasks, or folders with tasks anywhere below them.
        job: Agents' runs on these tasks.
        before: Their runs before the tasks were repaired.
        calibration: A judge's labels, as `calibrate` takes them.
        trials: False only reads the files, and runs nothing.
        sample: Read every task, and try only this many.
        cache: False runs every trial again.
        engine: ``auto``, ``docker``, ``local`` or ``inplace``.
        at_once: How many trials run at once.
        network: ``none`` cuts off every phase, whatever the task asks for.
        allow_env: The host's variables that a task may have.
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
