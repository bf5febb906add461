"""pass@k, the chance that any of k tries passes, and pass^k, the chance that all do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.stats.estimates import Estimate, estimate_mean, wilson

Tally = tuple[int, int]
"""A task's tries, and how many of them passed."""


def pass_hat_k(tallies: Sequence[Tally]) -> dict[int, Estimate]:
    """For each k, over the tasks that have at least k tries."""
    by_k: dict[int, list[list[float]]] = defaultdict(list)
    for tries, passes in tallies:
        for k, chance in enumerate(_all_pass(tries, passes), 1):
            by_k[k].append([chance])
    longest = max(tallies, default=(0, 0))
    return {
        k: estimate_mean(tasks, is_rate=True) if len(tasks) > 1 else _alone(tasks[0][0], longest, k)
        for k, tasks in by_k.items()
    }


def pass_at_k(tallies: Sequence[Tally]) -> dict[int, Estimate]:
    """Some try passes unless all of them fail."""
    all_fail = pass_hat_k([(tries, tries - passes) for tries, passes in tallies])
    return {k: _complement(estimate) for k, estimate in all_fail.items()}


def _all_pass(tries: int, passes: int) -> Iterator[float]:
    """C(passes, k) / C(tries, k) for each k from 1, as a running product."""
    chance = 1.0
    for drawn in range(tries):
        chance *= max(0, passes - drawn) / (tries - drawn)
        yield chance


def _alone(chance: float, tally: Tally, k: int) -> Estimate:
    """One task's interval is that of its pass rate, raised to k."""
    tries, passes = tally
    low, high = wilson(passes / tries, tries)
    return Estimate(chance, min(chance, low**k), max(chance, high**k), None, 1)


def _complement(estimate: Estimate) -> Estimate:
    low, high = (None if end is None else 1 - end for end in (estimate.high, estimate.low))
    return replace(estimate, value=1 - estimate.value, low=low, high=high)
