"""Calibration's intervals, on simulated answers whose criteria go together."""

import random
from statistics import fmean

import pytest

from seatrial.judge.calibration.items import Item
from seatrial.judge.calibration.run import measure

MET, TPR, FPR = 0.6, 0.85, 0.2
YES = MET * TPR + (1 - MET) * FPR
ACCURACY = MET * TPR + (1 - MET) * (1 - FPR)
CHANCE = MET * YES + (1 - MET) * (1 - YES)
TRUTH = {
    "kappa": (ACCURACY - CHANCE) / (1 - CHANCE),
    "tpr": TPR,
    "fpr": FPR,
    "accuracy": ACCURACY,
    "pass_rate": YES,
    "corrected_pass_rate": MET,
}


def verdicts(draw, answers, criteria, likeness):
    """With the chance ``likeness``, a criterion goes as its answer does. Half have labels."""

    def pair():
        met = draw.random() < MET
        return met, draw.random() < (TPR if met else FPR)

    for number in range(2 * answers):
        shared = pair()
        for _ in range(criteria):
            met, said = shared if draw.random() < likeness else pair()
            yield Item("system", str(number), "", (said,), {"ann": met} if number % 2 else {})


def coverage(answers, criteria, likeness, rounds):
    draw = random.Random(1)
    found = [
        measure(list(verdicts(draw, answers, criteria, likeness))).systems[0] for _ in range(rounds)
    ]
    figures = {name: [getattr(system, name) for system in found] for name in TRUTH}
    return {
        name: fmean(one.low <= truth <= one.high for one in figures[name] if one)
        for name, truth in TRUTH.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("likeness", [1, 0.7, 0])
def test_the_intervals_cover_with_30_answers_of_7_criteria(likeness):
    shares = coverage(30, 7, likeness, rounds=400)
    assert min(shares.values()) >= 0.92, shares  # Three standard errors of the simulation.
    assert shares["kappa"] < 0.99, "The interval is wider than it need be."
