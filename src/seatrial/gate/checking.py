"""Putting tasks through the gate."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seatrial.errors import SeatrialError, describe_os_error, unknown_choice
from seatrial.gate.bench import Bench
from seatrial.gate.cheats.check import check_cheats
from seatrial.gate.lint import check_lint, unloadable
from seatrial.gate.nop import check_nop
from seatrial.gate.oracle import check_oracle
from seatrial.gate.results import Check, Gate
from seatrial.settings import Settings
from seatrial.task.folder import TaskFolder
from seatrial.task.loading import load_task
from seatrial.trials.runner import Progress, Runner

TRIAL_CHECKS: dict[str, Callable[[Bench], Check]] = {
    "oracle": check_oracle,
    "nop": check_nop,
    "cheats": check_cheats,
}
CHECKS = ("lint", *TRIAL_CHECKS)
QUICK_CHECKS = ("lint", "oracle", "nop")

GateWatcher = Callable[[Progress, Sequence[Gate]], None]


def choose_checks(only: Sequence[str], *, quick: bool) -> list[str]:
    for name in only:
        if name not in CHECKS:
            raise unknown_choice("check", name, CHECKS)
    return [name for name in CHECKS if name in (only or (QUICK_CHECKS if quick else CHECKS))]


def check_tasks(
    paths: Sequence[Path],
    settings: Settings,
    *,
    quick: bool = False,
    only: Sequence[str] = (),
    watcher: GateWatcher | None = None,
) -> list[Gate]:
    """A gate for each path. No engine is needed unless some task has a trial to run."""
    passages = [_Passage(path, choose_checks(only, quick=quick)) for path in paths]
    if any(passage.gate().pending for passage in passages):
        _run_trials(passages, settings, watcher, quick=quick)
    return [passage.gate() for passage in passages]


class _Passage:
    """One task on its way through the gate."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self._path, self._names = path, names
        self._done: dict[str, Check] = {}
        self._runner: Runner | None = None
        self._task: TaskFolder | None = None
        try:
            self._task = load_task(path)
            if "lint" in names:
                self._done["lint"] = check_lint(self._task)
        except SeatrialError as error:
            self._task, self._names = None, list(dict.fromkeys(["lint", *names]))
            self._done = {name: Check(name, "skipped", "The task did not load.") for name in names}
            self._done["lint"] = unloadable(error)

    def run(self, runner: Runner, *, quick: bool) -> None:
        if self._task is None:
            return
        self._runner, bench = runner, Bench(self._task, runner, quick=quick)
        # Together, so that one check's last trial never leaves a core idle.
        with ThreadPoolExecutor(len(TRIAL_CHECKS), "seatrial-check") as pool:
            list(pool.map(lambda name: self._run_check(name, bench), self.gate().pending))

    def gate(self) -> Gate:
        done, engine = dict(self._done), self._runner.engine if self._runner else None
        return Gate(
            self._path,
            tuple(done[name] for name in self._names if name in done),
            engine.name if engine else None,
            bool(engine and engine.approximate),
            tuple(name for name in self._names if name not in done),
        )

    def _run_check(self, name: str, bench: Bench) -> None:
        try:
            self._done[name] = TRIAL_CHECKS[name](bench)
        except SeatrialError as error:
            self._done[name] = Check(name, "error", str(error))
        except OSError as error:
            self._done[name] = Check(name, "error", f"{describe_os_error(error)} Put that right.")


def _run_trials(
    passages: Sequence[_Passage], settings: Settings, watcher: GateWatcher | None, *, quick: bool
) -> None:
    def report(progress: Progress) -> None:
        if watcher:
            watcher(progress, [passage.gate() for passage in passages])

    jobs_dir = settings.jobs_dir or settings.cache_dir / "checks"
    # The runner closes first: that cancels the trials for which the pool's threads wait.
    with ThreadPoolExecutor(settings.at_once) as pool, Runner(settings, jobs_dir) as runner:
        runner.wait([pool.submit(p.run, runner, quick=quick) for p in passages], report)
