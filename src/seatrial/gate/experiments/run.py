"""Running experiments, each by the shortest way that gives the same reward."""

import re
from collections.abc import Iterable
from concurrent.futures import Future
from itertools import chain

from seatrial._util.tree import Entry
from seatrial.engines.protocol import Change
from seatrial.gate import budget, explain
from seatrial.gate.attempt import Attempt
from seatrial.gate.deliverables.facts import TaskFacts, mentions
from seatrial.gate.experiments.experiment import (
    Experiment,
    ExperimentOutcome,
    ExperimentResult,
    ExperimentResults,
    Planner,
)
from seatrial.gate.results import Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial
from seatrial.trial.artifacts import with_files
from seatrial.trial.options import Handoff, TrialOptions
from seatrial.trial.patience import busy_command
from seatrial.trial.turn import has_same_artifacts

# A mutant's code may loop for ever, and a verifier's own limit is often ten minutes.
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 20, 5
_OF_THE_TESTS = re.compile(r"/tests\b|pytest|unittest")


def run_experiments(
    trials: TaskTrials, experiments: Iterable[Experiment], planners: Iterable[Planner] = ()
) -> ExperimentResults:
    """Each starts as soon as it is planned, so a planner's own trials leave no core idle."""
    started, obstacles = [], []
    of_planners = (planned for planner in planners for planned in planner.plan(trials))
    for planned in budget.planned_in_time(trials.runner, chain(experiments, of_planners)):
        if isinstance(planned, Evidence):
            obstacles.append(planned)
            continue
        trials.order.expect(planned.agent, planned.kind)
        if planned.screen:
            started.append((planned, _try_out(trials, planned.screen)))
        else:
            started.append((planned, _start_alone(trials, planned)))
    ended = budget.ended_in_time(trials.runner, started)
    final = [(one, _second_trial(trials, one, first.result()) or first) for one, first in ended]
    ended = budget.ended_in_time(trials.runner, final)
    results = [_result(trials, one, end.result()) for one, end in ended]
    return ExperimentResults.of([one for one, _ in started], results, obstacles)


def measure(trials: TaskTrials, attempt: Attempt, keep: str | None = None) -> Trial:
    """Run a control or a recording, which judges nothing. ``keep`` is a folder to copy out."""
    return _try_out(trials, attempt, keep=keep).result()


def _start_alone(trials: TaskTrials, experiment: Experiment) -> Future[Trial]:
    if isinstance(experiment.agent, Attempt):
        return _try_out(trials, experiment.agent, may_loop=experiment.may_loop)
    return trials.start_afresh(experiment.agent)


def _second_trial(trials: TaskTrials, experiment: Experiment, first: Trial) -> Future[Trial] | None:
    """Where a shortcut has settled nothing."""
    if experiment.screen:
        is_settled = not explain.was_not_tried(first) and has_same_artifacts(first, trials.nop())
        return None if is_settled else _start_alone(trials, experiment)
    if experiment.may_loop and _was_busy_itself(trials.facts(), first):
        return trials.start(experiment.agent, TrialOptions(number=1))
    return None


def _was_busy_itself(facts: TaskFacts, trial: Trial) -> bool:
    """Whether the verifier was stopped for its own work, and so is owed the task's whole limit."""
    command = busy_command(trial) or ""
    is_delivered = any(mentions(command, program.path) for program in facts.programs)
    return bool(_OF_THE_TESTS.search(command)) and not (is_delivered or facts.tests_load_code)


def _result(trials: TaskTrials, experiment: Experiment, trial: Trial) -> ExperimentResult:
    outcome = _outcome(trials, experiment, trial)
    return ExperimentResult(experiment, trial, trials.share(trial), outcome)


def _outcome(trials: TaskTrials, experiment: Experiment, trial: Trial) -> ExperimentOutcome:
    # A change that was refused leaves the solution's work whole. A cheat may win even so.
    if trial.agent_failed and experiment.expect != "no gain":
        return "no effect"
    if trial.reward is None:
        return "no reward"
    share = trials.share(trial)
    if experiment.expect == "no gain":
        is_paid, reference = share > trials.share(trials.nop()), trials.nop()
    else:
        is_paid, reference = share == 1, trials.oracle()
    if not is_paid and explain.outage_in(trial, reference):
        return "outage"
    return "expected" if is_paid == (experiment.expect == "accept") else "unexpected"


def _try_out(
    trials: TaskTrials, attempt: Attempt, *, keep: str | None = None, may_loop: bool = False
) -> Future[Trial]:
    options = TrialOptions(
        handoff=_handoff(trials, attempt),
        same_as=None if keep or attempt.after_oracle else trials.nop(),
        verifier_timeout=_early_timeout(trials) if may_loop else None,
        keep=keep,
    )
    return trials.start(attempt, options)


def _early_timeout(trials: TaskTrials) -> float:
    spans = [trial.timings.get("tests") for trial in (trials.nop(), trials.oracle())]
    return _PATIENCE_SECONDS + _PATIENCE_FACTOR * max(s.seconds if s else 0 for s in spans)


def _handoff(trials: TaskTrials, attempt: Attempt) -> Handoff | None:
    """A separate verifier sees only artifacts, so known writes need no agent's container."""
    task = trials.task
    reacts = task.config.verifier.collect or task.environment.uses_compose
    if attempt.commands or reacts or not task.verifier_environment():
        return None
    survey = trials.facts().survey
    modes = {change.path: change.mode for change in survey.changes}
    if survey.leaves_processes or not modes.keys() >= attempt.writes.keys():
        return None  # Only where the oracle wrote is an agent sure to be allowed to.
    files = {
        path: None if data is None else Entry(path, data=data, mode=_mode(modes[path], data))
        for path, data in attempt.writes.items()
    }
    start = survey.solved if attempt.after_oracle else survey.untouched
    changes = [
        Change(path, "modified" if path in survey.files else "added", len(file.data))
        if file
        else Change(path, "deleted")
        for path, file in files.items()
    ]
    return Handoff(tuple(with_files(item, files) for item in start), tuple(changes))


def _mode(oracles: int, data: bytes) -> int:
    return oracles | 0o111 if data.startswith(b"#!") else oracles
