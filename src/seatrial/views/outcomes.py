"""How agents behaved, apart from their rewards."""

from collections.abc import Iterator

from rich.text import Text

from seatrial._util.plain_text import first_few
from seatrial.analysis.outcomes.run import Measured, Outcomes, OutcomeSummary
from seatrial.results import bucket
from seatrial.views.analysis import gap_lines, render_analysis
from seatrial.views.figures import figure
from seatrial.views.json_data import Data, without
from seatrial.views.phrases import count
from seatrial.views.terminal import line
from seatrial.views.trial import trial_identity


def outcomes_view(outcomes: Outcomes, *, in_reader: bool = False) -> str:
    return render_analysis(
        "outcomes",
        outcome_text,
        in_reader=in_reader,
        outcomes=outcomes,
        summaries=bucket(outcomes.summaries, lambda summary: summary.id),
        rows=bucket((r for r in outcomes.rows if r.outcome.value is not None), lambda r: r.id),
    )


def outcomes_data(outcomes: Outcomes) -> Data:
    return {
        "outcomes": [measured_data(row) for row in outcomes.rows],
        "summaries": [
            {**without(vars(s), "group"), **s.group._asdict()} for s in outcomes.summaries
        ],
        "problems": list(outcomes.problems),
    }


def measured_data(row: Measured) -> Data:
    return {**trial_identity(row.trial), **vars(row.outcome), "failed": row.failed}


def outcomes_lines(outcomes: Outcomes) -> Iterator[Text]:
    for key, summaries in bucket(outcomes.summaries, lambda summary: summary.id).items():
        reasons = {reason for summary in summaries for reason in summary.reasons}
        if len(reasons) == 1 and not any(summary.n_measured for summary in summaries):
            yield Text.assemble(line(key, style="bold"), line(f"not measured. {min(reasons)}", 2))
            continue
        yield line(key, style="bold")
        for summary in summaries:
            yield line(f"{summary.group}: {outcome_text(summary)}", 2)
            for reason, number in list(summary.reasons.items())[:3]:
                yield line(f"{number} not measured. {reason}", 4, "dim")
    yield from gap_lines(0, outcomes.problems)


def outcome_text(summary: OutcomeSummary) -> str:
    total = summary.n_measured + sum(summary.reasons.values())
    texts = first_few([f"{text:.40} ({number})" for text, number in summary.counts.items()], 6)
    value = texts or ("not measured" if summary.mean is None else f"mean {figure(summary.mean)}")
    return f"{value}; {summary.n_measured} of {count(total, 'trial')} measured"
