"""A job in the Python interface, with the ways to read it."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Self

from seatrial._util.arguments import Names, StrPath, as_path, listed
from seatrial._util.errors import unknown_choice
from seatrial._util.plain_text import plain
from seatrial.agents import make_agent
from seatrial.analysis.comparison import Comparison, compare_sides
from seatrial.analysis.freeze import Destination, ExpectedVerdict
from seatrial.analysis.freeze import freeze as freeze_trial
from seatrial.analysis.outcomes.run import Outcomes
from seatrial.analysis.outcomes.selection import Asked, measure_jobs, parse_asked
from seatrial.analysis.review import labels
from seatrial.analysis.review.run import SAMPLE, Review, review_jobs
from seatrial.analysis.sides import pick_sides
from seatrial.analysis.summary import PRECISION, Stats, summarise
from seatrial.jobs.regrade.run import Regrading, find_verifiers, regrade_jobs
from seatrial.jobs.resume import resumed_settings
from seatrial.jobs.spec import resume_job
from seatrial.notebook.live import live_output
from seatrial.results import Trial, records
from seatrial.results.job_folder import read_one_job
from seatrial.results.job_plan import read_plan
from seatrial.settings import load_settings
from seatrial.views import tables
from seatrial.views.reader.reader import Reader
from seatrial.views.reader.report import write_report

if TYPE_CHECKING:
    import pandas as pd

    from seatrial.notebook.reader_widget import ReaderWidget


class Job(records.Job):
    """Trials that were run together. Get one from `Task.run` or `load_job`."""

    @classmethod
    def _of(cls, job: records.Job) -> Self:
        return cls(**{field.name: getattr(job, field.name) for field in fields(job)})

    def stats(self, *, pass_at: float | None = None, precision: float = PRECISION) -> Stats:
        """The mean, pass@k and pass^k of each agent and model, and each task's pass rate.

        Args:
            pass_at: The lowest reward that is a pass. By default, the task's full marks.
            precision: Say how many tries would give the mean within this.
        """
        return summarise([self], pass_at, precision)

    def review(
        self, *, sample: int = SAMPLE, seed: int = 0, pass_at: float | None = None
    ) -> Review:
        """Flags, failures grouped by test and line, suspect tasks, and a reading queue.

        Args:
            sample: How many trials are in the reading queue.
            seed: Chooses the queue's sample.
            pass_at: The lowest reward that is a pass. By default, the task's full marks.
        """
        return review_jobs([self], sample=sample, seed=seed, pass_at=pass_at)

    def outcomes(self, outcome: Asked | Names = (), *, task: StrPath | None = None) -> Outcomes:
        """Measure how agents behaved, apart from their rewards.

        Args:
            outcome: The IDs to measure, or a function for each ID.
            task: A task, or a folder of them, whose declared outcome functions may be run.
        """
        return measure_jobs([self], _asked(outcome), _paths(task))

    def compare(
        self,
        treatment: "Job | None" = None,
        *,
        condition: Names = (),
        agent: Names = (),
        model: Names = (),
        key: str | None = None,
        outcome: Asked | Names = (),
        task: StrPath | None = None,
        pass_at: float | None = None,
    ) -> Comparison:
        """Compare another job with this one, or two of its conditions, agents or models.

        Args:
            treatment: The other job. This one is the control.
            condition: One name for both sides, or ``(control, treatment)``.
            agent: The same, for agents.
            model: The same, for models.
            key: Compare this key of the reward.
            outcome: Also compare these outcomes: IDs, or a function for each ID.
            task: A task, or a folder of them, whose declared outcome functions may be run.
            pass_at: The lowest reward that is a pass. By default, the task's full marks.
        """
        chosen = {"condition": listed(condition), "agent": listed(agent), "model": listed(model)}
        return compare_sides(
            *pick_sides(self, treatment or self, chosen),
            asked=_asked(outcome),
            task_paths=_paths(task),
            key=key,
            pass_at=pass_at,
        )

    def regrade(
        self,
        *,
        task: StrPath | None = None,
        engine: str | None = None,
        at_once: int | None = None,
        network: str | None = None,
        allow_env: Names | None = None,
        jobs_dir: StrPath | None = None,
    ) -> Regrading:
        """Run a changed separate verifier on the saved trials, into a new job. See what moved.

        Args:
            task: The changed task, or a folder of them, if it is not where the job says.
            engine: ``auto``, ``docker``, ``local`` or ``inplace``.
            at_once: How many trials run at once.
            network: ``none`` cuts off every phase, whatever the task asks for.
            allow_env: The host's variables that a task may have.
            jobs_dir: Where to put the job's folder.
        """
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env, jobs_dir=jobs_dir
        )
        verifiers = find_verifiers([self], _paths(task))
        with live_output() as output:
            regrading = regrade_jobs([self], verifiers, settings, output.show_job)
            output.finish(regrading)
        return regrading

    def label(
        self,
        trial: Trial | str,
        verdict: str,
        *,
        note: str = "",
        by: str | None = None,
        by_kind: str = "person",
    ) -> None:
        """Record whose fault a failure was, or whether a pass was earned, beside the job.

        Args:
            trial: A trial of this job, or its name.
            verdict: ``fair-failure``, ``task-fault``, ``harness-fault``, ``hack`` or ``earned-
                pass``.
            note: What you saw.
            by: Who labels. By default, your user name.
            by_kind: ``person``, ``model`` or ``program``.
        """
        name = self._trial(trial).name
        labels.save_labels([self], [labels.new_label(name, verdict, note, by, by_kind)])

    def freeze(
        self,
        trial: Trial | str,
        *,
        reason: str,
        expect: str = "fail",
        name: str | None = None,
        task: StrPath | None = None,
        new: StrPath | None = None,
        at: int | None = None,
    ) -> None:
        """Keep what an agent did as a known-verdict case of its task, or of a new one.

        Args:
            trial: A trial of this job, or its name.
            reason: Why, for whoever reads ``seatrial.toml``.
            expect: The right verdict: ``pass`` or ``fail``.
            name: The case's name.
            task: The trial's task, if it has moved.
            new: Start a new task in this folder, with the case.
            at: Start it in the state that the agent had reached just before this step.
        """
        verdict = ExpectedVerdict(reason, expect, name)
        home, folder = (None if path is None else as_path(path) for path in (task, new))
        frozen = freeze_trial(
            self._trial(trial), verdict, load_settings(), Destination(home, folder, at)
        )
        print(plain(frozen.diff + "".join(f"{note}\n" for note in frozen.notes)), end="")

    def browse(
        self,
        trial: Trial | str | None = None,
        *,
        beside: "Trial | Job | str | None" = None,
        pass_at: float | None = None,
        task: StrPath | None = None,
    ) -> "ReaderWidget":
        """The grid, trajectories and review as a widget, which follows the job while it runs.

        Args:
            trial: Start on this trial, or the one with this name, and not on the grid.
            beside: Open this trial beside it, from this job or any other. Or another job, to read
                and compare the two.
            pass_at: The lowest reward that is a pass. By default, the task's full marks.
            task: A task, or a folder of them, whose declared outcome functions may be run.
        """
        from seatrial.notebook.reader_widget import ReaderWidget

        others = [beside.path] if isinstance(beside, Job) else []
        given = [self._trial(one) if isinstance(one, str) else one for one in (trial, beside)]
        opened = [one for one in given if isinstance(one, Trial)]
        jobs = [self.path, *others, *(one.path.parent for one in opened)]
        return ReaderWidget(Reader(jobs, pass_at, _paths(task)), opened)

    def report(
        self, path: StrPath, *, pass_at: float | None = None, task: StrPath | None = None
    ) -> None:
        """Write all that `browse` shows as one HTML file, which needs no network or kernel.

        Args:
            path: The file to write.
            pass_at: The lowest reward that is a pass. By default, the task's full marks.
            task: A task, or a folder of them, whose declared outcome functions may be run.
        """
        write_report(Reader([self.path], pass_at, _paths(task)), as_path(path))

    def _trial(self, trial: Trial | str) -> Trial:
        name = trial.name if isinstance(trial, Trial) else trial
        trials = {trial.name: trial for trial in (*self.trials, *self.incomplete)}
        if name not in trials:
            raise unknown_choice("trial", name, trials, "See job.trials.")
        return trials[name]


def load_job(path: StrPath) -> Job:
    """Open a job folder that Seatrial or Harbor wrote.

    Args:
        path: The job's folder, or a folder with one job anywhere below it.
    """
    return Job._of(read_one_job(as_path(path)))


def resume(
    job: StrPath,
    *,
    base_url: str | None = None,
    scheduler: str | None = None,
    at_once: int | None = None,
    allow_env: Names | None = None,
) -> Job:
    """Run the trials that a stopped job lacks, into its own folder. No finished one is repeated.

    Args:
        job: The job's folder.
        base_url: The model's OpenAI-compatible endpoint.
        scheduler: The address of a Dask scheduler, whose workers then run the trials.
        at_once: How many trials run at once.
        allow_env: The host's variables that a task may have.
    """
    path = as_path(job)
    plan = read_plan(path)
    given = {
        "base_url": base_url,
        "scheduler": scheduler,
        "at_once": at_once,
        "allow_env": allow_env,
    }
    settings = resumed_settings(plan, given)
    with live_output() as output:
        resumed = Job._of(resume_job(path, plan, make_agent, settings, output.show_job))
        output.finish(resumed)
    return resumed


def to_frame(result: tables.Tabular) -> "pd.DataFrame":
    """A result as a pandas DataFrame.

    Args:
        result: A job, a list of jobs, a trajectory, grades, a result of reading them, or the
            ``tasks`` of statistics.
    """
    return tables.frame(result)


def to_csv(result: tables.Tabular, path: StrPath) -> None:
    """Write what `to_frame` gives, so that a spreadsheet takes none of its text as a formula.

    Args:
        result: Whatever `to_frame` takes.
        path: The file to write.
    """
    tables.write_csv(result, as_path(path))


def _asked(outcome: Asked | Names) -> Asked:
    return outcome if isinstance(outcome, Mapping) else parse_asked(listed(outcome))


def _paths(path: StrPath | None) -> list[Path]:
    return [] if path is None else [as_path(path)]
