"""Where notebooks run: here, or on a cluster's workers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from seatrial._util.cancel import Cancel
from seatrial.batch.execute import Executed, NotebookRequest, execute
from seatrial.cluster.choices import portable_choices
from seatrial.settings import Settings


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
    values = portable_choices(settings) | {"at_once": trials_at_once, "scheduler": "none"}
    return {
        # An empty variable would count as not set.
        f"SEATRIAL_{name.upper()}": (",".join(value) or ",")
        if isinstance(value, tuple)
        else str(value)
        for name, value in values.items()
    }
