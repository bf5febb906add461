"""Lint's matrix of requirements and assertions."""

import hashlib
from collections import defaultdict

from seatrial.lint import Lint
from seatrial.lint.results import Matrix
from seatrial.views.jinja import render


def matrix_view(lint: Lint) -> str:
    """The instruction beside the tests. Radio buttons and CSS select rows, so it has no script."""
    return "".join(_one_matrix(lint, matrix) for matrix in lint.matrices)


def _one_matrix(lint: Lint, matrix: Matrix) -> str:
    checked_by, checks = defaultdict(list), defaultdict(list)
    for requirement, assertion in matrix.links:
        checked_by[requirement].append(assertion)
        checks[assertion].append(requirement)
    group = hashlib.sha256(ascii((lint.path, matrix.step)).encode()).hexdigest()[:12]
    return render("matrix", matrix=matrix, checked_by=checked_by, checks=checks, group=group)
