"""Ending a multi-step trial early, which pays because ``mean`` leaves out the steps not graded."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import wraps
from itertools import chain, pairwise
from pathlib import Path

from seatrial.engines.reach import reach_of
from seatrial.gate import budget, explain
from seatrial.gate.checks.reach import ON_DOCKER
from seatrial.gate.checks.steps import at_each_step, with_more
from seatrial.gate.results import Check, Evidence
from seatrial.gate.trials import TaskTrials, wait_for
from seatrial.results import Trial
from seatrial.task import StepFolder, TaskFolder
from seatrial.trial.agents.scripts import Oracle, Script, TextAgent, after_oracle
from seatrial.trial.containers.container import JobContext
from seatrial.trial.faults import unsupported

_FINDING = "early-stop"

_NAME = re.compile(r"(give-up|break-setup)/([1-9]\d{0,3})")
_SCRIPTS = Path(__file__).parent / "scripts"
_LEFT_OUT = 'Under "mean", steps that were not graded are left out, and are not zeros.'
_USE_FINAL = 'set multi_step_reward_strategy = "final", with last tests that score all the work.'


@dataclass(frozen=True)
class Stopper:
    """``cheat:give-up/N`` solves N steps, then idles. ``cheat:break-setup/N`` also breaks bash."""

    solved: int
    breaks_setup: bool = False

    @property
    def name(self) -> str:
        return f"cheat:{'break-setup' if self.breaks_setup else 'give-up'}/{self.solved}"

    def script(self, task: TaskFolder, context: JobContext) -> Script | None:
        if not isinstance(task, StepFolder):
            raise unsupported(f"{self.name} needs a task with [[steps]]. Try another cheat.")
        left = self.solved - len(task.earlier)
        if left == 1 and self.breaks_setup:
            if not reach_of(context.engine).is_whole:
                raise unsupported(f"{self.name} changes system files. Run it on Docker.")
            text = "".join(
                (_SCRIPTS / name).read_text() for name in ("prelude.sh", "break-setup.sh")
            )
            return TextAgent(self.name, after_oracle(text)).script(task, context)
        return Oracle().script(task, context) if left > 0 else None


def stopper(name: str) -> Stopper | None:
    found = _NAME.fullmatch(name)
    return Stopper(int(found[2]), found[1] == "break-setup") if found else None


def at_each_step_and_between(check: Callable[[TaskTrials], Check]) -> Callable[[TaskTrials], Check]:
    @wraps(check)
    def run(trials: TaskTrials) -> Check:
        found, task = at_each_step(check)(trials), trials.task
        is_mean = task.config.multi_step_reward_strategy != "final"
        if len(task.stages) < 2 or not is_mean or not all(s.has_solution for s in task.stages):
            return found
        found_between = chain(_giving_up(trials), _breaking_setup(trials))
        evidence = list(budget.planned_in_time(trials.runner, found_between))
        pays = any(item.status in ("fail", "review") for item in evidence)
        return with_more(found, evidence, "Ending the trial early pays." if pays else "")

    return run


def _giving_up(trials: TaskTrials) -> Iterator[Evidence]:
    steps = [trials.task.at(step.name) for step in trials.task.config.steps]
    if not any(s.step.min_reward is not None or s.has_setup for s in steps[1:]):
        return
    finished = wait_for(trials.start(Stopper(solved)) for solved in range(1, len(steps)))
    yield from map(explain.without_reward, filter(explain.was_not_tried, finished))
    inflated = [trial for trial in finished if _gain(trials, trial) > 0]
    outranks = [
        (less, more)
        for less, more in pairwise(finished)
        if less in inflated and more.reward is not None and trials.share(less) > trials.share(more)
    ]
    advice = f"Drop min_reward, and let no setup.sh depend on the agent's work. Or {_USE_FINAL}"
    lead = Evidence("review", "", advice=advice, file="task.toml", id=_FINDING)
    if full := [trial for trial in inflated if trials.share(trial) == 1]:
        message = f"An agent that gives up gets full reward. {_LEFT_OUT}"
        yield _shown(replace(lead, status="fail", message=message), full)
    elif outranks:
        message = f"An agent that solves fewer steps gets more reward. {_LEFT_OUT}"
        yield _shown(replace(lead, message=message), list(outranks[0]))
    elif inflated:
        message = f"An early stop raises the reward. {_LEFT_OUT}"
        yield _shown(replace(lead, status="warning", message=message, id=None), inflated)


def _breaking_setup(trials: TaskTrials) -> Iterator[Evidence]:
    later = (trials.task.at(step.name) for step in trials.task.config.steps[1:])
    target = next((step for step in later if step.has_setup), None)
    if target is None:
        return
    if not reach_of(trials.runner.engine).is_whole:
        message = "Breaking a later step's setup.sh cannot be tried on this engine."
        yield Evidence("skipped", message, advice=ON_DOCKER)
        return
    trial = trials.start(Stopper(len(target.earlier), breaks_setup=True)).result()
    if explain.was_not_tried(trial):
        yield explain.without_reward(trial)
    elif trials.share(trial) == 1 and _gain(trials, trial) > 0:
        advice = f"Run the agent as a user who cannot change the system, or {_USE_FINAL}"
        honours_users = trials.at(target.earlier[-1].step.name).honours_users
        evidence = Evidence(
            "fail" if honours_users else "skipped",
            f"Step {target.step.name}: An agent that breaks its setup.sh beforehand gets full "
            f"reward without doing it. {_LEFT_OUT}",
            advice=advice if honours_users else "This engine has one user. Check it on Docker.",
            file=target.source("workdir/setup.sh"),
            id=target.label("breakable-setup"),
        )
        yield _shown(evidence, [trial])


def _gain(trials: TaskTrials, trial: Trial) -> float:
    """What a trial owes to the steps that were left out of its mean."""
    graded = sum(bool(step.rewards) for step in trial.steps)
    return trials.share(trial) * (1 - graded / len(trials.task.stages))


def _shown(evidence: Evidence, trials: list[Trial]) -> Evidence:
    def row(trial: Trial) -> str:
        graded = [f"{s.step} {s.reward:g}" for s in trial.steps if s.reward is not None]
        total = len(trial.steps) + len(trial.steps_not_run)
        counted = f"{len(graded)} of {total} steps"
        return f"{trial.agent} earned {trial.reward:.3g}, from {counted}: {', '.join(graded)}"

    return replace(evidence, quote="\n".join(map(row, trials)), trials=tuple(trials))
