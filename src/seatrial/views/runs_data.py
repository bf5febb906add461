"""Statistics, reviews, comparisons and outcomes as JSON. Add to these fields, and rename none."""

from collections.abc import Mapping
from dataclasses import asdict

from seatrial.analysis.comparison import Comparison, Effect, TaskPair
from seatrial.analysis.outcomes.run import Measured, Outcomes
from seatrial.analysis.review.run import Review, TrialReview
from seatrial.analysis.summary import GroupStats, Stats
from seatrial.results.records import Trial
from seatrial.stats.differences import Difference
from seatrial.stats.estimates import CONFIDENCE, Estimate
from seatrial.views.data import Data


def stats_data(stats: Stats) -> Data:
    return {
        "groups": [_group_data(group) for group in stats.groups],
        "confidence": CONFIDENCE,
        "pass_at": stats.pass_at,
        "unfinished": stats.unfinished,
        "problems": list(stats.problems),
    }


def review_data(review: Review) -> Data:
    return {
        "trials": [_reviewed_data(item) for item in review.trials],
        "failures": [
            {
                "task": group.task,
                **asdict(group.failure),
                "trials": [trial.name for trial in group.trials],
                "n_tries": group.n_tries,
            }
            for group in review.failures
        ],
        "suspects": [asdict(suspect) for suspect in review.suspects],
        "queue": [item.trial.name for item in review.queue],
        "seed": review.seed,
        "unfinished": review.unfinished,
        "problems": list(review.problems),
    }


def comparison_data(comparison: Comparison) -> Data:
    return {
        "control": comparison.control,
        "treatment": comparison.treatment,
        "control_agents": list(comparison.control_agents),
        "treatment_agents": list(comparison.treatment_agents),
        "verdict": comparison.verdict,
        "regressed": comparison.regressed,
        "reward": _effect_data(comparison.reward),
        "outcomes": [_effect_data(effect) for effect in comparison.outcomes],
        "flipped": [pair_data(pair) for pair in comparison.flipped],
        "dropped": list(comparison.dropped),
        "lost": list(comparison.lost),
        "warnings": list(comparison.warnings),
    }


def outcomes_data(outcomes: Outcomes) -> Data:
    return {
        "outcomes": [measured_data(row) for row in outcomes.rows],
        "summaries": [
            {**_without(vars(s), "group"), **s.group._asdict()} for s in outcomes.summaries
        ],
        "problems": list(outcomes.problems),
    }


def trial_identity(trial: Trial) -> Data:
    return {
        "name": trial.name,
        "task": trial.task,
        **trial.group._asdict(),
        "seed": trial.seed,
        "reward": trial.reward,
    }


def measured_data(row: Measured) -> Data:
    return {**trial_identity(row.trial), **vars(row.outcome), "failed": row.failed}


def pair_data(pair: TaskPair) -> Data:
    return {**_without(vars(pair), "difference"), **_difference_data(pair.difference)}


def _group_data(group: GroupStats) -> Data:
    def by_name(estimates: Mapping[int, Estimate]) -> Data:
        return {str(k): asdict(estimate) for k, estimate in estimates.items()}

    return {
        **group.group._asdict(),
        "n_trials": group.n_trials,
        "n_errors": group.n_errors,
        "n_passed": group.n_passed,
        "errors": dict(group.errors),
        "mean": group.mean and group.mean.value,
        "mean_with_errors": group.mean_with_errors.value,
        "means": {key: estimate.value for key, estimate in group.means.items()},
        "pass_at_k": {str(k): estimate.value for k, estimate in group.pass_at_k.items()},
        "pass_hat_k": {str(k): estimate.value for k, estimate in group.pass_hat_k.items()},
        "estimates": {
            "mean": group.mean and asdict(group.mean),
            "mean_with_errors": asdict(group.mean_with_errors),
            "means": {key: asdict(estimate) for key, estimate in group.means.items()},
            "pass_at_k": by_name(group.pass_at_k),
            "pass_hat_k": by_name(group.pass_hat_k),
        },
        "plan": group.plan and asdict(group.plan),
        "seconds": group.seconds,
        "tokens": group.tokens,
        "cost_usd": group.cost_usd,
        "notes": list(group.notes),
    }


def _reviewed_data(item: TrialReview) -> Data:
    return {
        **trial_identity(item.trial),
        "path": str(item.trial.path),
        "passed": item.passed,
        "n_steps": item.n_steps,
        "flags": [asdict(flag) for flag in item.flags],
        "error": item.error,
        "warnings": list(item.warnings),
        "labels": [_without(asdict(label), "trial") for label in item.labels],
    }


def _effect_data(effect: Effect) -> Data:
    return {
        "measure": effect.measure,
        "control": effect.control,
        "treatment": effect.treatment,
        **_difference_data(effect.difference),
        "tasks": [pair_data(pair) for pair in effect.tasks],
        "left_out": list(effect.left_out),
        "n_unpaired": effect.n_unpaired,
    }


def _difference_data(gap: Difference | None) -> Data:
    fields = asdict(gap or Difference(0))
    return {"difference": gap and gap.value, **_without(fields, "value")}


def _without(fields: Data, name: str) -> Data:
    return {key: value for key, value in fields.items() if key != name}
