"""A job of some tries at each task under each condition: starting one, and resuming one."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial.jobs import resume
from seatrial.jobs.conditions import apply_condition, require_declared
from seatrial.jobs.ledger import Ledger
from seatrial.jobs.runner import BaseRunner, Runner, Watcher, default_jobs_dir
from seatrial.results import Job, Trial
from seatrial.results.job_plan import JobPlan, claimed, write_plan
from seatrial.settings import Settings
from seatrial.task.seatrial_toml.tables import NO_CONDITION
from seatrial.task.snapshots import Snapshots
from seatrial.trial.agents.scripts import Agent
from seatrial.trial.options import TrialOptions

_Try = tuple[Path, str | None, int | None]
"""A task, a condition and a seed."""


@dataclass(frozen=True)
class JobSpec:
    """Some tries at each task, under each condition."""

    agent: str
    tries: int
    make_agent: Callable[[str], Agent]
    conditions: Sequence[str] = ()
    seed: int | None = None
    """Of the first try under each condition. Each later try has the next."""

    def run(
        self, paths: Sequence[Path], snapshots: Snapshots, settings: Settings, watcher: Watcher
    ) -> Job:
        agent = self.make_agent(self.agent)
        if self.tries < 1:
            raise SeatrialError(f"The number of tries is {self.tries}. Make it 1 or more.")
        require_declared(self.conditions, paths)
        plan = resume.plan_of(paths, self.agent, self.tries, self.conditions, self.seed, settings)
        # The runner closes first, so that the job is saved before another process can resume it.
        with (
            ExitStack() as outer,
            _open_runner(settings, settings.jobs_dir or default_jobs_dir(paths)) as runner,
        ):
            outer.enter_context(claimed(runner.ledger.folder.path))
            write_plan(runner.ledger.folder.path, plan)
            self._run_the_rest(runner, paths, agent, snapshots, watcher)
        return runner.job()

    def _run_the_rest(
        self,
        runner: BaseRunner,
        paths: Sequence[Path],
        agent: Agent,
        snapshots: Snapshots,
        watcher: Watcher,
    ) -> None:
        done = Counter((t.task_path, t.condition, t.seed) for t in runner.job().trials)
        runner.ledger.save(finished=False)
        futures = [f for path in paths for f in self._submit(runner, path, agent, snapshots, done)]
        runner.wait(futures, watcher)

    def _submit(
        self,
        runner: BaseRunner,
        path: Path,
        agent: Agent,
        snapshots: Snapshots,
        done: Counter[_Try],
    ) -> list[Future[Trial]]:
        names = list(dict.fromkeys(self.conditions or [NO_CONDITION]))
        try:
            base = snapshots.take(path)
        except SeatrialError as error:
            return [runner.submit_failure(path, agent, error) for _ in names * self.tries]
        arms = [apply_condition(base, name, agent, snapshots, self.make_agent) for name in names]
        # Conditions take turns, so that a machine that slows down does not favour one.
        futures = []
        for number, (task, actor, applied) in itertools.product(range(self.tries), arms):
            seed = None if self.seed is None else self.seed + number
            key = (base.origin, applied.name if applied else None, seed)
            done[key] -= 1
            if done[key] < 0:
                futures.append(runner.submit(task, actor, TrialOptions(applied=applied, seed=seed)))
        return futures


def resume_job(
    job: Path,
    plan: JobPlan,
    make_agent: Callable[[str], Agent],
    settings: Settings,
    watcher: Watcher,
) -> Job:
    """Run the trials that a job lacks."""
    job, paths = absolute(job), list(map(Path, plan.tasks))
    spec = JobSpec(plan.agent, plan.tries, make_agent, plan.conditions, plan.seed)
    agent = make_agent(plan.agent)
    with claimed(job), Snapshots(settings) as snapshots:
        ledger, rest = resume.reopened(job, snapshots)
        # `auto` must not fall back on another engine halfway through a job.
        if len(engines := {t.engine for t in ledger.job().trials if t.engine}) == 1:
            settings = replace(settings, engine=engines.pop(), chosen=settings.chosen | {"engine"})
        with _open_runner(settings, ledger) as runner:
            resume.clear_away(job, rest)
            spec._run_the_rest(runner, paths, agent, snapshots, watcher)
    return runner.job()


def _open_runner(settings: Settings, job: Path | Ledger) -> BaseRunner:
    if settings.scheduler is None:
        return Runner(settings, job)
    from seatrial.jobs.cluster_runner import ClusterRunner

    return ClusterRunner(settings, job)
