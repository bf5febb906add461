"""Marking in the Python interface."""

from collections.abc import Mapping

from pydantic import ValidationError

from seatrial._util.arguments import Names, StrPath, as_path
from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial.marking import results
from seatrial.marking.run import POINTS, Scheme, mark_task
from seatrial.notebook.live import live_output
from seatrial.settings import load_settings
from seatrial.task.seatrial_toml.file import describe_invalid
from seatrial.task.seatrial_toml.requirements import CaseCounts
from seatrial.views.marking import marking_view


class Marking(results.Marking):
    """A task's mark, with the reason for each point. Get one from `mark`."""

    def _repr_html_(self) -> str:
        return marking_view(self)


def mark(
    task: StrPath,
    *,
    points: Mapping[str, float] | None = None,
    must_pass: int = 1,
    must_fail: int = 1,
    rules: StrPath | None = None,
    engine: str | None = None,
    at_once: int | None = None,
    network: str | None = None,
    allow_env: Names | None = None,
) -> Marking:
    """Mark a student's task by the gate, without anything that it ignores or accepts for itself.

    Args:
        task: The task's folder.
        points: What each check is worth. One that is left out does not count.
        must_pass: How many cases it needs that pass, and differ from the solution.
        must_fail: How many near misses it needs that fail.
        rules: Your own ``seatrial.toml``, in a folder above the task. Only it, and those above
            it, can accept a finding or turn a rule off. Every ``[require]`` applies regardless.
        engine: ``auto``, ``docker``, ``local`` or ``inplace``.
        at_once: How many trials run at once.
        network: ``none`` cuts off every phase, whatever the task asks for.
        allow_env: The host's variables that a task may have.
    """
    settings = load_settings(engine=engine, at_once=at_once, network=network, allow_env=allow_env)
    try:
        cases = CaseCounts(must_pass=must_pass, must_fail=must_fail)
    except ValidationError as error:
        raise SeatrialError(describe_invalid(error)) from error
    scheme = Scheme(points or POINTS, cases, absolute(as_path(rules)) if rules else None)
    with live_output() as output:
        result = mark_task(absolute(as_path(task)), scheme, settings, output.show_gates)
        output.clear()
    return Marking(**vars(result))
