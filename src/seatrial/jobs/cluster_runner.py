"""Running trials on a cluster's workers, into one job folder on the client."""

import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol, runtime_checkable

from seatrial._util.errors import SeatrialError
from seatrial.cluster.link import ClusterError
from seatrial.cluster.pool import Cluster
from seatrial.cluster.task_archive import TaskArchive
from seatrial.cluster.trial_archive import Moves, TrialArchive
from seatrial.cluster.worker import WorkerContext
from seatrial.jobs.ledger import Ledger, ledger_for
from seatrial.jobs.runner import BaseRunner, Progress, Runner, ready
from seatrial.results import Trial, TrialError
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.trial.agents.scripts import Agent, AtStep
from seatrial.trial.faults import as_trial_error
from seatrial.trial.options import TrialOptions


@runtime_checkable
class AgentWithClientFiles(Protocol):
    """An agent that reads something of the client's, other than its task."""

    def portable(self, task: TaskFolder, settings: Settings) -> Agent: ...


def worker_runner(worker: WorkerContext, jobs_dir: Callable[[], Path] | None = None) -> Runner:
    """The worker's own runner for this job. By default its trials are not kept there."""

    def make() -> Runner:
        runner = Runner(worker.settings, (jobs_dir or worker.new_folder)())
        worker.on_stop(runner.cancel.request)
        return runner

    return worker.shared(Runner, make)


def note_image(worker: WorkerContext, task_archive: TaskArchive, trials: Iterable[Trial]) -> None:
    started = [trial for trial in trials if trial.reward is not None and not trial.cached]
    if spans := [span for t in started if (span := t.timings.get("environment_setup"))]:
        worker.note_image(task_archive.image, max(span.seconds for span in spans))


class ClusterRunner(BaseRunner):
    def __init__(
        self,
        settings: Settings,
        job: Path | Ledger,
        open_on_worker: Callable[[WorkerContext], Runner] = worker_runner,
    ) -> None:
        prepare = partial(_engine_reason, open_on_worker)
        with ExitStack() as stack:
            self.cluster = stack.enter_context(Cluster(settings, prepare))
            self.ledger = ledger_for(job)
            stack.pop_all()
        self.settings = settings
        self._task_archives: dict[Path, TaskArchive] = {}

    def submit(
        self, task: TaskFolder, agent: Agent, options: TrialOptions | None = None
    ) -> Future[Trial]:
        options, fill, name = options or TrialOptions(), self.ledger.plan(), agent.name

        def finish(answer: tuple[TrialArchive, Moves]) -> Trial:
            archive, moves = answer
            return fill(archive.save(self.ledger.folder, moves))

        def fail(error: Exception) -> Trial:
            is_ours = isinstance(error, ClusterError)
            fault = TrialError("EngineError", str(error)) if is_ours else as_trial_error(error)
            return fill(self.ledger.write_failure(task.path, task.name, name, fault, options))

        try:
            own = self._task_archive(task)
            base = self._task_archive(options.applied.base) if options.applied else own
            agent = _portable(agent, task, self.settings)
        except (SeatrialError, OSError) as error:
            return ready(fail(error))
        return self.cluster.submit(
            partial(_run_trial, own, base, agent, options),
            finish,
            fail,
            folders=list({own.folder, base.folder}),
            image=own.image,
            label=f"{task.name}, {name}",
        )

    def progress(self) -> Progress:
        activities = self.cluster.activities()
        distinct = tuple(dict.fromkeys(activities))
        return Progress(self.cluster.description, self.job(), distinct, len(activities))

    def _close(self) -> None:
        self.cluster.close()
        self.ledger.save(finished=True)

    def _task_archive(self, task: TaskFolder) -> TaskArchive:
        if task.path not in self._task_archives:
            self._task_archives[task.path] = TaskArchive.of(task, self.settings)
        return self._task_archives[task.path]


def _portable(agent: Agent, task: TaskFolder, settings: Settings) -> Agent:
    if isinstance(agent, AtStep):
        return replace(agent, agent=_portable(agent.agent, task.at(agent.step), settings))
    return agent.portable(task, settings) if isinstance(agent, AgentWithClientFiles) else agent


def _engine_reason(open_on_worker: Callable[[WorkerContext], Runner], worker: WorkerContext) -> str:
    return open_on_worker(worker).context.engine_reason


def archive_from(worker: WorkerContext, trial: Trial) -> TrialArchive:
    notes = (*trial.notes, f"It ran on the worker {worker.name}.")
    return TrialArchive.of(replace(trial, notes=notes))


def _run_trial(
    own: TaskArchive, base: TaskArchive, agent: Agent, options: TrialOptions, worker: WorkerContext
) -> tuple[TrialArchive, Moves]:
    task, base_copy = own.unpack(worker), replace(base.task, path=worker.path(base.folder))
    if options.applied:
        options = replace(options, applied=replace(options.applied, base=base_copy))
    trial = worker_runner(worker).submit(task, agent, options).result()
    moves = {task.path: base.task.origin, base_copy.path: base.task.origin}
    note_image(worker, own, [trial])
    try:
        return archive_from(worker, trial), moves
    finally:
        shutil.rmtree(trial.path, ignore_errors=True)
