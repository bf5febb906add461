"""Running the checks of one task that need trials."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

from seatrial.gate import budget
from seatrial.gate.checks.advice import with_fitting_advice
from seatrial.gate.checks.reach import within_reach
from seatrial.gate.experiments.proofs import with_proofs
from seatrial.gate.explanations import without_step
from seatrial.gate.matrix.recording import with_tried
from seatrial.gate.results import Check, Evidence, worst
from seatrial.gate.trials import TaskTrials
from seatrial.gate.unseen import is_unseen
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.trial.faults import TRIAL_FAILURES, as_trial_error

TrialCheck = Callable[[TaskTrials], Check]


def run_checks(
    trials: TaskTrials, checks: Mapping[str, TrialCheck], record: Callable[[Check], None]
) -> None:
    def run(name: str) -> None:
        check = budget.in_time(trials.runner, lambda: _run_check(name, checks[name], trials))
        record(budget.never_a_pass(check or budget.unfinished(name)))

    trials.runner.stop_at(trials.options.deadline)
    # Together, so that no core idles, and `TrialOrder` can choose among all their trials.
    with closing(trials), ThreadPoolExecutor(len(checks), "seatrial-check") as pool:
        others = {name: pool.submit(run, name) for name in checks if name != "oracle"}
        if trials.options.deadline:  # A repeat must not hold a thread while they are planning.
            trials.order.before_repeats = list(others.values())
        if "oracle" in checks:
            run("oracle")
        for other in others.values():
            other.result()


def _run_check(name: str, check: TrialCheck, trials: TaskTrials) -> Check:
    try:
        found = within_reach(name, partial(with_proofs, check), trials)
        found = with_fitting_advice(found, trials.task)
        return with_tried(_with_settled(found, trials.expectations), trials)
    except TRIAL_FAILURES as error:
        return Check(name, "error", as_trial_error(error).message)
    except Exception as error:  # One check, perhaps another package's, must not end a batch.
        trials.runner.cancel.check()
        cause = f"{type(error).__name__}: {error}"
        return Check(name, "error", f"The check itself failed: {cause}. Report this to its makers.")


def _with_settled(check: Check, settled: Expectations) -> Check:
    """A settled finding stays visible, and no longer decides the check."""

    def settle(item: Evidence) -> Evidence:
        if item.id is None or not (item.status in ("fail", "review") or is_unseen(item)):
            return item
        # A lead that became a case is judged there.
        cases = (
            case for case in settled.case if case.settles == item.id and item.status == "review"
        )
        as_case = next((f"The case {case.name} judges it." for case in cases), None)
        reason = settled.reason_for(item.id) or settled.reason_for(without_step(item.id)) or as_case
        return replace(item, status="accepted", reason=reason) if reason else item

    evidence = tuple(map(settle, check.evidence))
    if evidence == check.evidence:
        return check
    count = sum(item.status == "accepted" for item in evidence)
    return replace(
        check,
        status=worst(evidence),
        evidence=evidence,
        gaps=(*(item.message for item in check.evidence if is_unseen(item)), *check.gaps),
        summary=f"{check.summary} Settled: {count}.",
    )
