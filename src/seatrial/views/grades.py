"""Answers, and their verdicts under a rubric."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise

from markupsafe import Markup
from rich.text import Text

from seatrial._util.errors import SeatrialError
from seatrial.judge import Graded, Grades, store
from seatrial.judge.answers import Basis
from seatrial.judge.calibration.items import reference_of
from seatrial.judge.marks import load_marks, marks_on
from seatrial.judge.results import Pairing, is_in_the_mean, mean_of, repeats_of
from seatrial.judge.rubrics.rewardkit import read_details
from seatrial.judge.rubrics.score import Score
from seatrial.results import Trial, bucket
from seatrial.task.rubric import FINAL_MESSAGE, Criterion
from seatrial.views.figures import figure
from seatrial.views.jinja import error_view, render
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import VERDICT_WORDS, count
from seatrial.views.terminal import flat, line, status_text, warning_lines

_DETAILED_ANSWERS = 3
_SHOWN = 12


def grades_view(grades: Grades) -> str:
    return render("grades/grades", *GRADES_HELPERS, grades=grades)


def trial_grades_view(trial: Trial, basis: Basis | None = None) -> Markup:
    """What a judge and rewardkit have said of a trial. Empty if neither has."""
    try:
        graded, components = store.open_trial(trial, basis or Basis()), read_details(trial)
    except SeatrialError as error:
        return Markup(error_view(error))
    return Markup(
        render("grades/trial", figure, *GRADES_HELPERS, graded=graded, components=components)
    )


def grades_data(grades: Grades) -> Data:
    return {
        "path": str(grades.path),
        "judge": grades.judge,
        "answers": [_answer_data(graded) for graded in grades.answers],
        "labelled": [_answer_data(graded) for graded in grades.labelled],
        "means": grades.means,
        "n_ungraded": grades.n_ungraded,
        "pairings": [{**asdict(one), "outcome": one.outcome} for one in grades.pairings],
        "probes": [asdict(probe) for probe in grades.probes],
        **picked(grades, "calls", "tokens", "warnings"),
    }


def _answer_data(graded: Graded) -> Data:
    answer, score = graded.answer, graded.score
    return {
        "item": answer.item,
        "system": answer.system,
        "by": graded.by or None,
        "score": score.value,
        "earned": sum(score.earned),
        "possible": score.possible,
        "criteria": [
            {**criterion.model_dump(), **asdict(graded.verdict(criterion))}
            for criterion in answer.rubric.criterion
        ],
    }


def grades_rows(grades: Grades) -> Iterator[Data]:
    """`calibrate` reads these back. Labels are the reference, and never the judge's verdicts."""
    marks = bucket(load_marks(grades.path)[0], lambda mark: mark.item)
    for graded in grades.answers:
        answer = graded.answer
        is_judged = graded.by == grades.judge and not answer.problem
        for criterion in answer.rubric.criterion:
            verdict = graded.verdict(criterion)
            own = marks_on(answer, criterion, marks.get(answer.item, ()))
            yield {
                "system": answer.system,
                "item": answer.item,
                "criterion": criterion.id,
                "statement": criterion.text,
                "points": criterion.points,
                "reference": _word(reference_of(own)),
                "judge": _word(verdict.met) if is_judged else None,
                "reason": verdict.reason,
                "quote": verdict.quote,
                "length": len(answer.text),
                "labelled_by": "\n".join(f"{mark.by} ({mark.by_kind})" for mark in own),
            }


def _word(met: bool | None) -> str | None:
    return None if met is None else VERDICT_WORDS[met]


def grades_lines(grades: Grades) -> Iterator[Text]:
    is_detailed = len(grades.answers) <= _DETAILED_ANSWERS
    for graded in grades.answers:
        by = f"  by {graded.by}" if graded.by else ""
        title = line(graded.answer.item, style="bold")
        yield Text.assemble(title, line(arithmetic(graded.score), 2), line(by, style="dim"))
        yield from _verdict_lines(graded) if is_detailed else ()
    verdicts = [g.verdict(item) for g in grades.answers for item in g.answer.rubric.criterion]
    reasons = bucket((v.reason for v in verdicts if v.met is None), lambda text: text[:40])
    for same in () if is_detailed else list(reasons.values())[:_SHOWN]:
        yield line(f"{len(same)} ungraded, such as: {flat(same[0])}", style="yellow")
    yield Text()
    yield from map(line, summary_lines(grades))
    yield from warning_lines(grades.warnings)


def _verdict_lines(graded: Graded) -> Iterator[Text]:
    for criterion in graded.answer.rubric.criterion:
        verdict = graded.verdict(criterion)
        mark = status_text(status_of(criterion, verdict.met), VERDICT_WORDS[verdict.met], 11, 2)
        rest = line(f"{criterion.points:+3d}  {flat(criterion.text)}")
        yield Text.assemble(mark, rest)
        if verdict.reason:
            yield line(flat(verdict.reason), 18, "dim")
        if verdict.quote:
            yield line(f'"{flat(verdict.quote)}"', 18, "cyan")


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
    labelled = bucket(grades.labelled, lambda graded: graded.answer.system)
    for name, mean in grades.means.items():
        counted = [graded for graded in systems[name] if is_in_the_mean(graded, grades)]
        yield _mean_line(name, mean, counted, len(systems[name]))
        labellers = bucket(labelled.get(name, ()), lambda graded: graded.by)
        # With no judge, a lone labeller's mean is the one above.
        for by, own in labellers.items() if grades.judge or len(labellers) > 1 else ():
            title = f"{name}, by the labels of {by}"
            yield _mean_line(title, mean_of(own), own, len(systems[name]))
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
    pairs = [
        p.reasons[0 if p.forward is None else 1] for p in grades.pairings if p.outcome == "ungraded"
    ]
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


def opinions(grades: Grades) -> dict[str, list[Graded]]:
    """For each answer: the judge's verdicts, and then each labeller's."""
    labelled = bucket(sorted(grades.labelled, key=lambda one: one.by), lambda one: one.answer.item)
    found = {}
    for graded in grades.answers:
        own = labelled.get(graded.answer.item, [])
        found[graded.answer.item] = own if graded in own else [graded, *own]
    return found


GRADES_HELPERS = (
    arithmetic,
    by_rubric,
    opinions,
    passages,
    score_text,
    status_of,
    summary_lines,
)
"""What ``templates/grades/parts.html`` calls."""
