"""The gate as a board: the verdict, then a row for each check, with a card for each finding."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial.gate import Check, Evidence, Gate, unseen
from seatrial.gate.checks.cheats.by_model import NAME as MODEL_CHECK
from seatrial.gate.checks.lint import evidence_of
from seatrial.gate.digest import findings_of
from seatrial.gate.explanations import without_step
from seatrial.gate.history import CheckHistory
from seatrial.gate.matrix.measure import measured
from seatrial.gate.run import TRIAL_CHECKS
from seatrial.lint import Finding, Lint
from seatrial.lint.results import Matrix
from seatrial.results import Trial
from seatrial.views import phrases
from seatrial.views.standing import Known, Standing
from seatrial.views.verdict import Said, answers
from seatrial.workbench.session import SessionRun

# By the part of an agent's name before the colon.
_CHECK_OF_AGENT = {
    "oracle": "oracle",
    "nop": "nop",
    "cheat": "cheats",
    "replay": "cheats",
    "tamper": "cheats",
    "mutant": "mutants",
    "variant": "variants",
    "case": "cases",
}


@dataclass(frozen=True)
class Card:
    """A finding, and what can be done about it."""

    check: str
    evidence: Evidence
    status: str
    """It stands in for the evidence's own, since a finding of lint's can also be a ``note``."""
    can_fix: bool = False
    is_a_repeat: bool = False
    """Whether another card has the same cause, at another step or in another place."""

    @property
    def key(self) -> str:
        about = self.evidence
        parts = (self.check, about.id, about.file, about.line, about.message)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]

    @property
    def is_open(self) -> bool:
        return self.status in ("fail", "review")

    @property
    def can_accept(self) -> bool:
        is_live = self.is_open or (self.check == "lint" and self.status != "accepted")
        is_unseen = self.status == "skipped" and unseen.is_unseen(self.evidence)
        return (is_live or is_unseen) and self.evidence.id is not None

    @property
    def can_take_back(self) -> bool:
        return self.status == "accepted" and self.evidence.id is not None

    @property
    def can_save(self) -> bool:
        is_made_up = self.check in ("cheats", "mutants", "variants", MODEL_CHECK)
        return is_made_up and self.can_accept and bool(self.evidence.trials)

    @property
    def can_harden(self) -> bool:
        return self.is_open and self.check == "cheats"

    @property
    def can_strengthen(self) -> bool:
        return self.is_open and without_step(self.evidence.id or "").startswith("mutant:")

    @property
    def is_a_question(self) -> bool:
        return self.status == "warning" and self.evidence.witness is not None


@dataclass(frozen=True)
class BoardRow:
    name: str
    status: str
    summary: str
    cards: Sequence[Card] = ()
    trials: Sequence[tuple[Trial, str]] = ()
    """Each with the status of its evidence, or ``running`` until the check has judged it."""
    is_outdated: bool = False


@dataclass(frozen=True)
class Running:
    """What a page shows in place of the task's standing, during a run."""

    title: str
    detail: str
    status: str = "running"


@dataclass(frozen=True)
class GateBoard:
    lint: Lint
    headline: Standing | Running
    footnote: str
    run: SessionRun | None
    rows: Sequence[BoardRow]
    gate: Gate | None
    """What the checks have found in the files as they are now, if any has run on them."""

    @property
    def matrices(self) -> tuple[Matrix, ...]:
        return measured(self.lint.matrices, self.gate.tried if self.gate else ())

    @property
    def answers(self) -> list[Said]:
        return answers(self.gate) if self.gate and not self.run else []

    def cards(self) -> Iterator[Card]:
        return (card for row in self.rows for card in row.cards)

    def trials(self) -> Iterator[Trial]:
        return (trial for row in self.rows for trial, _ in row.trials)


def make_board(known: Known, run: SessionRun | None = None) -> GateBoard:
    history, gate = known.history, known.gate
    rows = [_lint_row(known), *(_row(name, history, gate, run) for name in TRIAL_CHECKS)]
    if by_model := _find(gate, MODEL_CHECK):  # The board cannot run it, so it is never "to do".
        rows.append(_finished_row(by_model))
    headline = _running(run) if run else known.standing
    return GateBoard(known.lint, headline, _footnote(history, run), run, rows, gate)


def _lint_row(known: Known) -> BoardRow:
    lint = known.unsettled
    cards = [_lint_card(finding) for finding in (*lint.findings, *lint.accepted)]
    return BoardRow("lint", known.lint_check.status, lint.summary, _distinct(cards))


def _lint_card(found: Finding) -> Card:
    evidence = evidence_of(found)
    status = "note" if found.severity == "note" and not found.reason else evidence.status
    return Card("lint", evidence, status, can_fix=found.fixable and not found.reason)


def _row(
    name: str, history: CheckHistory | None, gate: Gate | None, run: SessionRun | None
) -> BoardRow:
    if run and name in run.checks:
        check = _find(run.gate, name)
        return _finished_row(check) if check else _running_row(name, run)
    if check := _find(gate, name):
        return _finished_row(check)
    if history and (check := _find(history.gate, name) or history.earlier.get(name)):
        return _finished_row(check, is_outdated=True)
    return BoardRow(name, "unchecked", phrases.CHECK_QUESTIONS[name])


def _find(gate: Gate | None, name: str) -> Check | None:
    return next((check for check in gate.checks if check.name == name), None) if gate else None


def _finished_row(check: Check, *, is_outdated: bool = False) -> BoardRow:
    findings = findings_of(Gate(Path(), (check,)))
    cards = _distinct(
        [
            *(
                Card(check.name, item, item.status, is_a_repeat=item is not finding.first)
                for finding in findings
                for item in finding.evidence
            ),
            *(Card(check.name, item, "pass") for item in check.evidence if item.status == "pass"),
        ]
    )
    trials = {t.name: (t, item.status) for item in check.evidence[::-1] for t in item.trials}
    in_order = sorted(trials.values(), key=lambda pair: pair[1] == "pass")
    return BoardRow(check.name, check.status, check.summary, cards, in_order, is_outdated)


def _running_row(name: str, run: SessionRun) -> BoardRow:
    ended = run.progress.job.trials if run.progress else ()
    own = [t for t in ended if _CHECK_OF_AGENT.get(t.agent.partition(":")[0]) == name]
    return BoardRow(
        name, "running", phrases.CHECK_QUESTIONS[name], (), [(t, "running") for t in own]
    )


def _distinct(cards: Iterable[Card]) -> list[Card]:
    return list({card.key: card for card in cards}.values())


def _footnote(history: CheckHistory | None, run: SessionRun | None) -> str:
    if run:
        doing = run.progress.activities[:1] if run.progress else ()
        # Each activity starts with the task's name, which the page already shows.
        return "".join(activity.partition(", ")[2] or "building images" for activity in doing)
    if history is None:
        return ""
    facts = (
        f"checked {phrases.time_ago(history.checked_at)}",
        phrases.engine_text(history.gate),
    )
    return " · ".join(filter(None, facts))


def _running(run: SessionRun) -> Running:
    if run.cancel.requested:
        return Running("Cancelling", "Stopping the trials.")
    job = run.progress.job if run.progress else None
    if job is None or not (job.trials or job.unfinished):
        return Running(run.title, run.stage or "Starting.")
    total = phrases.count(len(job.trials) + job.unfinished, "trial")
    left = phrases.time_left(run.progress) if run.progress and not run.stage else ""
    detail = f"{run.stage} {len(job.trials)} of {total} have ended. {left}"
    return Running(run.title, detail.strip())
