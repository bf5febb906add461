"""Statistics, reviews, comparisons and outcomes for a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from seatrial._util.files import short_path
from seatrial.analysis.comparison import Comparison, Effect
from seatrial.analysis.outcomes.run import Outcomes
from seatrial.analysis.review.flag import MEANINGS
from seatrial.analysis.review.run import Review, TrialReview
from seatrial.analysis.summary import GroupStats, Stats
from seatrial.results.records import bucket
from seatrial.stats.estimates import Estimate
from seatrial.views import figures
from seatrial.views.phrases import count, reward_text
from seatrial.views.text import line

_SHOWN = 8
_BAR_WIDTH = 20


def stats_lines(stats: Stats) -> Iterator[Text]:
    for group in stats.groups:
        yield from _group_lines(group)
        yield Text()
    yield line("Intervals are 95%, clustered by task." if stats.groups else "There are no trials.")
    yield from _gaps(stats.unfinished, stats.problems)


def review_lines(review: Review) -> Iterator[Text]:
    flags = [(flag, item) for item in review.trials for flag in item.flags]
    by_kind = bucket(flags, lambda row: row[0].kind)
    for kind in filter(by_kind.__contains__, MEANINGS):
        rows = [
            f"{item.trial.name}{f', step {flag.step}' if flag.step else ''}: {_flat(flag.quote)}"
            for flag, item in by_kind[kind]
        ]
        yield from _section(f"{kind}. {MEANINGS[kind]}", rows)
    yield from _section("Suspect the task", [f"{s.task}: {s.reason}" for s in review.suspects])
    commonest = sorted(review.failures, key=lambda group: -len(group.trials))
    rows = [f"{len(g.trials)} of {g.n_tries} tries of {g.task}: {g.failure}" for g in commonest]
    yield from _section("Failures, by test and line", rows)
    doubts = [(item.trial.name, text) for item in review.trials for text in item.warnings]
    yield from _section("Untidy trajectories", [f"{name}: {text}" for name, text in doubts])
    queue = [_queue_row(item) for item in review.queue]
    yield from _section(f"To read (seed {review.seed})", queue, len(queue))
    flagged = sum(bool(item.flags) for item in review.trials)
    yield line(f"Trials with a flag: {flagged} of {len(review.trials)}.", style="bold")
    if blind := sum(item.n_steps is None for item in review.trials):
        yield line(figures.unchecked_text(blind))
    unread = [f"{item.trial.name}: {item.error}" for item in review.trials if item.error]
    yield from _gaps(review.unfinished, [*unread, *review.problems])


def comparison_lines(comparison: Comparison) -> Iterator[Text]:
    yield line(figures.verdict_text(comparison), style="bold")
    yield line(figures.agents_text(comparison))
    for effect in (comparison.reward, *comparison.outcomes):
        yield from _effect_lines(effect)
    yield Text()
    rows = [
        f"{pair.task}: pass rate {pair.control:.2f} to {pair.treatment:.2f} "
        f"(n = {pair.n_control} and {pair.n_treatment})"
        for pair in sorted(comparison.flipped, key=lambda pair: pair.difference.value)
    ]
    yield from _section("Flipped", rows, 3 * _SHOWN)
    yield from (line(f"warning: {warning}", style="yellow") for warning in comparison.warnings)


def outcome_lines(outcomes: Outcomes) -> Iterator[Text]:
    for key, summaries in bucket(outcomes.summaries, lambda summary: summary.id).items():
        reasons = {reason for summary in summaries for reason in summary.reasons}
        if len(reasons) == 1 and not any(summary.n_measured for summary in summaries):
            yield Text.assemble(line(key, style="bold"), line(f"not measured. {min(reasons)}", 2))
            continue
        yield line(key, style="bold")
        for summary in summaries:
            yield line(f"{summary.group}: {figures.outcome_text(summary)}", 2)
            for reason, number in list(summary.reasons.items())[:3]:
                yield line(f"{number} not measured. {reason}", 4, "dim")
    yield from _gaps(0, outcomes.problems)


def _group_lines(group: GroupStats) -> Iterator[Text]:
    yield line(str(group.group), style="bold")
    yield line(figures.counts_text(group), 2)
    for name, estimate in figures.means_of(group).items():
        yield line(f"{name:<17} {figures.with_interval(estimate)}", 2)
    for sign, curve in (("@", group.pass_at_k), ("^", group.pass_hat_k)):
        # At k = 1 the two are the same.
        for k in figures.shown_ks(group)[sign == "^" :]:
            text = f"{figures.with_interval(curve[k])}  {_bar(curve[k])}"
            yield line(f"{f'pass{sign}{k}':<17} {text}  {count(curve[k].n_tasks, 'task')}", 2)
    if spent := figures.spent(group.seconds, group.tokens, group.cost_usd):
        yield line(f"In all: {spent}.", 2, "dim")
    yield from (line(note, 2, "dim") for note in (*group.notes, figures.plan_text(group)))


def _bar(rate: Estimate) -> str:
    """The interval on a scale from 0 to 1."""
    low, value, high = (
        round((x or 0) * (_BAR_WIDTH - 1)) for x in (rate.low, rate.value, rate.high)
    )
    marks = ("o" if n == value else "-" if low <= n <= high else " " for n in range(_BAR_WIDTH))
    return f"|{''.join(marks)}|"


def _effect_lines(effect: Effect) -> Iterator[Text]:
    gap = effect.difference
    change = f"{figures.figure(effect.control)} to {figures.figure(effect.treatment)}"
    yield line(f"\n{effect.measure}: {change if gap else 'no pairs'}", style="bold")
    if gap:
        yield line(f"Difference {figures.gap_text(gap)}; {figures.significance_text(gap)}.", 2)
    yield line(figures.pairs_text(effect), 2, "dim")


def _queue_row(item: TrialReview) -> str:
    marks = [*(flag.kind for flag in item.flags), *(f"[{x.verdict}]" for x in item.labels)]
    return "  ".join([short_path(item.trial.path), reward_text(item.trial), *marks])


def _section(title: str, rows: Sequence[str], shown: int = _SHOWN) -> Iterator[Text]:
    if rows:
        yield line(f"{title} ({len(rows)})", style="bold")
        yield from (line(row, 2) for row in rows[:shown])
        if len(rows) > shown:
            yield line(f"and {len(rows) - shown} more: see --json or `seatrial report`", 2, "dim")
        yield Text()


def _gaps(unfinished: int, problems: Sequence[str]) -> Iterator[Text]:
    if unfinished:
        yield line(figures.unfinished_text(unfinished), style="yellow")
    yield from (line(f"unreadable: {problem}", style="yellow") for problem in problems)


def _flat(quote: str) -> str:
    return " ".join(quote.split())[:160]
