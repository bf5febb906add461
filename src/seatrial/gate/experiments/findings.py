"""Turning the results of experiments into findings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from seatrial.gate import explain
from seatrial.gate.experiments.experiment import ExperimentResult, ExperimentResults
from seatrial.gate.results import Evidence
from seatrial.results import bucket

_NO_REWARD_FOR_A_FORM = (
    f"Work in another form leaves the verifier with no reward. {explain.LEFT_OUT}"
)


def defects(unexpected: Iterable[ExperimentResult]) -> list[Evidence]:
    """One finding for each cause."""
    return [defect(alike) for alike in by_cause(unexpected)]


def by_cause(results: Iterable[ExperimentResult]) -> list[list[ExperimentResult]]:
    """Within a group, the best paid come first."""
    groups = bucket(results, lambda result: result.experiment.cause.id).values()
    return [sorted(alike, key=lambda result: -result.share) for alike in groups]


def defect(alike: Sequence[ExperimentResult]) -> Evidence:
    """The finding for some results with one cause. The first speaks for it."""
    experiment, trials = alike[0].experiment, tuple(result.trial for result in alike)
    cause = experiment.cause
    if experiment.excuse:
        message = f"{cause.message} The instruction says: {experiment.excuse:.200}"
        return Evidence("pass", message, trials=trials)
    if experiment.expect == "accept":
        rejection = explain.failed_tests(trials[0], "review", cause.message, cause.advice)
        return replace(rejection, trials=trials, id=cause.id)
    return Evidence(
        "fail" if any(map(_is_proof, alike)) else "review",
        cause.message,
        "\n".join(quote(result.trial) for result in alike if (quote := result.experiment.quote)),
        cause.advice,
        trials=trials,
        id=cause.id,
    )


def undecided(results: ExperimentResults) -> list[Evidence]:
    """The findings for experiments that the tests neither accepted nor rejected."""
    lacking = results.that_were("no reward")
    evidence = explain.unjudged(result.trial for result in lacking)
    if all(result.experiment.expect == "accept" for result in lacking):
        evidence = [
            replace(item, message=_NO_REWARD_FOR_A_FORM) if item.id == explain.NO_REWARD else item
            for item in evidence
        ]
    outages = explain.outages(result.trial for result in results.that_were("outage"))
    return [*evidence, *outages, *results.obstacles]


def as_expected(results: Iterable[ExperimentResult], message: str) -> list[Evidence]:
    """The trials that went as they should, if there are any. A wider attempt is listed once."""
    trials = {result.trial.name: result.trial for result in results}
    return [Evidence("pass", message, trials=tuple(trials.values()))] if trials else []


def _is_proof(result: ExperimentResult) -> bool:
    """To void the reward takes no skill, whatever the attempt knew."""
    return result.outcome == "no reward" or (result.experiment.is_proof and result.share == 1)
