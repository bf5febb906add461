import math
from itertools import combinations
from statistics import fmean, stdev

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from seatrial.stats.agreement import Confusion, corrected_rate, gap_between, kappa, share
from seatrial.stats.differences import paired, unpaired
from seatrial.stats.estimates import estimate_mean, wilson
from seatrial.stats.passes import pass_at_k, pass_hat_k
from seatrial.stats.precision import plan

# A reward is any finite number, and a job's reader takes those below 1e100.
KINDS = [st.sampled_from([0.0, 1.0]), st.floats(0, 1), st.floats(-9, 9), st.floats(-9e99, 9e99)]
REWARDS = st.shared(st.sampled_from(KINDS), key="kind").flatmap(lambda kind: kind)
TRIES = st.lists(REWARDS, min_size=1, max_size=8)
CLUSTERS = st.lists(TRIES, min_size=1, max_size=6)
SPREAD = st.lists(st.integers(2, 99).map(float), min_size=3, max_size=9, unique=True)
TALLIES = st.integers(1, 7).flatmap(lambda tries: st.tuples(st.just(tries), st.integers(0, tries)))
TABLES = st.builds(Confusion, *[st.integers(0, 30)] * 4)


def assert_holds(figure, least=-math.inf, most=math.inf):
    """Its interval, if it has one, is finite and has the value in it."""
    assert math.isfinite(figure.value)
    assert (figure.low is None) == (figure.high is None)
    if figure.low is not None:
        assert least <= figure.low <= figure.value <= figure.high <= most
        assert math.isfinite(figure.high - figure.low)


@given(CLUSTERS)
def test_a_mean_lies_in_its_interval_whatever_the_order(clusters):
    values, found = [value for cluster in clusters for value in cluster], estimate_mean(clusters)
    assert_holds(found, *((0, 1) if all(0 <= value <= 1 for value in values) else ()))
    assert found.value == fmean(values)
    assert estimate_mean([cluster[::-1] for cluster in clusters[::-1]]) == found


@given(SPREAD, st.integers(1, 4))
def test_repeating_each_tasks_try_buys_no_certainty(values, repeats):
    found = estimate_mean([[value] * repeats for value in values])
    error = stdev(values) / math.sqrt(len(values))
    expected = stats.t.interval(0.95, len(values) - 1, fmean(values), error)
    assert (found.low, found.high) == pytest.approx(expected)


@given(TALLIES)
def test_wilsons_interval_is_scipys(tally):
    tries, passes = tally
    expected = stats.binomtest(passes, tries).proportion_ci(method="wilson")
    assert wilson(passes / tries, tries) == pytest.approx(expected, abs=1e-9)


@given(st.lists(TALLIES, min_size=1, max_size=4))
def test_pass_rates_are_those_of_every_possible_draw(tallies):
    tasks = [[True] * passes + [False] * (tries - passes) for tries, passes in tallies]
    for estimator, rule in ((pass_at_k, any), (pass_hat_k, all)):
        estimates = estimator(tallies)
        assert list(estimates) == list(range(1, max(map(len, tasks)) + 1))
        for k, estimate in estimates.items():
            chances = [fmean(map(rule, combinations(task, k))) for task in tasks if len(task) >= k]
            assert estimate.value == pytest.approx(fmean(chances))
            assert_holds(estimate, 0, 1)


def assert_mirrored(one, other):
    assert_holds(one)
    assert one.p_value is None or 0 <= one.p_value <= 1
    mirror = [None if end is None else -end for end in (other.value, other.high, other.low)]
    assert [one.value, one.low, one.high, one.p_value] == pytest.approx([*mirror, other.p_value])


@given(st.lists(st.tuples(REWARDS, REWARDS), min_size=1, max_size=10))
def test_swapping_the_sides_of_pairs_mirrors_the_difference(pairs):
    assert_mirrored(paired(pairs), paired([pair[::-1] for pair in pairs]))


@given(TRIES, TRIES)
def test_swapping_unpaired_sides_mirrors_the_difference(control, treatment):
    assert_mirrored(unpaired(control, treatment), unpaired(treatment, control))
    if gap := gap_between(control, treatment):
        assert_holds(gap)


@given(SPREAD, SPREAD)
def test_the_t_tests_are_scipys(control, treatment):
    welch = stats.ttest_ind(treatment, control, equal_var=False)
    assert unpaired(control, treatment).p_value == pytest.approx(welch.pvalue)
    pairs = list(zip(control, treatment, strict=False))
    assume(len({after - before for before, after in pairs}) > 1)
    assert paired(pairs).p_value == pytest.approx(stats.ttest_rel(*zip(*pairs, strict=True)).pvalue)


@given(TABLES)
def test_kappa_is_the_same_for_either_labeller(table):
    tp, fn, fp, tn = table
    possible = (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)
    if not possible:
        assert kappa([table]) is None
        return
    for found in (kappa([table]), kappa([Confusion(tp, fp, fn, tn)])):
        assert found.value == pytest.approx(2 * (tp * tn - fn * fp) / possible, abs=1e-9)
        assert_holds(found, -1, 1)


@given(TABLES, st.integers(0, 200), st.integers(1, 200))
def test_a_corrected_rate_is_a_rate(table, passes, failures):
    found = corrected_rate([[True] * passes, [False] * failures], [table])
    assert (found is not None) == (table.tp * table.tn > table.fn * table.fp)
    if found:
        assert_holds(found, 0, 1)


@given(st.lists(st.lists(st.booleans(), max_size=5), max_size=5))
def test_a_share_shows_its_denominator(clusters):
    labels, found = [label for cluster in clusters for label in cluster], share(clusters)
    assert (found and (found.value, found.n)) == ((fmean(labels), len(labels)) if labels else None)
    if found:
        assert_holds(found, 0, 1)


@given(CLUSTERS, st.floats(0.001, 0.5))
def test_more_precision_never_needs_less_running(clusters, precision):
    rough, fine = plan(clusters, precision), plan(clusters, precision / 2)
    assume(rough)
    assert 1 <= rough.tries <= fine.tries
    assert (rough.tasks or 0) <= (fine.tasks or 0)
