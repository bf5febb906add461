"""Which assertions check which requirements."""

from collections.abc import Sequence

from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Finding, Matrix


def build_matrix(stage: Stage, findings: Sequence[Finding]) -> Matrix:
    return Matrix(stage.step.name if stage.step else None, (), (), ())
