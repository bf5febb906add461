"""Where one task stands, from lint and from what its checks recorded. Nothing is run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.gate.digest import findings_of
from seatrial.gate.history import CheckHistory
from seatrial.lint import Lint
from seatrial.task import load_task
from seatrial.workbench.board import GateBoard, make_board

# Worst first, each with its words and the status whose mark it takes.
STATES = {
    "fail": ("Fail", "fail"),
    "inconclusive": ("Inconclusive", "inconclusive"),
    "changed": ("Changed", "changed"),
    "unchecked": ("Not checked", "unchecked"),
    "partial": ("Passes so far", "note"),
    "pass": ("Pass", "pass"),
}


@dataclass(frozen=True)
class Health:
    """Small enough to keep for every task of a large set."""

    state: str
    statuses: Mapping[str, str] = field(default_factory=dict)
    """Of each check that has judged the present files. Lint's is missing until it has read them."""
    lint_counts: tuple[int, int] | None = None
    """Errors and warnings."""
    finding: str = ""
    """The first thing that counts against it."""
    checked_at: datetime | None = None
    approximate: bool = False
    answers: Mapping[str, str] = field(default_factory=dict)
    """The verdicts on ``soundness`` and ``tampering``, if the present files were checked."""


def state_of(board: GateBoard) -> str:
    headline = board.headline
    return "partial" if headline.title == STATES["partial"][0] else headline.status


def health_of(
    path: Path, lint: Lint | None, history: CheckHistory | None, task_hash: str
) -> Health:
    board = make_board(lint or Lint(path), history, task_hash, None)
    current = [row for row in board.rows if not row.is_outdated and row.status != "unchecked"]
    cards = (
        card
        for status in ("fail", "review", "error")
        for row in current
        for card in row.cards
        if card.status == status
    )
    leading = (
        one.message for one in (findings_of(board.gate) if board.gate else ()) if one.is_open
    )
    return Health(
        state_of(board),
        {row.name: row.status for row in current if lint or row.name != "lint"},
        (lint.count("error"), lint.count("warning")) if lint else None,
        next(chain(leading, (card.evidence.message for card in cards)), ""),
        history.summary.checked_at if history else None,
        bool(board.gate and board.gate.approximate),
        {said.concern: said.verdict for said in board.answers},
    )


def declared_name(path: Path) -> str:
    """The name that jobs know a task by."""
    with suppress(SeatrialError, OSError):
        return load_task(path).name
    return path.name
