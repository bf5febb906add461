"""Containers started before they are needed, so that a check on save need not wait for them."""

import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import (
    Command,
    EngineError,
    Image,
    Sandbox,
    SandboxOptions,
    TimedOutError,
)
from seatrial.settings import Settings

ContainerSpec = tuple[Image, SandboxOptions]

_SIGN_OF_LIFE = Command("true", "root", "/", timeout=10)


class WarmPool:
    """An engine that stays open between jobs, and its unused containers. Each serves one trial."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.choice = choose_engine(settings)
        self.scratch = tempfile.TemporaryDirectory(prefix="seatrial-")
        self._starter = ThreadPoolExecutor(settings.at_once, "seatrial-spare")
        self._stock: list[tuple[ContainerSpec, Future[Sandbox]]] = []
        self._lock = threading.Lock()

    def stock(self, specs: Sequence[ContainerSpec]) -> None:
        """Start, in the background, what is missing of these, and remove any others."""
        missing = [spec for spec in specs if spec[0].is_idle]
        with self._lock:
            before, self._stock = self._stock, []
            for spec, spare in before:
                if spec in missing:
                    missing.remove(spec)
                    self._stock.append((spec, spare))
                else:
                    self._starter.submit(_discard, spare)
            self._stock += [(spec, self._starter.submit(self._start, spec)) for spec in missing]

    def take(self, spec: ContainerSpec) -> Sandbox | None:
        """A spare that still runs, which is then the caller's to close."""
        with self._lock:
            found = next((item for item in self._stock if item[0] == spec), None)
            if found is None:
                return None
            self._stock.remove(found)
        with suppress(EngineError, TimedOutError, OSError):  # The daemon may have been restarted.
            return _alive(found[1].result())
        return None

    def close(self) -> None:
        self.stock([])
        self._starter.shutdown()
        self.choice.engine.close()
        self.scratch.cleanup()

    def _start(self, spec: ContainerSpec) -> Sandbox:
        # On Docker the first command also attaches to the container, which is slow.
        return _alive(self.choice.engine.start(*spec))


def _alive(sandbox: Sandbox) -> Sandbox:
    try:
        sandbox.call(_SIGN_OF_LIFE)
    except BaseException:
        sandbox.close()
        raise
    return sandbox


def _discard(spare: Future[Sandbox]) -> None:
    if not spare.cancel() and not spare.exception():
        spare.result().close()
