"""What check on save keeps going between runs: a watch on the files, and started containers."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial.settings import Settings
from seatrial.task.snapshots import Snapshots
from seatrial.trial.containers.container import containers_needed, open_job_context
from seatrial.trial.containers.warm_pool import WarmPool
from seatrial.trial.plan import require_runnable

# Jupyter tells of its own saves at once. Looking catches other editors, on network disks too.
_LOOK_SECONDS = 1
_TRIALS_IN_A_QUICK_CHECK = 2


class OnSave:
    """Apart from `stop_watching`, its methods are for the one thread that runs the checks."""

    def __init__(self, look: Callable[[], None]) -> None:
        self._warm_pool: WarmPool | None = None
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, args=[look], daemon=True).start()

    def warm_pool(self, settings: Settings) -> WarmPool:
        if self._warm_pool is None or self._warm_pool.settings != settings:
            self.close()
            self._warm_pool = WarmPool(settings)
        return self._warm_pool

    def restock(self, task_path: Path, settings: Settings, cancel: Cancel) -> None:
        """Start the containers that the next quick check will need, if only its scripts change."""
        cancel.check()
        warm_pool = self.warm_pool(settings)
        with (
            Snapshots(settings) as snapshots,
            open_job_context(settings, warm_pool) as context,
            cancel.interrupting(context.cancel.request),
        ):
            task = snapshots.take(task_path)
            require_runnable(task)
            warm_pool.stock(containers_needed(context, task) * _TRIALS_IN_A_QUICK_CHECK)

    def stop_watching(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        warm_pool, self._warm_pool = self._warm_pool, None
        if warm_pool:
            warm_pool.close()

    def _watch(self, look: Callable[[], None]) -> None:
        while not self._stopped.wait(_LOOK_SECONDS):
            with suppress(SeatrialError):  # Such as bad settings, which the page reports.
                look()
