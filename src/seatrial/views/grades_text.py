"""Grades and calibrations for a terminal."""

from collections.abc import Iterator

from rich.text import Text

from seatrial.judge.calibration.run import Calibration
from seatrial.judge.results import Graded, Grades
from seatrial.results.records import bucket
from seatrial.views import grades as words
from seatrial.views import phrases
from seatrial.views.text import line

_DETAILED_ANSWERS = 3
_SHOWN = 12
_STYLES = {"pass": "green", "fail": "red", "review": "yellow"}


def grades_lines(grades: Grades) -> Iterator[Text]:
    is_detailed = len(grades.answers) <= _DETAILED_ANSWERS
    for graded in grades.answers:
        by = f"  by {graded.by}" if graded.by else ""
        title = line(graded.answer.item, style="bold")
        yield Text.assemble(title, line(words.arithmetic(graded.score), 2), line(by, style="dim"))
        yield from _verdict_lines(graded) if is_detailed else ()
    verdicts = [g.verdict(item) for g in grades.answers for item in g.answer.rubric.criterion]
    reasons = bucket((v.reason for v in verdicts if v.met is None), lambda text: text[:40])
    for same in () if is_detailed else list(reasons.values())[:_SHOWN]:
        yield line(f"{len(same)} ungraded, such as: {_flat(same[0])}", style="yellow")
    yield Text()
    yield from map(line, words.summary_lines(grades))
    yield from _warning_lines(grades.warnings)


def calibration_lines(calibration: Calibration) -> Iterator[Text]:
    if calibration.judge:
        yield line(f"The judge {calibration.judge} against the reference, with 95% intervals")
    for system in calibration.systems:
        yield Text.assemble(line(system.system or "", style="bold"), "  ", words.table_text(system))
        for name, title in words.AGREEMENT_COLUMNS.items():
            yield line(f"{title:<22}{words.figure_text(getattr(system, name))}", 2)
    overall = [one for one in calibration.criteria if one.system is None]
    yield from [line("By criterion", style="bold")] if overall else ()
    for one in overall:
        yield line(f"{one.criterion}  {words.table_text(one)}", 2)
        for names in (("tpr", "fpr"), ("accuracy", "kappa")) if one.n else ():
            figures = (f"{name:<9}{words.figure_text(getattr(one, name)):<36}" for name in names)
            yield line("".join(figures).rstrip(), 4)
    yield Text()
    yield from (line(f"{name:<18}{text}") for name, text in words.other_measures(calibration))
    if total := len(calibration.disagreements):
        yield line(f"\nDisagreements to read: {min(total, _SHOWN)} of {total}", style="bold")
    for item in calibration.disagreements[:_SHOWN]:
        where = ", ".join(filter(None, (item.system, item.item, item.criterion)))
        said = f"the judge says {words.VERDICT_WORDS[item.judge]}"
        yield line(f"{where}: {said}. {_flat(item.reason)}".rstrip(), 2)
    yield from _warning_lines(calibration.warnings)


def _verdict_lines(graded: Graded) -> Iterator[Text]:
    for criterion in graded.answer.rubric.criterion:
        verdict = graded.verdict(criterion)
        status = words.status_of(criterion, verdict.met)
        mark = f"{phrases.MARKS[status]} {words.VERDICT_WORDS[verdict.met]:<9}"
        rest = line(f"{criterion.points:+3d}  {_flat(criterion.text)}")
        yield Text.assemble(line(mark, 2, _STYLES[status]), rest)
        yield from [line(_flat(verdict.reason), 18, "dim")] if verdict.reason else ()
        yield from [line(f'"{_flat(verdict.quote)}"', 18, "cyan")] if verdict.quote else ()


def _warning_lines(warnings: tuple[str, ...]) -> Iterator[Text]:
    return (line(f"warning: {warning}", style="yellow") for warning in warnings)


def _flat(text: str) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= 300 else f"{flat[:300]}…"
