"""Giving each finding an ordinary trial as its proof, where screening found it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from seatrial.gate.results import Check
from seatrial.gate.trials import TaskTrials, Win


def with_proofs(check: Callable[[TaskTrials], Check], trials: TaskTrials) -> Check:
    """One fresh container a finding. If one contradicts its screen, check again without that."""
    while True:
        found = check(trials)
        started = {win: win.rerun() for win in _leading_wins(found, trials) if win.screen}
        proofs = {win.trial.path: future.result() for win, future in started.items()}
        wrong = [win for win in started if win.trial.rewards != proofs[win.trial.path].rewards]
        if not wrong:
            break
        for screen in filter(None, (win.screen for win in wrong)):
            screen.distrust()
    evidence = (
        replace(item, trials=tuple(proofs.get(trial.path, trial) for trial in item.trials))
        for item in found.evidence
    )
    return replace(found, evidence=tuple(evidence))


def _leading_wins(check: Check, trials: TaskTrials) -> Iterator[Win]:
    for item in check.evidence:
        wins = [trials.wins[one.path] for one in item.trials if one.path in trials.wins]
        yield from wins[: item.claims]
