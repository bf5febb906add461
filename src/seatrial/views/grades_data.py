"""Grades and calibrations as JSON and as rows. Add to these fields, and never rename one."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from seatrial.judge.calibration.items import reference_of
from seatrial.judge.calibration.run import Agreement, Calibration
from seatrial.judge.marks import load_marks, marks_on
from seatrial.judge.results import Graded, Grades
from seatrial.models.batch import Spending
from seatrial.results.records import bucket
from seatrial.stats.agreement import Figure
from seatrial.views.data import Data
from seatrial.views.grades import AGREEMENT_COLUMNS, VERDICT_WORDS


def grades_data(grades: Grades) -> Data:
    return {
        "path": str(grades.path),
        "judge": grades.judge,
        "answers": [_answer_data(graded) for graded in grades.answers],
        "means": grades.means,
        "n_ungraded": grades.n_ungraded,
        "pairings": [{**asdict(one), "outcome": one.outcome} for one in grades.pairings],
        "probes": [asdict(probe) for probe in grades.probes],
        "calls": grades.calls,
        "tokens": grades.tokens,
        "warnings": list(grades.warnings),
    }


def plan_data(spending: Spending, warnings: Sequence[str]) -> Data:
    return {
        "judge": spending.model,
        "calls": spending.needed,
        "cached": spending.cached,
        "input_tokens": spending.input_estimate,
        "max_output_tokens": spending.output_limit,
        "warnings": list(warnings),
    }


def calibration_data(calibration: Calibration) -> Data:
    biases = ("self_consistency", "position_bias", "order_disagreement", "length_bias")
    return {
        "judge": calibration.judge,
        "systems": [_agreement_data(one) for one in calibration.systems],
        "criteria": [_agreement_data(one) for one in calibration.criteria],
        **_figures(calibration, *biases),
        "labellers": [
            {"names": list(pair.names), **_figures(pair, "agreement", "kappa")}
            for pair in calibration.labellers
        ],
        "probes": [
            {"kind": probe.kind, **_figures(probe, "fooled"), "n_ungraded": probe.n_ungraded}
            for probe in calibration.probes
        ],
        "disagreements": [
            {
                name: getattr(item, name)
                for name in ("system", "item", "criterion", "reference", "judge", "reason")
            }
            for item in calibration.disagreements
        ],
        "warnings": list(calibration.warnings),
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


def calibration_rows(calibration: Calibration) -> Iterator[Data]:
    return map(_agreement_data, (*calibration.systems, *calibration.criteria))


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


def _agreement_data(agreement: Agreement) -> Data:
    return {
        "system": agreement.system,
        "criterion": agreement.criterion,
        "n": agreement.n,
        "n_ungraded": agreement.n_ungraded,
        **agreement.table._asdict(),
        **_figures(agreement, *AGREEMENT_COLUMNS),
    }


def _figures(owner: object, *names: str) -> Data:
    """Each as a number, with its interval's ends and its denominator beside it."""
    data: Data = {}
    for name in names:
        found: Figure | None = getattr(owner, name)
        value, low, high, size = asdict(found).values() if found else (None, None, None, 0)
        data |= {name: value, f"{name}_low": low, f"{name}_high": high, f"{name}_n": size}
    return data
