"""Putting tasks through the gate."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seatrial.engines.protocol import TimedOutError
from seatrial.errors import SeatrialError, unknown_choice
from seatrial.gate import last_check, settling, standing
from seatrial.gate.bench import Bench, Options
from seatrial.gate.cases import check_cases
from seatrial.gate.cheats.check import check_cheats
from seatrial.gate.lint import check_lint, unloadable
from seatrial.gate.mutants.check import check_mutants
from seatrial.gate.nop import check_nop
from seatrial.gate.oracle import check_oracle
from seatrial.gate.results import Check, Gate
from seatrial.gate.variants.check import check_variants
from seatrial.settings import Settings
from seatrial.task.expectations import Expectations, load_expectations
from seatrial.task.folder import TaskFolder
from seatrial.task.loading import load_task
from seatrial.tree import TooLargeError
from seatrial.trials import cache
from seatrial.trials.faults import as_trial_error
from seatrial.trials.fingerprint import fingerprint
from seatrial.trials.runner import Progress, Runner
from seatrial.trials.spares import Spares

TRIAL_CHECKS: dict[str, Callable[[Bench], Check]] = {
    "oracle": check_oracle,
    "nop": check_nop,
    "cheats": check_cheats,
    "mutants": check_mutants,
    "variants": check_variants,
    "cases": check_cases,
}
CHECKS = ("lint", *TRIAL_CHECKS)
QUICK_CHECKS = ("lint", "oracle", "nop")

GateWatcher = Callable[[Progress, Sequence[Gate]], None]
"""Called often while trials run. Whatever it raises stops them."""


def check_tasks(
    paths: Sequence[Path],
    settings: Settings,
    options: Options,
    watcher: GateWatcher,
    spares: Spares | None = None,
) -> list[Gate]:
    """A gate for each path. No engine is needed unless some task has a trial to run."""
    names = chosen_checks(options)
    passages = [Passage(path, names) for path in paths]
    return run_passages(passages, settings, options, watcher, spares)


class Passage:
    """One task on its way through the gate. A patched copy brings its original's expectations."""

    def __init__(
        self, path: Path, names: Sequence[str], expectations: Expectations | None = None
    ) -> None:
        self._path, self._names = path, names
        self._fingerprint = fingerprint(path)
        self._done: dict[str, Check] = {}
        self._runner: Runner | None = None
        self._task: TaskFolder | None = None
        try:
            task = load_task(path)
            self._expectations = expectations or load_expectations(task.path)
            if "lint" in names:
                self._done["lint"] = check_lint(task)
            self._task = task
        except SeatrialError as error:
            self._names = list(dict.fromkeys(["lint", *names]))
            self._done = {name: Check(name, "skipped", "The task did not load.") for name in names}
            self._done["lint"] = unloadable(error)

    def run(self, runner: Runner, options: Options) -> None:
        if self._task is None:
            return
        self._runner, bench = runner, Bench(self._task, self._expectations, runner, options)
        # Together, so that no core idles. Trials start in the order asked for: cheapest first.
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

    def remember(self, settings: Settings) -> None:
        gate = self.gate()
        if self._runner or self._task is None:
            # After a save in the meantime, its trials may have run a mix of two versions.
            is_unchanged = fingerprint(self._path) == self._fingerprint
            standing.record(gate, self._fingerprint if is_unchanged else "", settings)
            last_check.remember(gate, settings)

    def _run_check(self, name: str, bench: Bench) -> None:
        try:
            self._done[name] = settling.apply_settled(TRIAL_CHECKS[name](bench), self._expectations)
        except (SeatrialError, OSError, TimedOutError, TooLargeError) as error:
            self._done[name] = Check(name, "error", as_trial_error(error).message)


def run_passages(
    passages: Sequence[Passage],
    settings: Settings,
    options: Options,
    watcher: GateWatcher,
    spares: Spares | None = None,
) -> list[Gate]:
    def gates() -> list[Gate]:
        return [passage.gate() for passage in passages]

    try:
        if any(gate.pending for gate in gates()):
            # The runner closes first: that cancels the trials for which the pool's threads wait.
            with (
                ThreadPoolExecutor(settings.at_once) as pool,
                Runner(settings, jobs_dir_of_checks(settings), spares) as runner,
            ):
                futures = [pool.submit(passage.run, runner, options) for passage in passages]
                runner.wait(futures, lambda progress: watcher(progress, gates()))
    finally:
        for passage in passages:  # The checks that ended before a cancellation still stand.
            passage.remember(settings)
    return gates()


def jobs_dir_of_checks(settings: Settings) -> Path:
    return settings.jobs_dir or settings.cache_dir / cache.FOLDER


def chosen_checks(options: Options) -> list[str]:
    for name in options.only:
        if name not in CHECKS:
            raise unknown_choice("check", name, CHECKS)
    wanted = options.only or (QUICK_CHECKS if options.quick else CHECKS)
    return [name for name in CHECKS if name in wanted]
