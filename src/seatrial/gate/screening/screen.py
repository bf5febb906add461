"""Lending reused containers to attempts, and running the controls that vouch for their results."""

import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from seatrial._util.cancel import Cancelled
from seatrial.engines.protocol import TimedOutError
from seatrial.gate.screening.container import CannotReuseError, ReusedContainer, StartingPoint
from seatrial.trial.containers.container import Container, JobContext
from seatrial.trial.faults import TRIAL_FAILURES
from seatrial.trial.options import SCREENED_NOTE, Lender

Control = Callable[[Lender, Path], bool]
"""Whether the solution's work passes in a lent container. Its trial goes in the folder."""

_MAX_LOST = 3
"""After losing this many containers, screening costs more than it saves."""
_SPARES = 2
_FAILURES = (CannotReuseError, TimedOutError, *TRIAL_FAILURES)


@dataclass(eq=False)
class _Slot:
    reused: ReusedContainer
    lock: threading.Lock = field(default_factory=threading.Lock)
    attempts: int = 0
    vouched: int = 0
    """How many of those the solution has passed after."""
    is_open: bool = True


class Screen:
    """The reused containers of one starting point, of which there are as many as run at once."""

    def __init__(
        self, context: JobContext, start: StartingPoint, control: Control, between_controls: int
    ) -> None:
        self._context, self._start = context, start
        self._control, self._between_controls = control, between_controls
        self._slots: list[_Slot] = []
        self._lock, self._lost = threading.Lock(), 0
        self.is_distrusted = False
        self.obstacle = ""
        """Why a container was last lost."""
        self._waiting, self._open_seconds, self._attempt_seconds = 0, 0.0, 0.0

    def loan(self, writes: Collection[str]) -> "Loan":
        with self._lock:
            self._waiting += 1
        return Loan(self, writes)

    @contextmanager
    def lend(self, loan: "Loan") -> Iterator[ReusedContainer | None]:
        """None if the attempt needs a fresh container."""
        slot, loan.slot = self._take(), None
        with self._lock:
            self._waiting -= 1
        with ExitStack() as stack:
            if slot:
                stack.callback(slot.lock.release)
            if slot and slot.reused.can_undo(loan.writes):
                slot.attempts += 1
                loan.slot, loan.number = slot, slot.attempts
                stack.callback(self._tidy, slot)
                yield slot.reused
                return
        yield None

    def vouches_for(self, loan: "Loan") -> bool:
        return not loan.slot or (loan.slot.vouched >= loan.number and not self.is_distrusted)

    def count_as_control(self, loan: "Loan") -> None:
        """An attempt that earned full reward shows as much as the solution would."""
        if slot := loan.slot:
            slot.vouched = max(slot.vouched, loan.number)

    def seek_control(self, loan: "Loan") -> None:
        """Run the solution after an attempt, unless that has been done."""
        if slot := loan.slot:
            with slot.lock:
                if slot.is_open and not self.vouches_for(loan):
                    self._run_control(slot)

    def distrust(self) -> None:
        """A fresh container has contradicted it."""
        self.is_distrusted, self._lost = True, _MAX_LOST

    def close(self) -> None:
        for slot in self._slots:
            self._close(slot)

    def close_spares(self) -> None:
        """Close idle containers whose results all stand, so that many tasks need few."""
        for slot in self._slots[_SPARES:]:
            if slot.lock.acquire(blocking=False):
                if slot.vouched == slot.attempts:
                    self._close(slot)
                slot.lock.release()

    def _take(self) -> _Slot | None:
        """One that is locked for the caller."""
        while self._lost < _MAX_LOST:
            with self._lock:
                for slot in self._slots:
                    if slot.lock.acquire(blocking=False):
                        return slot
            if self._slots and self._waiting * self._attempt_seconds < self._open_seconds:
                self._context.cancel.sleep(0.01)  # The rest will be done before another is ready.
            elif opened := self._open():
                return opened
        return None

    def _open(self) -> _Slot | None:
        started = time.monotonic()
        try:
            slot = _Slot(ReusedContainer(self._context, self._start))
        except _FAILURES as error:
            self._lost, self.obstacle = _MAX_LOST, str(error)
            return None
        opened = time.monotonic()
        slot.lock.acquire()
        with self._lock:
            self._slots.append(slot)
        try:
            self._run_control(slot)
        except BaseException:
            slot.lock.release()
            raise
        self._open_seconds, self._attempt_seconds = opened - started, time.monotonic() - opened
        return slot if slot.is_open else None

    def _tidy(self, slot: _Slot) -> None:
        self._context.cancel.check()
        self._reset(slot)
        if slot.is_open and slot.attempts - slot.vouched >= self._between_controls:
            self._run_control(slot)

    def _run_control(self, slot: _Slot) -> None:
        @contextmanager
        def lend(_notes: list[str], _fresh: object) -> Iterator[Container]:
            yield slot.reused.container

        with tempfile.TemporaryDirectory(prefix="seatrial-control-") as folder:
            passed = self._control(lend, Path(folder))
        self._context.cancel.check()
        if passed:
            slot.vouched = slot.attempts
            self._reset(slot)
        else:
            self._lost, self.obstacle = _MAX_LOST, "the solution failed in a reused container"
            self._close(slot)

    def _reset(self, slot: _Slot) -> None:
        try:
            slot.reused.reset()
        except _FAILURES as error:
            paths = error.paths if isinstance(error, CannotReuseError) else ()
            with self._lock:
                # What even the solution leaves behind, and no copy can mend, every attempt will.
                self._lost += 1 if paths or slot.attempts else _MAX_LOST
                self.obstacle = str(error)
                self._start = replace(self._start, foreseen=[*paths, *self._start.foreseen])
            self._close(slot)

    def _close(self, slot: _Slot) -> None:
        with self._lock:
            was_open, slot.is_open = slot.is_open, False
            self._slots = [other for other in self._slots if other is not slot]
        if was_open:
            with suppress(Cancelled):
                slot.reused.close()


@dataclass
class Loan:
    """One attempt's use of a screen. It is a `Lender`."""

    screen: Screen
    writes: Collection[str]
    slot: _Slot | None = None
    number: int = 0
    """Of the attempt, among those in that container."""

    @contextmanager
    def __call__(
        self, notes: list[str], fresh: AbstractContextManager[Container]
    ) -> Iterator[Container]:
        with self.screen.lend(self) as reused:
            if reused:
                notes += [*reused.notes, SCREENED_NOTE]
            elif self.screen.obstacle:
                notes.append(f"It could not be screened, which is quicker: {self.screen.obstacle}.")
            lent = nullcontext(reused.container) if reused else fresh
            with lent as container, container.masks.blanking_errors():
                yield container
