"""The work on one task: its current run, and whether a save starts the next."""

import atexit
import logging
import secrets
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from seatrial._util.cancel import Cancel, Cancelled
from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial.agents import make_agent
from seatrial.gate import Gate
from seatrial.gate.history import history_stamp, read_history
from seatrial.gate.repairs.harden import harden
from seatrial.gate.repairs.repair import repair
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.run import check_tasks, chosen_checks, jobs_dir_of_checks
from seatrial.gate.strengthening.result import Strengthening
from seatrial.gate.strengthening.run import strengthen
from seatrial.gate.trials import GateOptions
from seatrial.jobs import Progress
from seatrial.jobs.spec import JobSpec
from seatrial.lint import Lint
from seatrial.lint.run import lint_task
from seatrial.lint.settled import recall
from seatrial.results import Trial
from seatrial.settings import Settings, load_settings
from seatrial.task.edits import Edit, Move
from seatrial.task.hashes import hash_task
from seatrial.task.snapshots import Snapshots
from seatrial.views.standing import Known
from seatrial.workbench.on_save import OnSave

Change = Literal["progress", "findings"]

# Each redraw in the browser takes processor time from the trials.
_PROGRESS_SECONDS = 0.4


@dataclass
class SessionRun:
    title: str
    checks: Sequence[str] = ()
    """Those that it will decide."""
    cancel: Cancel = field(default_factory=Cancel)
    progress: Progress | None = None
    gate: Gate | None = None
    stage: str = ""
    """Of work that has several, the one that `progress` is about."""

    def enter(self, stage: str) -> None:
        self.stage, self.progress = stage, None


@dataclass(frozen=True)
class Proposal:
    """Edits that wait for the author's yes."""

    title: str
    edits: Sequence[Edit | Move]
    hardening: Hardening | None = None
    strengthening: Strengthening | None = None
    key: str = field(default_factory=lambda: secrets.token_hex(6))
    """Makes sure that a yes is to the patch that was shown."""


class TaskSession:
    """One run at a time, in the background. Starting a run cancels the one before it."""

    def __init__(
        self,
        path: Path,
        on_change: Callable[[Change], None],
        vet: Callable[[Path], object] = Path,
        look_for_it: Callable[[], object] = lambda: None,
    ) -> None:
        """``vet`` raises if the task may not be run. It is asked before each run.

        ``look_for_it`` is called if the folder is gone, and may answer with `move_to`.
        """
        self.path = path
        self.choices: Mapping[str, object] = {}
        """Settings that win over the user's own."""
        self.run: SessionRun | None = None
        self.problem = ""
        """Why the last run could not be made."""
        self.proposal: Proposal | None = None
        self._on_change, self._vet, self._look_for_it = on_change, vet, look_for_it
        self._on_save: OnSave | None = None
        self._cancel = Cancel()
        self._is_closed = False
        self._seen: object = None
        """The task's stamp at the last look."""
        self._checked = ""
        """The hash of the files as the last run started."""
        self._linted: tuple[object, Lint] | None = None
        self._worker = ThreadPoolExecutor(1, "seatrial-session")
        self._lock, self._lint_lock = threading.RLock(), threading.Lock()
        _SESSIONS.add(self)

    @property
    def settings(self) -> Settings:
        return load_settings(**self.choices)

    @property
    def checks_on_save(self) -> bool:
        return self._on_save is not None

    def lint(self) -> Lint:
        """Of the files as they are now. The page and every editor share one result."""
        key = self.path, hash_task(self.path), recall(self.path)
        with self._lint_lock:
            if self._linted is None or self._linted[0] != key:
                self._linted = key, lint_task(self.path)
            return self._linted[1]

    def known(self) -> Known:
        return Known(self.lint(), read_history(self.path, self.settings), hash_task(self.path))

    def check(self, options: GateOptions, *, only_if_changed: bool = False) -> None:
        def work(run: SessionRun) -> None:
            settings, on_save = self.settings, self._on_save
            warm_pool = on_save.warm_pool(settings) if on_save and options.quick else None
            with Snapshots(settings) as snapshots:
                check_tasks(
                    [self.path], settings, options, self._watcher(run), snapshots, warm_pool
                )

        title = "Quick check" if options.quick else "Full check"
        title += " within a budget" if options.deadline else ""
        self._start(
            SessionRun(title, chosen_checks(options)), work, only_if_changed=only_if_changed
        )

    def rerun(self, agent: str, on_done: Callable[[Trial], None]) -> None:
        def work(run: SessionRun) -> None:
            settings = load_settings(**self.choices, jobs_dir=jobs_dir_of_checks(self.settings))
            spec = JobSpec(agent, 1, make_agent)
            with Snapshots(settings) as snapshots:
                job = spec.run([self.path], snapshots, settings, self._watcher(run))
            on_done(job.trials[0])

        self._start(SessionRun(f"Rerunning {agent}"), work)

    def harden(self) -> None:
        def work(run: SessionRun) -> None:
            result = harden(self.path, self.settings, GateOptions(), self._watcher(run))
            self.proposal = Proposal("Harden", result.edits if result.oracle_passes else (), result)

        self._start(SessionRun("Hardening"), work)

    def repair(self) -> None:
        def work(run: SessionRun) -> None:
            result = repair(self.path, self.settings, self._watcher(run), run.enter)
            self.proposal = Proposal("Repair", result.edits if result.oracle_passes else (), result)

        self._start(SessionRun("Repairing"), work)

    def strengthen(self) -> None:
        def work(run: SessionRun) -> None:
            result = strengthen(self.path, self.settings, self._watcher(run))
            self.proposal = Proposal("Strengthen", result.edits, strengthening=result)

        self._start(SessionRun("Strengthening"), work)

    def cancel(self) -> None:
        self._cancel.request()

    def set_check_on_save(self, wanted: bool) -> None:
        with self._lock:
            if wanted == self.checks_on_save:
                return
            if self._on_save:
                self._on_save.stop_watching()
                # Queued, because the run before it may be using the warm pool's engine.
                self._worker.submit(self._on_save.close)
            self._on_save = OnSave(self.notice_saves) if wanted else None
        if wanted:
            self.check(GateOptions(quick=True))
        self._on_change("progress")

    def move_to(self, path: Path) -> None:
        """Follow the task's folder. A check goes on, since it works from a snapshot."""
        with self._lock:
            self.path, self.proposal = path, None
            if self.run and not self.run.checks:
                self.cancel()

    def notice_saves(self) -> None:
        """If the files or the results have changed, say so. Check new files if that is wanted."""
        if not self.path.is_dir():
            self._look_for_it()
        with self._lock:
            before, self._seen = self._seen, stamp_of(self.path, self.settings)
            if before == self._seen:
                return
        if not self.path.is_dir():
            self.cancel()
            self.set_check_on_save(False)
            self.proposal, self.problem = None, ""
        elif self.checks_on_save:
            self.lint()  # First, so that the underlines do not wait behind the trials.
            # Word of a save can come after a run that the author started on the saved files.
            self.check(GateOptions(quick=True), only_if_changed=True)
        self._on_change("findings")

    def close(self, *, wait: bool) -> None:
        """Stop everything. With ``wait``, its containers are gone when this returns."""
        with self._lock:
            self._on_change, self._is_closed = lambda _: None, True
            self.set_check_on_save(False)
            self.cancel()
        self._worker.shutdown(wait)

    def _start(
        self, run: SessionRun, work: Callable[[SessionRun], None], *, only_if_changed: bool = False
    ) -> None:
        with self._lock:
            before, self._checked = self._checked, hash_task(self.path)
            if self._is_closed or (only_if_changed and before == self._checked):
                return
            self.cancel()
            self.run, self._cancel, self.problem = run, run.cancel, ""
            self._worker.submit(self._carry_out, run, work)
        self._on_change("progress")

    def _carry_out(self, run: SessionRun, work: Callable[[SessionRun], None]) -> None:
        def if_still_wanted() -> None:
            run.cancel.check()
            self._vet(self.path)
            work(run)

        problem = _problem_with(if_still_wanted)
        with self._lock:
            if self.run is not run:
                return
            self.run, self.problem = None, problem
        _problem_with(lambda: self._on_change("findings"))  # A widget's observers run in this call.
        if (on_save := self._on_save) and not problem:
            # Whatever goes wrong here goes wrong in the next check too, which reports it.
            _problem_with(lambda: on_save.restock(self.path, self.settings, run.cancel))

    def _watcher(self, run: SessionRun) -> Callable[..., None]:
        shown_at = time.monotonic()

        def watch(progress: Progress, gates: Sequence[Gate] = ()) -> None:
            nonlocal shown_at
            run.cancel.check()
            gate = gates[0] if gates and run.checks else None
            is_due = time.monotonic() > shown_at + _PROGRESS_SECONDS
            if is_due and (progress, gate) != (run.progress, run.gate):
                run.progress, run.gate, shown_at = progress, gate, time.monotonic()
                self._on_change("progress")

        return watch


def stamp_of(task_path: Path, settings: Settings) -> object:
    """It differs once a task's files have changed, or a check of it has been recorded."""
    return hash_task(task_path), history_stamp(task_path, settings)


def _problem_with(work: Callable[[], None]) -> str:
    """Do the work, and say what went wrong, if anything. A bug is also logged."""
    try:
        work()
    except Cancelled:
        pass
    except SeatrialError as error:
        return str(error)
    except OSError as error:
        return f"{describe_os_error(error)} Put that right, and try again."
    except Exception as error:  # In a thread, nobody else would ever hear of it.
        logging.getLogger(__name__).exception("A run failed.")
        return f"Seatrial itself failed: {error!r}. Please report it, with the log's traceback."
    return ""


def _close_sessions() -> None:
    for session in list(_SESSIONS):
        session.close(wait=True)


_SESSIONS: "weakref.WeakSet[TaskSession]" = weakref.WeakSet()
# Python waits for its thread pools before it runs `atexit`, which is too late to cancel them.
# The only earlier hook is the pools' own, which is private. Should a Python lack it, an exit
# waits for the run to end.
getattr(threading, "_register_atexit", atexit.register)(_close_sessions)
