"""Keeping what a check had found when its time ran out, and saying what it had not tried."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import TypeVar

from seatrial._util.cancel import Cancelled
from seatrial._util.plain_text import first_few
from seatrial.gate.results import WORST_FIRST, Check, Evidence
from seatrial.jobs import Runner
from seatrial.results import Trial

T = TypeVar("T")

_NAMES_SHOWN = 8


def in_time(runner: Runner, work: Callable[[], T]) -> T | None:
    """None if the budget ran out first. Any other cancellation still stops the check."""
    try:
        return work()
    except Cancelled:
        if not runner.out_of_time:
            raise
        return None


def planned_in_time(runner: Runner, plans: Iterable[T]) -> Iterator[T | Evidence]:
    """For plans that wait for trials of their own."""
    try:
        yield from plans
    except Cancelled:
        if not runner.out_of_time:
            raise
        yield ran_out("more attempts could be planned")


def ended_in_time(
    runner: Runner, started: Iterable[tuple[T, Future[Trial]]]
) -> Iterator[tuple[T, Future[Trial]]]:
    return (pair for pair in started if in_time(runner, pair[1].result))


def ran_out(before: str = "") -> Evidence:
    message = f"The budget ran out before {before}." if before else "The budget ran out."
    return Evidence("skipped", message, cut_short=True)


def untried(names: Sequence[str]) -> list[Evidence]:
    return [ran_out(f"trying {first_few(names, _NAMES_SHOWN)}")] if names else []


def unfinished(name: str) -> Check:
    advice = "Check again to go on, or raise it. A first build counts too, and may need more."
    evidence = replace(ran_out(), advice=advice)
    return Check(name, "skipped", "It did not get far enough to tell.", (evidence,))


def never_a_pass(check: Check) -> Check:
    """One that was cut short always counts, whatever else it makes of its evidence."""
    if not check.cut_short:
        return check
    return replace(check, status=min(check.status, "skipped", key=WORST_FIRST.index), counts=True)
