"""The statistics of each agent and model, and of each task."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from rich.text import Text

from seatrial._util.plain_text import first_few
from seatrial.analysis.difficulty import Tally, TaskStats
from seatrial.analysis.summary import GroupStats, Stats
from seatrial.stats import Estimate
from seatrial.stats.estimates import CONFIDENCE
from seatrial.views import figures
from seatrial.views.analysis import gap_lines, render_analysis
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import count
from seatrial.views.terminal import line, warning_lines

_BAR_WIDTH = 20
_SHOWN_KS = 10
_SHOWN_TASKS = 20
_MARK_WORDS = {"all-pass": "all pass", "none-pass": "none pass", None: ""}


def stats_view(stats: Stats, *, in_reader: bool = False) -> str:
    return render_analysis(
        "stats",
        *(counts_text, edits_text, ends_of, marks_text, means_of, plan_text, shown_ks, tally_text),
        in_reader=in_reader,
        stats=stats,
        mark_words=_MARK_WORDS,
    )


def stats_data(stats: Stats) -> Data:
    return {
        "groups": [_group_data(group) for group in stats.groups],
        "tasks": [_task_data(task) for task in stats.tasks],
        "confidence": CONFIDENCE,
        **picked(stats, "pass_at", "unfinished", "problems"),
    }


def _group_data(group: GroupStats) -> Data:
    def by_name(estimates: Mapping[int, Estimate]) -> Data:
        return {str(k): asdict(estimate) for k, estimate in estimates.items()}

    return {
        **group.group._asdict(),
        **picked(group, "n_trials", "n_errors", "n_passed"),
        "errors": dict(group.errors),
        "mean": group.mean and group.mean.value,
        "mean_with_errors": group.mean_with_errors.value,
        "mean_of_latest": group.mean_of_latest and group.mean_of_latest.value,
        "means": {key: estimate.value for key, estimate in group.means.items()},
        "pass_at_k": {str(k): estimate.value for k, estimate in group.pass_at_k.items()},
        "pass_hat_k": {str(k): estimate.value for k, estimate in group.pass_hat_k.items()},
        "estimates": {
            "mean": group.mean and asdict(group.mean),
            "mean_with_errors": asdict(group.mean_with_errors),
            "mean_of_latest": group.mean_of_latest and asdict(group.mean_of_latest),
            "means": {key: asdict(estimate) for key, estimate in group.means.items()},
            "pass_at_k": by_name(group.pass_at_k),
            "pass_hat_k": by_name(group.pass_hat_k),
        },
        "plan": group.plan and asdict(group.plan),
        **picked(group, "seconds", "tokens", "cost_usd", "notes"),
    }


def _task_fields(task: TaskStats) -> Data:
    return {
        "task": task.task,
        "version": task.version.number,
        "n_versions": task.version.total,
        **picked(task, "n_trials", "n_errors", "n_passed", "mean", "mark"),
    }


def _task_data(task: TaskStats) -> Data:
    return {
        **_task_fields(task),
        "pass_rate": task.pass_rate and asdict(task.pass_rate),
        "groups": [{**group._asdict(), **asdict(own)} for group, own in task.groups.items()],
    }


def stats_rows(stats: Stats) -> Iterator[Data]:
    for group in stats.groups:
        measures = [
            ("mean", None, group.mean),
            ("mean_with_errors", None, group.mean_with_errors),
            *((f"mean.{key}", None, e) for key, e in group.means.items() if len(group.means) > 1),
            *(("pass_at_k", k, estimate) for k, estimate in group.pass_at_k.items()),
            *(("pass_hat_k", k, estimate) for k, estimate in group.pass_hat_k.items()),
        ]
        who = {**group.group._asdict(), "n_trials": group.n_trials, "n_errors": group.n_errors}
        for measure, k, estimate in measures:
            yield {**who, "measure": measure, "k": k, **(asdict(estimate) if estimate else {})}


def task_row(task: TaskStats) -> Data:
    rate = task.pass_rate
    return {
        **_task_fields(task),
        "pass_rate": rate and rate.value,
        "low": rate and rate.low,
        "high": rate and rate.high,
    }


def stats_lines(stats: Stats) -> Iterator[Text]:
    for group in stats.groups:
        yield from _group_lines(group)
        yield Text()
    yield from _task_lines(stats)
    yield line("Intervals are 95%, clustered by task." if stats.groups else "There are no trials.")
    yield from warning_lines(edits_text(stats))
    yield from gap_lines(stats.unfinished, stats.problems)


def _group_lines(group: GroupStats) -> Iterator[Text]:
    yield line(str(group.group), style="bold")
    yield line(counts_text(group), 2)
    for name, estimate in means_of(group).items():
        yield line(f"{name:<17} {figures.with_interval(estimate)}", 2)
    ks = shown_ks(group)
    # At k = 1 the two are the same.
    for sign, curve, shown in (("@", group.pass_at_k, ks), ("^", group.pass_hat_k, ks[1:])):
        for k in shown:
            text = f"{figures.with_interval(curve[k])}  {_bar(curve[k])}"
            yield line(f"{f'pass{sign}{k}':<17} {text}  {count(curve[k].n_tasks, 'task')}", 2)
    if spent := figures.spent(group.seconds, group.tokens, group.cost_usd):
        yield line(f"In all: {spent}.", 2, "dim")
    yield from (line(note, 2, "dim") for note in (*group.notes, plan_text(group)))


def _task_lines(stats: Stats) -> Iterator[Text]:
    if not any(task.pass_rate for task in stats.tasks):
        return
    yield line("Tasks, the hardest first", style="bold")
    yield line(marks_text(stats), 2)
    for task in ends_of(stats.tasks, _SHOWN_TASKS):
        if isinstance(task, int):
            yield line(f"and {task} more between these: see --json or `seatrial report`", 2, "dim")
            continue
        bar = _bar(task.pass_rate) if task.pass_rate else " " * (_BAR_WIDTH + 2)
        name = ", ".join(filter(None, (task.task, task.version.label)))
        yield line(
            f"{task.n_passed:>3} of {task.n_scored:<3} {bar} {_MARK_WORDS[task.mark]:<9} {name}", 2
        )
    yield Text()


def ends_of(tasks: Sequence[TaskStats], most: int) -> list[TaskStats | int]:
    """The hardest and the easiest, with the number of those between them that did not fit."""
    half = most // 2
    return (
        list(tasks)
        if len(tasks) <= most
        else [*tasks[:half], len(tasks) - 2 * half, *tasks[-half:]]
    )


def tally_text(tally: Tally) -> str:
    passes = f"{tally.n_passed} of {tally.n_scored}" if tally.n_scored else ""
    errors = count(tally.n_errors, "error") if tally.n_errors else ""
    return ", ".join(filter(None, (passes, errors))) or figures.UNKNOWN


def marks_text(stats: Stats) -> str:
    now = [task for task in stats.tasks if task.version.is_latest]
    marks, few = Counter(task.mark for task in now), sum(task.n_scored < 2 for task in now)
    if few == len(now):
        return "No task has two scored tries by agents, so none is marked as too easy or too hard."
    text = f"Of {count(len(now), 'task')}: {marks['none-pass']} that no try passed, "
    text += f"{marks['all-pass']} that every try passed"
    return text + (f", and {few} with too few tries to say." if few else ".")


def edits_text(stats: Stats) -> list[str]:
    """A warning, if any task ran in several versions."""
    text = (
        f"Edited between runs: {first_few(stats.edited)}. Each version has its own row, and is a "
        "task of its own in pass@k. The plain mean is of every version."
    )
    return [text] if stats.edited else []


def _bar(rate: Estimate) -> str:
    """The interval on a scale from 0 to 1."""
    low, value, high = (
        round((x or 0) * (_BAR_WIDTH - 1)) for x in (rate.low, rate.value, rate.high)
    )
    marks = ("o" if n == value else "-" if low <= n <= high else " " for n in range(_BAR_WIDTH))
    return f"|{''.join(marks)}|"


def means_of(group: GroupStats) -> dict[str, Estimate | None]:
    """The mean, and the others where they differ from it."""
    means = {"mean": group.mean}
    means |= {"latest versions": group.mean_of_latest} if group.mean_of_latest else {}
    means |= {"with errors as 0": group.mean_with_errors} if group.n_errors else {}
    return means | {f"mean of {key}": e for key, e in group.means.items() if len(group.means) > 1}


def shown_ks(group: GroupStats) -> list[int]:
    """Every k when they are few. Otherwise the first, the doublings and the last."""
    ks = list(group.pass_at_k)
    return ks if len(ks) <= _SHOWN_KS else [k for k in ks if k.bit_count() == 1 or k == ks[-1]]


def counts_text(group: GroupStats) -> str:
    kinds = ", ".join(f"{number} {kind}" for kind, number in group.errors.items())
    errors = count(group.n_errors, "error") + (f" ({kinds})" if kinds else "")
    tasks = count(group.mean_with_errors.n_tasks, "task")
    passes = f"{group.n_passed} of {group.n_scored} passed"
    return f"{count(group.n_trials, 'trial')} of {tasks}: {passes}, and {errors}."


def plan_text(group: GroupStats) -> str:
    if group.plan is None:
        return "Nothing has varied yet, so the tries that a precision needs are unknown."
    plan = group.plan
    tries = f"{plan.tries:,} {'try' if plan.tries == 1 else 'tries'}"
    if plan.tasks is None:
        return f"To know the mean within ±{plan.precision:g}, run about {tries}."
    return (
        f"To know the mean on these tasks within ±{plan.precision:g}, run about {tries} of each. "
        f"To know it on tasks like them takes about {plan.tasks:,} tasks, with today's tries."
    )
