"""What regrading moved: for a terminal, a notebook and a script."""

from collections.abc import Iterator
from statistics import fmean

from rich.text import Text

from seatrial._util.files import short_path
from seatrial._util.plain_text import first_few
from seatrial.jobs.regrade.run import Regraded, Regrading
from seatrial.results import Trial, bucket
from seatrial.views import phrases
from seatrial.views.jinja import render
from seatrial.views.json_data import Data
from seatrial.views.terminal import line
from seatrial.views.trial import trial_data

_SHOWN_TRIALS, _SHOWN_TESTS = 50, 5


def regrading_lines(regrading: Regrading) -> Iterator[Text]:
    for pair in regrading.moved[:_SHOWN_TRIALS]:
        name = line(f"{pair.before.name}  {pair.before.group}", 2, "dim")
        yield Text.assemble(line(_move(pair), style="bold"), name)
        yield from (line(detail, 4) for detail in _details(pair))
    if (more := len(regrading.moved) - _SHOWN_TRIALS) > 0:
        yield line(f"and {more} more, which --json lists", style="dim")
    yield from (line(problem, style="yellow") for problem in _problems(regrading))
    yield line(_summary(regrading), style="bold")
    yield line(f"The new job is in {short_path(regrading.path)}")


def regrading_view(regrading: Regrading) -> str:
    moves = [(pair, _move(pair), _details(pair)) for pair in regrading.moved[:_SHOWN_TRIALS]]
    problems, summary = _problems(regrading), _summary(regrading)
    return render("regrade", regrading=regrading, moves=moves, problems=problems, summary=summary)


def regrading_data(regrading: Regrading) -> Data:
    return {
        "job": str(regrading.path),
        "n_trials": len(regrading.trials),
        "n_moved": len(regrading.moved),
        "n_not_regraded": len(regrading.not_regraded),
        "problems": list(regrading.problems),
        "trials": [
            {
                "task": pair.before.task,
                "agent": pair.before.agent,
                "moved": None if pair.problem else pair.moved,
                "problem": pair.problem,
                "tests": [{"name": n, "before": old, "after": new} for n, old, new in pair.tests],
                "before": _verdict_data(pair.before),
                "after": _verdict_data(pair.after),
            }
            for pair in regrading.trials
        ],
    }


def _verdict_data(trial: Trial) -> Data:
    data = trial_data(trial)
    steps = {step["name"]: step["reward"] for step in data["steps"]}
    keys = ("name", "path", "reward", "rewards", "error")
    return {**{key: data[key] for key in keys}, "steps": steps}


def _move(pair: Regraded) -> str:
    return f"{phrases.reward_text(pair.before)} → {phrases.reward_text(pair.after)}"


def _details(pair: Regraded) -> list[str]:
    before, after = phrases.steps_text(pair.before), phrases.steps_text(pair.after)
    rows = [f"steps: {before} → {after}"] if before else []
    rows += [str(pair.after.error)] if pair.after.reward is None and pair.after.error else []
    tests = [f"{name}: {old or 'absent'} → {new or 'absent'}" for name, old, new in pair.tests]
    more = [f"and {len(tests) - _SHOWN_TESTS} more tests"] if len(tests) > _SHOWN_TESTS else []
    return [*rows, *tests[:_SHOWN_TESTS], *more]


def _problems(regrading: Regrading) -> list[str]:
    rows = [
        f"Not regraded: {first_few([pair.before.name for pair in pairs], 1)}. {problem}"
        for problem, pairs in bucket(regrading.not_regraded, lambda pair: pair.problem).items()
    ]
    return [*rows, *regrading.problems]


def _summary(regrading: Regrading) -> str:
    graded = [pair for pair in regrading.trials if not pair.problem]
    words = [f"{len(regrading.moved)} of {phrases.count(len(graded), 'verdict')} moved."]
    rewards = [(pair.before.reward, pair.after.reward) for pair in graded]
    both = [(old, new) for old, new in rewards if old is not None and new is not None]
    if any(old != new for old, new in both):
        up, down = sum(new > old for old, new in both), sum(new < old for old, new in both)
        old, new = (fmean(side) for side in zip(*both, strict=True))
        words.append(f"{up} rose and {down} fell, which takes the mean from {old:.3g} to {new:.3g}")
        words.append(f"over the {len(both)} with a reward both times.")
    if regrading.not_regraded:
        words.append(f"{len(regrading.not_regraded)} more could not be regraded.")
    return " ".join(words)
