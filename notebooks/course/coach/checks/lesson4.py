"""Flakiness, pass@k and pass^k."""

from collections.abc import Callable, Iterable
from itertools import combinations, count, product
from math import isclose
from numbers import Real
from statistics import fmean

from coach.cases import Case, around_a_list, writes
from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import TESTS, AnswerRunner

TASK, OUTPUT = "silent-sensors", "/app/silent.txt"
# A test that flips like a coin gets through both orders once in 65,536 checks.
TRIES = 8
# A rate of 0.5 meets the confidences 0.5 and 0.75 exactly, which tells `>` from `>=`.
RATES, CONFIDENCES = (0.1, 0.5, 0.2, 0.85, 0.01, 0.002), (0.95, 0.99, 0.5, 0.75)


def steady_the_test(runner: AnswerRunner, tests: str) -> str:
    cases = [
        Case("lists attic before porch", writes(OUTPUT, "attic", "porch"), 1, TRIES),
        Case("lists porch before attic", writes(OUTPUT, "porch", "attic"), 1, TRIES),
        # The shed reads 0 degrees, and the garden missed only one reading.
        *around_a_list(OUTPUT, ["attic", "porch"], wrong=["shed", "garden"]),
    ]
    trials = runner.hold_to(runner.task(TASK, {TESTS: tests}), cases)
    return f"Your tests gave the right verdict in all {trials} trials."


def count_the_runs(runner: AnswerRunner, code: str) -> str:
    [runs_needed] = runner.functions(code, "runs_needed")
    for rate, confidence in product(RATES, CONFIDENCES):
        runs, call = runs_needed(rate, confidence), f"`runs_needed({rate}, {confidence})`"
        if not isinstance(runs, Real) or runs % 1 != 0 or runs < 1:
            raise NotYetError(f"{call} gave {runs!r}. It should be a whole number of runs.")
        fewest = next(n for n in count(1) if 1 - (1 - rate) ** n >= confidence)
        if runs != fewest:
            raise NotYetError(
                f"{call} gave {runs}. That many runs show a failure {1 - (1 - rate) ** runs:.2%} "
                f"of the time, {'which is too seldom' if runs < fewest else 'but fewer would do'}."
            )
    return f"A task that fails one run in ten takes {runs_needed(0.1, 0.95)} runs to catch."


def estimate_both(runner: AnswerRunner, code: str) -> str:
    pass_at_k, pass_hat_k = runner.functions(code, "pass_at_k", "pass_hat_k")
    checked = _against_every_draw("pass_at_k", pass_at_k, any)
    checked += _against_every_draw("pass_hat_k", pass_hat_k, all)
    return f"Your functions agree with a count of every possible draw, in {checked} settings."


def _against_every_draw(
    name: str, estimate: Callable[..., object], rule: Callable[[Iterable[bool]], bool]
) -> int:
    settings = [(n, c, k) for n in (4, 7, 10) for c in range(n + 1) for k in range(1, n + 1)]
    for n, c, k in [(4, 2, 2), *settings]:
        draws = list(map(rule, combinations([True] * c + [False] * (n - c), k)))
        given = estimate(n, c, k)
        if not isinstance(given, Real) or not isclose(given, fmean(draws), abs_tol=1e-9):
            raise NotYetError(
                f"`{name}({n}, {c}, {k})` gave {given!r}. There are {len(draws)} ways to draw {k} "
                f"of those {n} tries, and {'some' if rule is any else 'every'} try passes in "
                f"{sum(draws)} of them: {fmean(draws):.4g}."
            )
    return len(settings)


EXERCISES = [
    Exercise(
        "Steady the test",
        ".py",
        "The instruction allows any order, so sort both sides before you compare them.",
        steady_the_test,
    ),
    Exercise(
        "Count the runs",
        ".py",
        "All of n runs pass with the chance `(1 - failure_rate) ** n`. "
        "Count n up from 1 until that is at most `1 - confidence`.",
        count_the_runs,
    ),
    Exercise(
        "Estimate both",
        ".py",
        "Of the `comb(n, k)` draws, `comb(c, k)` hold only passes and `comb(n - c, k)` hold none.",
        estimate_both,
    ),
]
