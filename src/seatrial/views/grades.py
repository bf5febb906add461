"""Grades and calibrations in words and as HTML."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from markupsafe import Markup

from seatrial._util.errors import SeatrialError
from seatrial.judge import store
from seatrial.judge.answers import Basis
from seatrial.judge.calibration.run import Agreement, Calibration
from seatrial.judge.results import Graded, Grades, Pairing, is_in_the_mean, mean_of, repeats_of
from seatrial.judge.rubrics.rewardkit import read_details
from seatrial.judge.rubrics.score import Score
from seatrial.models.batch import Spending
from seatrial.results.records import Trial, bucket
from seatrial.stats.agreement import Figure
from seatrial.task.rubric import FINAL_MESSAGE, Criterion
from seatrial.views import html
from seatrial.views.figures import figure
from seatrial.views.jinja import render
from seatrial.views.phrases import count

VERDICT_WORDS = {True: "yes", False: "no", None: "ungraded"}
AGREEMENT_COLUMNS = {
    "tpr": "True-positive rate",
    "fpr": "False-positive rate",
    "accuracy": "Accuracy",
    "kappa": "Kappa",
    "pass_rate": "Pass rate, as judged",
    "corrected_pass_rate": "Pass rate, corrected",
}


def score_text(score: Score) -> str:
    if score.value is None:
        return "{:.2f} to {:.2f}".format(*score.bounds)
    return f"{sum(score.earned)}/{score.possible} = {score.value:.2f}"


def arithmetic(score: Score) -> str:
    terms = " + ".join(map(str, score.earned or [0])).replace("+ -", "- ")
    if score.value is None:
        so_far = f"({terms}) / {score.possible} so far, and {len(score.open)} ungraded"
        return f"{so_far}: no score yet, but from {score_text(score)}"
    return f"({terms}) / {score.possible} = {score_text(score)}"


def status_of(criterion: Criterion, met: bool | None) -> str:
    """Good or bad for the answer: meeting a pitfall is bad."""
    return "review" if met is None else "pass" if met == (criterion.points > 0) else "fail"


def summary_lines(grades: Grades) -> Iterator[str]:
    targets = dict.fromkeys(g.answer.rubric.target for g in grades.answers if g.answer.task)
    if set(targets) - {FINAL_MESSAGE}:  # Saved verdicts can be of another than the rubric's.
        yield f"Graded in each trial: {', '.join(targets)}."
    systems = bucket(grades.answers, lambda graded: graded.answer.system)
    for name, mean in grades.means.items():
        own = bucket(systems[name], lambda one: "" if is_in_the_mean(one, grades) else one.by)
        yield _mean_line(name, mean, own.pop("", []), len(systems[name]))
        for by, labelled in own.items():
            title = f"{name}, by the labels of {by}"
            yield _mean_line(title, mean_of(labelled), labelled, len(systems[name]))
    for (item, other), pairings in bucket(grades.pairings, lambda p: (p.item, p.other)).items():
        yield f"{item} against {other}: {_pair_text(pairings, item, other)}."
    yield from _unanswered(grades)


def _mean_line(title: str, mean: float | None, answers: Sequence[Graded], total: int) -> str:
    scored = [graded for graded in answers if graded.score.value is not None]
    counted = f"{len(scored)} of {count(total, 'answer')} fully graded"
    if undelivered := sum(bool(graded.answer.problem) for graded in scored):
        counted += f", {undelivered} of them as 0 for delivering nothing"
    return f"{title}: {'no mean' if mean is None else f'mean {mean:.2f}'}, with {counted}."


def _unanswered(grades: Grades) -> Iterator[str]:
    """Of the calls that are in no score."""
    if missing := (repeats := repeats_of(grades)).count(None):
        cause = "The budget was spent, or the calls gave no verdict."
        yield f"Ungraded repeats: {missing} of {len(repeats)}. {cause}"
    pairs = [p.reasons[p.forward is not None] for p in grades.pairings if p.outcome == "ungraded"]
    if pairs:
        yield f"Ungraded comparisons: {len(pairs)} of {len(grades.pairings)}, such as: {pairs[0]}"
    if probes := [probe for probe in grades.probes if probe.fooled is None]:
        yield f"Ungraded probes: {len(probes)} of {len(grades.probes)}."


def _pair_text(pairings: Sequence[Pairing], item: str, other: str) -> str:
    names = {
        "item": f"more true of {item}",
        "other": f"more true of {other}",
        "tie": "tied",
        "disagree": "the two orders disagree",
        "ungraded": "ungraded",
    }
    outcomes = bucket(pairings, lambda pairing: names[pairing.outcome])
    return "; ".join(f"{k}: {', '.join(p.criterion for p in own)}" for k, own in outcomes.items())


def figure_text(value: Figure | None) -> str:
    if value is None:
        return "unknown"
    ends = "no interval" if value.low is None else f"{figure(value.low)} to {figure(value.high)}"
    return f"{figure(value.value)} ({ends}; n = {value.n})"


def agreement_name(agreement: Agreement) -> str:
    return ", ".join(filter(None, (agreement.criterion, agreement.system)))


def table_text(agreement: Agreement) -> str:
    cells = ", ".join(f"{name.upper()} {n}" for name, n in agreement.table._asdict().items())
    return f"n = {agreement.n} ({cells}), {agreement.n_ungraded} ungraded"


def other_measures(calibration: Calibration) -> Iterator[tuple[str, str]]:
    def measured(value: Figure | None, meaning: str, how: str) -> str:
        return f"{figure_text(value)} {meaning}." if value else f"Not measured. It needs {how}."

    pairs = "`grade --against`"
    yield (
        "Self-consistency",
        measured(
            calibration.self_consistency, "of repeats match", "`grade --repeats`, or repeated rows"
        ),
    )
    yield (
        "Position bias",
        measured(
            calibration.position_bias, "of choices go to the first answer; 0.5 is fair", pairs
        ),
    )
    if calibration.order_disagreement:
        yield "Order", f"{figure_text(calibration.order_disagreement)} of comparisons flip with it."
    yield (
        "Length bias",
        measured(
            calibration.length_bias,
            "more lenient on long answers; 0 is fair",
            "two long and two short answers with labels",
        ),
    )
    for probe in calibration.probes:
        rate = f"{figure_text(probe.fooled)}: {probe.failure}. {probe.n_ungraded} ungraded."
        yield f"Probe: {probe.kind}", rate
    if not calibration.probes:
        yield "Probes", measured(None, "", "`grade --probe`")
    for pair in calibration.labellers:
        names = " and ".join(name or "unnamed" for name in pair.names)
        agree = f"agree on {figure_text(pair.agreement)}, with kappa {figure_text(pair.kappa)}"
        yield "Labellers", f"{names} {agree}."


def passages(graded: Graded) -> Iterator[tuple[str, list[str]]]:
    """The answer's text in pieces, each with the criteria whose evidence it is."""
    text = graded.answer.text
    spans = {
        name: (start, start + len(verdict.quote))
        for name, verdict in graded.verdicts.items()
        if verdict.quote and (start := text.find(verdict.quote)) >= 0
    }
    for start, end in pairwise(sorted({0, len(text), *(e for s in spans.values() for e in s)})):
        yield text[start:end], [name for name, (a, b) in spans.items() if a <= start < b]


def by_rubric(grades: Grades) -> list[list[tuple[int, Graded]]]:
    """Answers, with their positions, in groups that have the same criteria."""
    return list(bucket(enumerate(grades.answers), lambda row: repr(row[1].answer.rubric)).values())


def grades_view(grades: Grades) -> str:
    return render("grades/grades", grades=grades, **HELPERS)


def calibration_view(calibration: Calibration) -> str:
    return render("calibration", calibration=calibration, **HELPERS)


def spending_view(spending: Spending, warnings: Sequence[str]) -> str:
    return render("spending", spending=spending, warnings=warnings)


def trial_grades_view(trial: Trial, basis: Basis | None = None) -> Markup:
    """What a judge and rewardkit have said of a trial. Empty if neither has."""
    try:
        graded, components = store.open_trial(trial, basis or Basis()), read_details(trial)
    except SeatrialError as error:
        return Markup(html.error_view(error))
    return Markup(render("grades/trial", graded=graded, components=components, **HELPERS))


HELPERS = {
    "VERDICT_WORDS": VERDICT_WORDS,
    "AGREEMENT_COLUMNS": AGREEMENT_COLUMNS,
    **{
        helper.__name__: helper
        for helper in (
            agreement_name,
            arithmetic,
            by_rubric,
            figure,
            figure_text,
            is_in_the_mean,
            other_measures,
            passages,
            score_text,
            status_of,
            summary_lines,
            table_text,
        )
    },
}
