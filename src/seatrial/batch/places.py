"""Where notebooks run, and running many at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from seatrial._util.cancel import Cancel
from seatrial.batch.execute import Executed, NotebookRequest, execute
from seatrial.settings import Settings

T = TypeVar("T")
R = TypeVar("R")


_OF_ONE_MACHINE = {"cache_dir", "cache_mb", "harbor", "jobs_dir", "templates"}


@dataclass(frozen=True)
class RunPlace:
    execute: Callable[[NotebookRequest, Cancel], Executed]
    at_once: int
    variables: Mapping[str, str]
    """For each kernel."""


@contextmanager
def place_for(settings: Settings, notebooks: int) -> Iterator[RunPlace]:
    if not settings.scheduler:
        together = min(settings.at_once, notebooks)
        trials = max(1, Settings().at_once // together)  # The notebooks share the cores.
        yield RunPlace(execute, together, _variables(settings, trials))
        return
    from seatrial.batch.remote import execute_on
    from seatrial.cluster.pool import Cluster

    with Cluster(settings) as cluster:
        # Some wait their turn, for workers that join. Not all do, since each holds its inputs.
        waiting = max(2 * cluster.slots, 16)
        yield RunPlace(partial(execute_on, cluster), waiting, _variables(settings, 1))


def _variables(settings: Settings, trials_at_once: int) -> dict[str, str]:
    """A kernel has the user's settings, but no scheduler: its trials would queue behind it."""
    names = {*settings.chosen, "allow_env"} - _OF_ONE_MACHINE
    values = {name: getattr(settings, name) for name in names}
    values |= {"at_once": trials_at_once, "scheduler": "none"}
    return {
        # An empty variable would count as not set.
        f"SEATRIAL_{name.upper()}": (",".join(value) or ",")
        if isinstance(value, tuple)
        else str(value)
        for name, value in values.items()
    }


def run_each(
    items: Sequence[T], work: Callable[[T, Cancel], R], at_once: int, finished: Callable[[R], None]
) -> None:
    """Whatever ends this, such as Ctrl-C, the work has stopped by the time that it returns."""
    cancel = Cancel()
    pool = ThreadPoolExecutor(at_once, "seatrial-batch")
    try:
        for future in as_completed([pool.submit(work, item, cancel) for item in items]):
            finished(future.result())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        cancel.request()
        pool.shutdown()
