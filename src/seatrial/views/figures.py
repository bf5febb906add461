"""Numbers from runs, in words that the terminal and the pages share."""

from seatrial.analysis.comparison import Comparison, Effect
from seatrial.analysis.outcomes.run import OutcomeSummary
from seatrial.analysis.summary import GroupStats, some
from seatrial.stats.differences import Difference
from seatrial.stats.estimates import Estimate
from seatrial.views.phrases import count

UNKNOWN = "-"

_SHOWN_KS = 10


def figure(value: float | None, sign: str = "") -> str:
    return UNKNOWN if value is None else f"{value:{sign}.3f}"


def interval(estimate: Estimate | Difference | None) -> str:
    if estimate is None or estimate.low is None:
        return "no interval"
    return f"{figure(estimate.low)} to {figure(estimate.high)}"


def with_interval(estimate: Estimate | None) -> str:
    return "no reward" if estimate is None else f"{figure(estimate.value)} ({interval(estimate)})"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def tokens(number: float | None) -> str:
    return UNKNOWN if number is None else f"{number:,.0f}"


def cost(dollars: float | None) -> str:
    return UNKNOWN if dollars is None else f"${dollars:,.{2 if dollars >= 1 else 4}f}"


def spent(seconds: float | None, number: float | None, dollars: float | None) -> str:
    """Time, tokens and cost, as far as they are known."""
    parts = (duration(seconds), number and f"{tokens(number)} tokens", dollars and cost(dollars))
    return ", ".join(str(part) for part in parts if part and part != UNKNOWN)


def gap_text(gap: Difference) -> str:
    return f"{figure(gap.value, '+')} ({interval(gap)})"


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


def unfinished_text(number: int) -> str:
    return (
        f"{count(number, 'trial')} did not finish, and {'is' if number == 1 else 'are'} in no rate."
    )


def unchecked_text(number: int) -> str:
    return f"{count(number, 'trial')} had no trajectory, so what the agent did went unchecked."


def significance_text(gap: Difference | None) -> str:
    if gap is None or gap.p_value is None:
        return "too little to test"
    chance = "p < 0.001" if gap.p_value < 0.001 else f"p = {gap.p_value:.3f}"
    if gap.is_clear:
        return f"{chance}, {gap.test}"
    return f"{chance}, {gap.test}: within noise"


def pairs_text(effect: Effect) -> str:
    seeds = ", with tries paired by seed" if any(pair.by_seed for pair in effect.tasks) else ""
    left = f"{count(len(effect.left_out), 'task')} and {count(effect.n_unpaired, 'trial')}"
    return f"Over {count(len(effect.tasks), 'task')}{seeds}. Left out: {left}."


def verdict_text(comparison: Comparison) -> str:
    text = f"{comparison.treatment} against {comparison.control}: {comparison.verdict}."
    return text + (f" Clearly fell: {some(comparison.dropped)}." if comparison.dropped else "")


def agents_text(comparison: Comparison) -> str:
    sides = (comparison.control_agents, comparison.treatment_agents)
    return "Control: {}. Treatment: {}.".format(*(some(side) or "no trials" for side in sides))


def outcome_text(summary: OutcomeSummary) -> str:
    total = summary.n_measured + sum(summary.reasons.values())
    texts = some([f"{text:.40} ({number})" for text, number in summary.counts.items()], 6)
    value = texts or ("not measured" if summary.mean is None else f"mean {figure(summary.mean)}")
    return f"{value}; {summary.n_measured} of {count(total, 'trial')} measured"
