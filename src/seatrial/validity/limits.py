"""What an audit does not show: in general, and for want of what this one was given."""

from collections.abc import Iterator, Sequence

from seatrial._util.plain_text import first_few
from seatrial.results import Job
from seatrial.validity.names import Names
from seatrial.validity.results import Shift, TaskAudit

ALWAYS = (
    "That these tasks are a representative sample of the capability that they claim to measure.",
    "That a score here transfers to other settings: other tools, limits, prompts or real work.",
    "That no other flaw exists. The cheats and probes are a fixed list, and lint reads no meaning.",
    "Whether a model has seen these tasks in its training.",
)


def of_tasks(tasks: Sequence[TaskAudit], *, approximate: bool) -> Iterator[str]:
    if untried := sum(not task.was_tried for task in tasks):
        yield f"How {untried} of {len(tasks)} tasks behave when they run. They were only read."
    if approximate:
        yield "How the tasks behave in their real images. Some results here are approximate."


def of_other_files(jobs: Sequence[Job], current: Sequence[Job]) -> Iterator[str]:
    if n := sum(len(job.trials) for job in jobs) - sum(len(job.trials) for job in current):
        yield (
            f"What trials of other versions of these tasks would earn now: {n}. "
            "They are in the scores, but in no row or flag."
        )


def of_jobs(
    jobs: Sequence[Job], before: Sequence[Job], shifts: Sequence[Shift], names: Names
) -> Iterator[str]:
    if not jobs:
        yield "How agents fare on these tasks. No job was given."
    trials = [trial for job in jobs for trial in job.trials]
    if others := sorted({trial.task for trial in trials if not names.of(trial)}):
        yield f"Anything of the jobs' other tasks, which are not in this set: {first_few(others)}."
    if unfinished := sum(job.unfinished for job in (*jobs, *before)):
        yield f"What the jobs' unfinished trials would have earned: {unfinished}."
    if problems := [problem for job in (*jobs, *before) for problem in job.problems]:
        yield f"What could not be read from the jobs: {first_few(problems)}"
    if before and not any(shift.kind == "repair" for shift in shifts):
        yield "How repairs moved the scores. No agent and model is in the jobs of both sides."
