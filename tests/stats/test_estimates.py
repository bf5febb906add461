import math
import random
from statistics import fmean

import pytest

from seatrial.stats.differences import paired, unpaired
from seatrial.stats.estimates import clustered_error, estimate_mean
from seatrial.stats.passes import pass_at_k, pass_hat_k
from seatrial.stats.precision import plan

# gpt-4o on tau-bench airline, as published: how many of 50 tasks had 0 to 4 successes in 4 tries.
TAU = [(4, passes) for passes, tasks in enumerate((14, 12, 10, 4, 10)) for _ in range(tasks)]
TAU_TRIES = [[1] * passes + [0] * (tries - passes) for tries, passes in TAU]


def near(value):
    return pytest.approx(value, abs=1e-6)


def test_the_known_values_for_one_task():
    assert pass_at_k([(10, 3)])[5].value == near(0.916667)
    assert pass_hat_k([(10, 7)])[3].value == near(0.291667)
    assert list(pass_at_k([(10, 3)])) == list(range(1, 11))


def test_the_known_values_for_tau_bench():
    assert [e.value for e in pass_hat_k(TAU).values()] == near([0.42, 0.273333, 0.22, 0.20])
    assert [e.value for e in pass_at_k(TAU).values()] == near([0.42, 0.566667, 0.66, 0.72])
    assert estimate_mean(TAU_TRIES).standard_error == near(0.052216)
    assert clustered_error([[one] for tries in TAU_TRIES for one in tries]) == near(0.034987)


def test_each_k_uses_the_tasks_with_that_many_tries():
    curve = pass_at_k([(1, 1), (3, 1), (2, 0)])
    assert [e.n_tasks for e in curve.values()] == [3, 2, 1]
    assert [e.value for e in curve.values()] == near([4 / 9, 1 / 3, 1])


def test_one_task_has_no_clustered_error_and_wilsons_interval():
    estimate = estimate_mean([[1] * 5])
    assert (estimate.standard_error, estimate.low, estimate.high) == (None, near(0.565518), 1)


def test_values_beyond_0_and_1_get_a_t_interval():
    estimate = estimate_mean([[10], [20], [30]])
    assert (estimate.low, estimate.high) == near((-4.841377, 44.841377))
    assert estimate_mean([[5], [5]]).low is None


def test_a_paired_difference_is_treatment_minus_control():
    gap = paired([(1, 2), (2, 4), (3, 6)])
    assert (gap.value, gap.low, gap.high, gap.p_value) == near((2, -0.484138, 4.484138, 0.07418))
    assert paired([(False, True)]).p_value is None
    # Passes and failures get McNemar's test: 2 x P(X <= 1), for 9 tosses of a coin.
    assert paired([(1, 0)] * 8 + [(0, 1), (1, 1)]).p_value == near(20 / 512)
    assert paired([(1, 0)] * 4 + [(1, 1)]).p_value is None
    assert paired([(0, 1), (0, 1), (0, 0)]).high == 1  # Rates can differ by no more.


@pytest.mark.parametrize(("count", "is_clear"), [(2, False), (5, False), (6, True)])
def test_a_few_pairs_that_agree_are_not_certainty(count, is_clear):
    gap = paired([(1, 0)] * count)
    assert (gap.value, gap.is_clear, gap.high < 0) == (-1, is_clear, is_clear)


@pytest.mark.parametrize("count", [6, 12, 20])
def test_paired_passes_get_an_interval_that_covers_and_agrees_with_the_test(count):
    found = {
        (rises, falls): paired(
            [(0, 1)] * rises + [(1, 0)] * falls + [(0, 0)] * (count - rises - falls)
        )
        for rises in range(count + 1)
        for falls in range(count + 1 - rises)
    }
    assert all(gap.is_clear != (gap.low <= 0 <= gap.high) for gap in found.values())
    for up, down in ((0.6, 0.2), (0.8, 0.1), (0.05, 0.8), (0.2, 0.2), (0.3, 0)):
        covered = sum(
            math.comb(count, rises)
            * math.comb(count - rises, falls)
            * (up**rises * down**falls * (1 - up - down) ** (count - rises - falls))
            for (rises, falls), gap in found.items()
            if gap.low <= up - down <= gap.high
        )
        assert covered >= 0.93, (up, down)


@pytest.mark.slow
def test_one_tasks_tries_are_compared_unpaired():
    gap = unpaired([1] * 48 + [0] * 32, [1] * 56 + [0] * 14)  # Newcombe's own first example.
    assert (gap.low, gap.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert unpaired([1] * 5, [0] * 5).p_value == near(2 / 252)
    assert unpaired([0.5] * 3, [0.25] * 3).p_value == near(2 / 20)
    assert unpaired([1, 2, 3], [2, 4, 9]).p_value == pytest.approx(0.2842, abs=1e-3)


def test_a_plan_follows_the_spread():
    assert plan([[0, 1] * 500], 0.05).tries == 385  # The textbook figure for a fair coin.
    assert plan([[1] * 5], 0.05).tries > 100
    assert plan(TAU_TRIES, 0.05).tasks == math.ceil(50 * (1.959964 * 0.052216 / 0.05) ** 2)
    assert plan([[7, 7]], 0.05) is None


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "tries"), [(5, 5), (20, 1), (50, 4), (30, None)])
@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.3, 0.3), (0.2, 3), (4, 0.5)])
def test_the_intervals_cover_as_stated(tasks, tries, a, b):
    """Tasks' pass rates are drawn from Beta(a, b). The treatment has 0.8 times each."""
    draw, rounds = random.Random(1), 1000
    mean = a / (a + b)
    both = mean * (a + 1) / (a + b + 1)
    covered = {"mean": [], "difference": [], "pass^2": [], "pass@2": []}
    for _ in range(rounds):
        rates = [(draw.betavariate(a, b), tries or draw.randint(1, 8)) for _ in range(tasks)]
        old, new = ([[draw.random() < p * f for _ in range(n)] for p, n in rates] for f in (1, 0.8))
        tallies = [(len(task), sum(task)) for task in old]
        pairs = list(zip(map(fmean, old), map(fmean, new), strict=True))
        found = {"mean": (estimate_mean(old), mean), "difference": (paired(pairs), -0.2 * mean)}
        if tries != 1:
            found["pass^2"] = pass_hat_k(tallies)[2], both
            found["pass@2"] = pass_at_k(tallies)[2], 2 * mean - both
        for name, (estimate, truth) in found.items():
            covered[name].append(estimate.low <= truth <= estimate.high)
    shares = {name: fmean(hits) for name, hits in covered.items() if hits}
    assert min(shares.values()) >= 0.93, shares  # Three standard errors of the simulation.
    if tasks == 50:
        assert shares["mean"] < 0.99, "The interval is wider than it need be."
