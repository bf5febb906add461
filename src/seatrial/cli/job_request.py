"""What ``seatrial run`` was asked to do: start a job for each agent, or resume one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, short_path
from seatrial.agents import make_agent, plan_job
from seatrial.cli.consent import with_consent
from seatrial.cli.output import command_line, tell
from seatrial.jobs import Watcher, resume
from seatrial.jobs.spec import resume_job
from seatrial.results import Job, job_plan
from seatrial.settings import load_settings
from seatrial.task import find_tasks
from seatrial.task.snapshots import Snapshots

_PASSING_FAULTS = ("EngineError", "HostError")


@dataclass(frozen=True)
class JobRequest:
    """None stands for what was not given."""

    paths: list[Path] | None
    agents: list[str] | None
    tries: int | None
    conditions: list[str] | None
    seed: int | None
    harbor_args: str
    settings: Mapping[str, object]
    yes: bool

    def run(self, watcher: Watcher) -> Iterator[Job]:
        """A job for each agent, so that no mean mixes two. A wrong name stops them all first."""
        if not self.paths:
            raise SeatrialError("Give a task or a folder of tasks, or --resume and a job's folder.")
        tasks = find_tasks(self.paths)
        settings = with_consent(
            load_settings(**self.settings), tasks, yes=self.yes, named=self.paths
        )
        agents = list(dict.fromkeys(self.agents or ["oracle"]))
        harbors = [agent for agent in agents if agent.partition(":")[0] == "harbor"]
        tries = 1 if self.tries is None else self.tries
        plans = []
        for agent in agents:
            words = self.harbor_args if agent in harbors or not harbors else ""
            plans.append(plan_job(agent, tries, self.conditions or (), self.seed, words))
            if agent not in harbors:
                make_agent(agent)
        with Snapshots(settings) as snapshots:
            for plan in plans:
                yield plan.run(tasks, snapshots, settings, watcher)

    def resume(self, job: Path, watcher: Watcher) -> Job:
        """The first command may be repeated with ``--resume``, so long as it asks nothing new."""
        plan = job_plan.read_plan(job)
        agents = list(map(resume.anchored, self.agents or ()))
        asked = {
            "tasks": [str(absolute(task)) for task in find_tasks(self.paths or ())] or None,
            "agent": agents[0] if agents and plan.agent not in agents else None,
            "tries": self.tries,
            "conditions": self.conditions or None,
            "seed": self.seed,
            "harbor_args": self.harbor_args,
        }
        resume.require_same({**plan.model_dump(), "harbor_args": ""}, asked)
        settings = resume.resumed_settings(plan, self.settings)
        settings = with_consent(
            settings, list(map(Path, plan.tasks)), yes=self.yes, named=self.paths or ()
        )
        if others := [agent for agent in agents if agent != plan.agent]:
            tell(f"This job is {plan.agent}'s. It does not run {', '.join(others)}.")
        return resume_job(job, plan, make_agent, settings, watcher)


def offer_to_resume(job: Job) -> str:
    """Nothing, unless resuming is possible and may help."""
    errors = (trial.error for trial in job.trials if trial.error and trial.reward is None)
    may_help = job.unfinished or any(error.kind in _PASSING_FAULTS for error in errors)
    if not (may_help and (job.path / job_plan.FILE).exists()):
        return ""
    return f"To run the rest: {command_line('run', '--resume', short_path(job.path))}"
