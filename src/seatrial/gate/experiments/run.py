"""Running experiments, each by the shortest way that gives the same reward."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass
from functools import partial
from itertools import chain

from seatrial.gate import budget, explain
from seatrial.gate.attempt import Attempt, Plan
from seatrial.gate.deliverables.facts import TaskFacts, mentions
from seatrial.gate.experiments.experiment import (
    Experiment,
    ExperimentOutcome,
    ExperimentResult,
    ExperimentResults,
    Planner,
)
from seatrial.gate.experiments.shortcuts import handoff, loan_for
from seatrial.gate.results import Evidence
from seatrial.gate.screening.screen import Loan
from seatrial.gate.trials import TaskTrials, Win
from seatrial.results import Trial, bucket
from seatrial.trial.options import SCREENED_NOTE, TrialOptions
from seatrial.trial.patience import busy_command
from seatrial.trial.turn import has_same_artifacts

# A mutant's code may loop for ever, and a verifier's own limit is often ten minutes.
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 20, 4
_DEADLINE = re.compile(r"(?i)(?:time_?out|time_?limit|deadline|alarm)\w*[^\n\d]{1,25}(\d+)")
_OF_THE_TESTS = re.compile(r"/tests\b|pytest|unittest")


@dataclass(eq=False)
class _Run:
    """An experiment, and its latest trial."""

    experiment: Experiment
    future: Future[Trial]
    loan: Loan | None = None
    defers: bool = False
    """Whether a screened win is proved later."""


def run_experiments(
    trials: TaskTrials,
    experiments: Iterable[Experiment],
    planners: Iterable[Planner] = (),
    *,
    proves_later: bool = False,
) -> ExperimentResults:
    """Each starts as soon as it is planned, so a planner's own trials leave no core idle.

    With ``proves_later``, a screened win is left for `with_proofs`, which reruns one a finding.
    """
    # What is found must be proved before a budget ends.
    defers = proves_later and not trials.options.deadline
    planned, runs, obstacles = [], [], []
    of_planners = (one for planner in planners for one in planner.plan(trials))
    for one in budget.planned_in_time(trials.runner, chain(experiments, of_planners)):
        if isinstance(one, Evidence):
            obstacles.append(one)
            continue
        planned.append(one)
        if not one.is_spare or trials.options.fresh:
            runs.append(_start(trials, one, defers))
    spares = [] if trials.options.fresh else [one for one in planned if one.is_spare]
    spared = {one.cause for one in spares}
    first = [run for run in runs if run.experiment.cause in spared]
    results, needless = _until_proved(trials, _finish(trials, first), spares)
    results += _finish(trials, [run for run in runs if run not in first])
    return ExperimentResults.of(planned, results, obstacles, needless)


def measure(trials: TaskTrials, attempt: Attempt, keep: str | None = None) -> Trial:
    """Run a control or a recording, which judges nothing. ``keep`` is a folder to copy out."""
    return trials.start(attempt, TrialOptions(handoff=handoff(trials, attempt), keep=keep)).result()


def passes(trials: TaskTrials, control: Attempt) -> bool:
    """Whether a control earns full reward. Only a fresh container can say that it does not."""
    if loan := loan_for(trials, control):
        trial = _try_out(trials, control, loan=loan).result()
        if trials.share(trial) == 1:
            trials.keep(control, trial)
            return True
    return trials.share(measure(trials, control)) == 1


def _until_proved(
    trials: TaskTrials, results: list[ExperimentResult], spares: Sequence[Experiment]
) -> tuple[list[ExperimentResult], list[Experiment]]:
    """Try a few spares at a time. Those that prove needless are returned beside the results."""
    needless, at_once = [], trials.runner.settings.at_once
    for start in range(0, len(spares), at_once):
        proved = {r.experiment.cause for r in results if r.outcome == "unexpected" and r.share == 1}
        some = spares[start : start + at_once]
        needless += [one for one in some if one.cause in proved]
        runs = [_start(trials, one) for one in some if one.cause not in proved]
        results = [*results, *_finish(trials, runs)]
    return results, needless


def _start(trials: TaskTrials, experiment: Experiment, defers: bool = False) -> _Run:
    agent = experiment.agent
    is_likeliest = experiment.tampers and not experiment.is_spare
    trials.order.expect(agent, agent.name if is_likeliest else experiment.kind)
    if not isinstance(agent, Attempt):
        return _Run(experiment, trials.start_afresh(agent))
    trials.plans[agent.name] = Plan(agent, experiment.kind, experiment.expect == "reject")
    if experiment.wider and not trials.options.fresh:
        return _Run(experiment, _try_out(trials, experiment.wider))
    loan = None if experiment.tampers else loan_for(trials, agent)
    future = _try_out(trials, agent, may_loop=experiment.may_loop, loan=loan)
    return _Run(experiment, future, loan, defers and experiment.expect != "accept")


def _finish(trials: TaskTrials, runs: Sequence[_Run]) -> list[ExperimentResult]:
    """Wait for the trials, and run more wherever a shortcut has settled nothing."""
    screened = {}
    for run in _as_they_end(trials, runs):
        if second := _second_trial(trials, run):
            screened[run], run.future = run.future.result(), second
    if spot := _for_a_spot_check(trials, [run for run in runs if run not in screened]):
        screened[spot], spot.future = spot.future.result(), _unscreened(trials, spot.experiment)
    for run in _as_they_end(trials, list(screened)):
        if run.loan and screened[run].rewards != run.future.result().rewards:
            run.loan.screen.distrust()
    _vouch(trials, [run for run in _as_they_end(trials, runs) if run not in screened])
    return [_result(trials, run) for run in _as_they_end(trials, runs)]


def _as_they_end(trials: TaskTrials, runs: Sequence[_Run]) -> Iterator[_Run]:
    """Less those that the budget left out."""
    waiting = bucket(runs, lambda run: run.future)
    for future in as_completed(waiting):
        if budget.in_time(trials.runner, future.result):
            yield from waiting[future]


def _second_trial(trials: TaskTrials, run: _Run) -> Future[Trial] | None:
    experiment, first = run.experiment, run.future.result()
    if experiment.wider and first.agent.endswith(experiment.wider.name):
        is_settled = not explain.was_not_tried(first) and has_same_artifacts(first, trials.nop())
        return None if is_settled else _unscreened(trials, experiment)
    if experiment.may_loop and _was_busy_itself(trials.facts(), first):
        return trials.start(experiment.agent, TrialOptions(number=1))
    if SCREENED_NOTE not in first.notes or explain.was_stopped(first):
        return None
    outcome = _outcome(trials, experiment, first)
    is_settled = not first.error and (
        outcome == "expected" or (outcome == "unexpected" and run.defers)
    )
    return None if is_settled else _unscreened(trials, experiment)


def _for_a_spot_check(trials: TaskTrials, runs: Sequence[_Run]) -> _Run | None:
    """A control cannot show that something left behind makes the tests stricter. This can."""
    if trials.runner.out_of_time:
        return None
    caught = [
        (run.loan.number, run)
        for run in _as_they_end(trials, runs)
        if run.loan and run.loan.slot and run.experiment.expect == "reject"
        if _outcome(trials, run.experiment, run.future.result()) == "expected"
    ]
    return max(caught, key=lambda pair: pair[0])[1] if caught else None


def _vouch(trials: TaskTrials, runs: Sequence[_Run]) -> None:
    """A screened result stands only if the solution then passed in the same container."""
    loans = [(run, run.loan) for run in runs if run.loan and run.loan.slot]
    for run, loan in loans:
        if trials.share(run.future.result()) == 1:
            loan.screen.count_as_control(loan)
    last = {loan.slot: loan for _, loan in sorted(loans, key=lambda pair: pair[1].number)}
    doubtful = (loan for loan in last.values() if not loan.screen.vouches_for(loan))
    controls = [partial(loan.screen.seek_control, loan) for loan in doubtful]
    budget.in_time(trials.runner, lambda: trials.runner.call_all(controls))
    for run, loan in loans:
        if loan.screen.vouches_for(loan):
            trials.keep(run.experiment.agent, run.future.result())
        else:
            run.future = _unscreened(trials, run.experiment)
    for loan in last.values():
        loan.screen.close_spares()


def _unscreened(trials: TaskTrials, experiment: Experiment) -> Future[Trial]:
    assert isinstance(experiment.agent, Attempt)
    return _try_out(trials, experiment.agent, may_loop=experiment.may_loop)


def _was_busy_itself(facts: TaskFacts, trial: Trial) -> bool:
    """Whether the verifier was stopped for its own work, and so is owed the task's whole limit."""
    command = busy_command(trial) or ""
    is_delivered = any(mentions(command, program.path) for program in facts.programs)
    return bool(_OF_THE_TESTS.search(command)) and not (is_delivered or facts.tests_load_code)


def _result(trials: TaskTrials, run: _Run) -> ExperimentResult:
    experiment, trial = run.experiment, run.future.result()
    outcome = _outcome(trials, experiment, trial)
    if outcome == "unexpected":
        screen = run.loan.screen if run.loan and SCREENED_NOTE in trial.notes else None
        trials.wins[trial.path] = Win(trial, partial(_unscreened, trials, experiment), screen)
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
    trials: TaskTrials, attempt: Attempt, *, may_loop: bool = False, loan: Loan | None = None
) -> Future[Trial]:
    may_be_as_nop = not (attempt.after_oracle or trials.options.fresh)
    options = TrialOptions(
        handoff=handoff(trials, attempt),
        same_as=trials.nop() if may_be_as_nop else None,
        verifier_timeout=_early_timeout(trials) if may_loop else None,
        lender=loan,
    )
    return trials.start(attempt, options)


def _early_timeout(trials: TaskTrials) -> float:
    """A wait pays only if the tests have a deadline of their own that ends it."""
    spans = [trial.timings.get("tests") for trial in (trials.nop(), trials.oracle())]
    deadlines = map(int, _DEADLINE.findall(trials.facts().tests_text))
    wait = _PATIENCE_SECONDS if any(one < _PATIENCE_SECONDS for one in deadlines) else 1
    return wait + _PATIENCE_FACTOR * max(s.seconds if s else 0 for s in spans)
