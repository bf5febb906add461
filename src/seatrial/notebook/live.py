"""One output that shows progress while trials run, and then becomes the result.

It is plain HTML under a display ID, not a widget, so a saved notebook needs no kernel.
"""

import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from seatrial.gate import Gate
from seatrial.gate.repairs.loosen import Loosening
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.strengthening.result import Strengthening
from seatrial.jobs import Progress
from seatrial.jobs.regrade.run import Regrading
from seatrial.notebook.kernel import Display, in_a_kernel
from seatrial.results import Job, Trial
from seatrial.views.gate import gate_view
from seatrial.views.harden import hardening_view
from seatrial.views.job import job_view
from seatrial.views.loosen import loosening_view
from seatrial.views.regrade import regrading_view
from seatrial.views.strengthen import strengthening_view
from seatrial.views.trial import trial_view

Result = Job | Trial | Gate | Hardening | Loosening | Strengthening | Regrading

_REFRESH_SECONDS = 0.25

# The results that the running cell has shown, by `id`.
_shown: "weakref.WeakValueDictionary[int, Result]" = weakref.WeakValueDictionary()


def bundle(result: Result, progress: Progress | None = None) -> dict[str, str]:
    if isinstance(result, Trial):
        page = trial_view(result)
    elif isinstance(result, Hardening):
        page = hardening_view(result)
    elif isinstance(result, Loosening):
        page = loosening_view(result)
    elif isinstance(result, Strengthening):
        page = strengthening_view(result)
    elif isinstance(result, Regrading):
        page = regrading_view(result)
    elif isinstance(result, Job):
        page = job_view(result, progress)
    else:
        page = gate_view(result, progress)
    return {"text/html": page, "text/plain": repr(result)}


def was_just_shown(result: Result) -> bool:
    """True once for a result that is already on screen, so that a cell does not show it twice."""
    return _shown.pop(id(result), None) is not None


def forget_shown(*_: object) -> None:
    _shown.clear()


class LiveOutput:
    """Does nothing outside a notebook."""

    def __init__(self) -> None:
        self._enabled = in_a_kernel()
        self._display = Display()
        self._latest: Result | None = None
        self._next_refresh = 0.0

    def show_job(self, progress: Progress) -> None:
        self._refresh(progress.job, progress)

    def show_gates(self, progress: Progress, gates: Sequence[Gate]) -> None:
        self._refresh(gates[0], progress)

    def finish(self, result: Result) -> None:
        if self._enabled:
            self._display.show(bundle(result))
            _shown[id(result)] = result
            if isinstance(result, Job) and len(result.trials) == 1:
                _shown[id(result.trials[0])] = result.trials[0]

    def clear(self) -> None:
        """For a result that shows itself."""
        if self._display.shown:
            self._display.show({"text/html": "", "text/plain": ""})

    def freeze(self) -> None:
        """Leave what had finished, with no sign that anything still runs."""
        if self._latest:
            self._display.show(bundle(self._latest))

    def _refresh(self, result: Result, progress: Progress) -> None:
        if self._enabled:
            self._latest = result
            if time.monotonic() > self._next_refresh:
                self._next_refresh = time.monotonic() + _REFRESH_SECONDS
                self._display.show(bundle(result, progress))


@contextmanager
def live_output() -> Iterator[LiveOutput]:
    output = LiveOutput()
    try:
        yield output
    except KeyboardInterrupt:
        output.freeze()
        raise InterruptedRun from None
    except BaseException:
        output.freeze()
        raise


class InterruptedRun(KeyboardInterrupt):
    """Ctrl-C during trials. It still stops the cell, with one line in place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return ["Interrupted. The finished trials are kept, and nothing is left running."]
