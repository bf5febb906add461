"""How repairing the tasks, or leaving out the flawed ones, moves each agent's score."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from seatrial.analysis.comparison import compare_sides
from seatrial.analysis.sides import Side
from seatrial.results import Job, Trial, bucket, by_task
from seatrial.results.records import Group
from seatrial.stats import estimate_mean, unpaired
from seatrial.validity.names import Names
from seatrial.validity.results import AgentScore, Shift

# That is what a repair is.
_EXPECTED_WARNING = "The task's contents differ"


def repairs(before: Sequence[Job], after: Sequence[Job], names: Names) -> Iterator[Shift]:
    old, new = _by_agent(before, names), _by_agent(after, names)
    for agent in (agent for agent in new if agent in old):
        control = Side("before", before[0], tuple(old[agent]))
        comparison = compare_sides(control, Side("after", after[0], tuple(new[agent])))
        yield Shift(
            "repair",
            str(agent),
            _score(old[agent]),
            _score(new[agent]),
            comparison.reward.difference,
            len(comparison.reward.tasks),
            comparison.lost,
            tuple(w for w in comparison.warnings if not w.startswith(_EXPECTED_WARNING)),
        )


def filters(jobs: Sequence[Job], flawed: Collection[str], names: Names) -> Iterator[Shift]:
    for agent, everything in _by_agent(jobs, names).items():
        trials = [trial for trial in everything if names.of(trial) or trial.task in flawed]
        kept = [trial for trial in trials if trial.task not in flawed]
        dropped = [trial for trial in trials if trial.task in flawed]
        means = [[fmean(task) for task in _rewards(side)] for side in (dropped, kept)]
        if trials:
            gap = unpaired(*means) if all(means) else None
            yield Shift(
                "filter", str(agent), _score(trials), _score(kept), gap, 0, tuple(by_task(dropped))
            )


def _by_agent(jobs: Sequence[Job], names: Names) -> dict[Group, list[Trial]]:
    """Each trial takes the audit's name for its task. A data set's name may change in a repair."""
    trials = [replace(t, task=names.of(t) or t.task, dataset=None) for j in jobs for t in j.trials]
    return bucket(trials, lambda trial: trial.group)


def _rewards(trials: Sequence[Trial]) -> list[list[float]]:
    tasks = [
        [t.reward for t in tries if t.reward is not None] for tries in by_task(trials).values()
    ]
    return [rewards for rewards in tasks if rewards]


def _score(trials: Sequence[Trial]) -> AgentScore:
    tasks = _rewards(trials)
    scored = sum(map(len, tasks))
    return AgentScore(estimate_mean(tasks) if tasks else None, scored, len(trials) - scored)
