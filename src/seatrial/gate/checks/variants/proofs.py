"""Making sure that a rejected answer was right, and was rejected for the reason that we give."""

import re
import shlex
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.variants.demand import Demand
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.experiments.run import measure, passes
from seatrial.gate.outcomes import TestOutcome, failures_in
from seatrial.gate.repairs.patch import Patch
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial
from seatrial.task import StepFolder, load_task
from seatrial.trial.agents.scripts import Agent

_MAX_FOLDERS = 50


@dataclass(frozen=True, eq=False)
class Rejection:
    demand: Demand
    trial: Trial

    @cached_property
    def failures(self) -> list[TestOutcome]:
        return failures_in(self.trial)


def proved(trials: TaskTrials, texts: TaskTexts, found: Sequence[Rejection]) -> list[Rejection]:
    found = [one for one in found if _is_at_its_assertion(one)]
    mirrors = {one: _with_tests_changed(trials, texts, one.demand) for one in found}
    return [
        one
        for one, started in mirrors.items()
        if all(trials.share(future.result()) == 1 for future in started)
        if not one.demand.twin or passes(trials, one.demand.twin)
        if not _is_in_unread_files(trials, one.demand)
    ]


def start_patched(trials: TaskTrials, patch: Patch, *agents: Agent) -> list[Future[Trial]]:
    """Trials of a patched copy of the task. A link that leads out of it is not written through."""
    home = patch.task_path.resolve()
    own_files = {
        n: data for n, data in patch.files.items() if (home / n).resolve().is_relative_to(home)
    }
    patch = Patch(patch.task_path, own_files)
    task = load_task(patch.copy_of_task(trials.runner.context.settings))
    with closing(TaskTrials(task, trials.expectations, trials.runner, trials.options)) as whole:
        own = whole.at(trials.task.step.name) if isinstance(trials.task, StepFolder) else whole
        return [own.start(agent) for agent in agents]


def _is_at_its_assertion(rejection: Rejection) -> bool:
    lines = [f"{p.text} {test.message}" for test in rejection.failures for p in test.places]
    return not lines or any(re.search(rejection.demand.checked_by, line) for line in lines)


def _with_tests_changed(
    trials: TaskTrials, texts: TaskTexts, demand: Demand
) -> list[Future[Trial]]:
    """If it passes once the tests have the new word too, then the word was all that they minded.

    It does not if the word was a tool's or a library's, or a checksum has gone wrong.
    """
    if not demand.swap:
        return []
    patch = Patch(trials.task.path, demand.swap.to_files(texts.tests))
    if demand.kind == "unstated-path":  # A separate verifier gets only what is listed.
        patch.files |= demand.swap.to_files({"task.toml": patch.read("task.toml")})
    return start_patched(trials, patch, demand.attempt)


def _is_in_unread_files(trials: TaskTrials, demand: Demand) -> bool:
    """A large project is not read whole, so the agent's own container is searched."""
    unread = trials.facts().survey.unread
    if not (demand.swap and unread):
        return False
    folders = sorted({"/".join(path.split("/")[:3]) for path in unread})
    if len(folders) > _MAX_FOLDERS:
        folders = sorted({"/".join(path.split("/")[:2]) for path in unread})
    search = shlex.join(["grep", "-rqsiwF", "--exclude-dir=.git", "--", demand.swap.old, *folders])
    name = demand.attempt.name.replace("variant:", "control:sight-")
    look = Attempt(name, "looks for a word", commands=f"if {search}; then exit 1; fi")
    return measure(trials, look).agent_failed
