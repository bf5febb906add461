"""The statistics of each agent and model."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from rich.text import Text

from seatrial.analysis.summary import GroupStats, Stats
from seatrial.stats import Estimate
from seatrial.stats.estimates import CONFIDENCE
from seatrial.views import figures
from seatrial.views.analysis import gap_lines, render_analysis
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import count
from seatrial.views.terminal import line

_BAR_WIDTH = 20
_SHOWN_KS = 10


def stats_view(stats: Stats) -> str:
    return render_analysis("stats", counts_text, means_of, plan_text, shown_ks, stats=stats)


def stats_data(stats: Stats) -> Data:
    return {
        "groups": [_group_data(group) for group in stats.groups],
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
        "means": {key: estimate.value for key, estimate in group.means.items()},
        "pass_at_k": {str(k): estimate.value for k, estimate in group.pass_at_k.items()},
        "pass_hat_k": {str(k): estimate.value for k, estimate in group.pass_hat_k.items()},
        "estimates": {
            "mean": group.mean and asdict(group.mean),
            "mean_with_errors": asdict(group.mean_with_errors),
            "means": {key: asdict(estimate) for key, estimate in group.means.items()},
            "pass_at_k": by_name(group.pass_at_k),
            "pass_hat_k": by_name(group.pass_hat_k),
        },
        "plan": group.plan and asdict(group.plan),
        **picked(group, "seconds", "tokens", "cost_usd", "notes"),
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


def stats_lines(stats: Stats) -> Iterator[Text]:
    for group in stats.groups:
        yield from _group_lines(group)
        yield Text()
    yield line("Intervals are 95%, clustered by task." if stats.groups else "There are no trials.")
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
