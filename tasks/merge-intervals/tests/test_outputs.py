"""Compare the function with a reference, on edge cases and on inputs that are new in each run.

Never import the agent's code here: it would run as root, and could write its own reward.
"""

from verifier_helpers import Raised, call_each, fresh_random

MODULE = "/app/intervals.py"


def reference(intervals):
    """Work from the definition, so that a mistake in the solution's method is not repeated here."""
    if any(start >= end for start, end in intervals):
        return Raised("ValueError")
    starts = {start for start, _ in intervals if not any(a < start <= b for a, b in intervals)}
    ends = {end for _, end in intervals if not any(a <= end < b for a, b in intervals)}
    return [list(pair) for pair in zip(sorted(starts), sorted(ends), strict=True)]


def check(inputs):
    results = call_each(MODULE, "merge", [[intervals] for intervals in inputs])
    for intervals, result in zip(inputs, results, strict=True):
        expected = reference(intervals)
        assert result == expected, f"merge({intervals}) is wrong"
        if isinstance(result, list):
            # == does not tell 5 from 5.0.
            assert repr(result) == repr(expected), f"merge({intervals}) must return integers"


def random_intervals(rng, count, spread):
    starts = [rng.randint(-spread, spread) for _ in range(count)]
    return [[start, start + rng.randint(1, 1 + 2 * spread // count)] for start in starts]


def test_edge_cases():
    check(
        [
            [],
            [[0, 1]],
            [[1, 3], [3, 5]],
            [[1, 3], [4, 5]],
            [[2, 6], [2, 6]],
            [[1, 10], [2, 3], [4, 5]],
            [[7, 9], [1, 2], [2, 7]],
            [[-9, -8], [-5, -1], [-4, -3], [-2, 0], [4, 6], [5, 8], [20, 21]],
        ]
    )


def test_generated_inputs():
    rng = fresh_random("valid")
    # A narrow spread makes ends meet. A wide one is beyond floats, and beyond listing every point.
    spreads = [10, 200, 10**20]
    counts = [100, *(rng.randint(1, 30) for _ in range(40))]
    check([random_intervals(rng, count, spread) for spread in spreads for count in counts])


def test_an_empty_or_backward_interval_is_refused():
    inputs = [[[4, 4]], [[5, 4]], [[0, 9], [4, 4]], [[0, 9], [5, 4]]]
    rng = fresh_random("invalid")
    for _ in range(20):
        intervals = random_intervals(rng, rng.randint(1, 10), 200)
        rng.choice(intervals).reverse()
        inputs.append(intervals)
    check(inputs)
