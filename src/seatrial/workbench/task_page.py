"""A task's page: its board, the instruction beside the tests, and what the buttons do."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from markupsafe import Markup

from seatrial._util.deadline import deadline_after
from seatrial._util.errors import SeatrialError
from seatrial.gate import settle
from seatrial.gate.repairs.loosen import add_offers
from seatrial.gate.repairs.patch import Patch
from seatrial.gate.results import CHECKS
from seatrial.gate.trials import GateOptions
from seatrial.lint.fix import fix_edits
from seatrial.results import Trial
from seatrial.task.edits import Edit, Move, apply_edits
from seatrial.task.seatrial_toml.tables import Selection
from seatrial.views.matrix import matrix_view
from seatrial.views.phrases import OFFERS
from seatrial.workbench.board import Card, GateBoard, make_board
from seatrial.workbench.page import Action, Effect, Handler, Notice, Page, open_file
from seatrial.workbench.session import Proposal, TaskSession
from seatrial.workbench.task_files import ensure_notebook, list_files

_RESTORE_IT = "Its folder was moved, emptied or deleted. Put it back, or choose another task."
_GONE = "That is no longer on the board, because the files or the results have changed."


class TaskPage(Page):
    """One viewer's page. Several can share a session, and so show the same run."""

    def __init__(self, session: TaskSession) -> None:
        super().__init__()
        self.session = session
        self.trial: Trial | None = None
        """The one that is open."""
        self._tab = "checks"
        self._form: tuple[str, str] | None = None
        """The action that it will ask for, and the key of its card."""
        self._set_aside: Proposal | None = None
        """A patch may have taken minutes to find, so only Discard or another patch drops it."""

    @property
    def _shown_proposal(self) -> Proposal | None:
        proposal = self.session.proposal
        return None if proposal is self._set_aside else proposal

    def board(self) -> GateBoard:
        session = self.session
        run = session.run  # Read first: a run is in the history before it is let go.
        return make_board(session.known(), run)

    def html(self) -> str:
        session, board = self.session, self.board()
        if board.lint.error:
            title = f"The task {session.path.name} is gone"
            return self._render("empty", title=title, advice=_RESTORE_IT)
        return self._render(
            "task",
            session=session,
            run=board.run,
            proposal=self._shown_proposal,
            board=board,
            trial=self.trial,
            tab=self._tab,
            form=self._form,
            matrix=Markup(matrix_view(board.matrices, session.path))
            if self._tab == "matrix"
            else "",
            files=list_files(session.path) if self._tab == "files" else None,
        )

    def handlers(self) -> Mapping[str, Handler]:
        session = self.session
        return {
            "check": self._running(lambda: session.check(GateOptions())),
            "quick-check": self._running(lambda: session.check(GateOptions(quick=True))),
            "check-within": self._check_within,
            "repair": self._running(session.repair),
            "harden": self._running(session.harden),
            "strengthen": self._running(session.strengthen),
            "answer": self._answer,
            "cancel": lambda _: session.cancel(),
            "check-on-save": lambda _: session.set_check_on_save(not session.checks_on_save),
            "shell": lambda _: [{"kind": "shell", "task": session.path.as_posix()}],
            "notebook": lambda _: [open_file(ensure_notebook(session.path))],
            "tab": self._show_tab,
            "open": self._open_file,
            "trial": self._open_trial,
            "form": self._open_form,
            "back": self._go_back,
            "rerun": self._rerun,
            "accept": self._accept,
            "take-back": self._take_back,
            "save-case": self._save_case,
            "fix": self._propose_fix,
            "offer": self._propose_offer,
            "apply": self._apply_proposal,
            "show-patch": self._show_proposal,
            "discard": self._discard_proposal,
        }

    def _running(self, start: Callable[[], None]) -> Handler:
        def handle(_: Action) -> None:
            self.trial, self._form, self._tab = None, None, "checks"
            self._set_aside = self.session.proposal
            start()

        return handle

    def _check_within(self, action: Action) -> None:
        options = GateOptions(deadline=deadline_after(action["budget"]))
        self._running(lambda: self.session.check(options))(action)

    def _show_tab(self, action: Action) -> None:
        self._tab = action["tab"] if action["tab"] in ("matrix", "files") else "checks"
        self._form = None

    def _open_file(self, action: Action) -> list[Effect]:
        name, line = action["file"], action["line"]
        path = Path(os.path.normpath(self.session.path / name))
        # Path.is_file raises for a name that is too long.
        if not (path.is_relative_to(self.session.path) and os.path.isfile(path)):  # noqa: PTH113
            raise SeatrialError(f"The task has no file {name}, so there is nothing to open.")
        return [open_file(path, int(line) if line.isdecimal() else None)]

    def _open_trial(self, action: Action) -> None:
        self._show_trial(self._trial_named(action["trial"]))

    def _show_trial(self, trial: Trial) -> None:
        self.trial, self._form = trial, None

    def _open_form(self, action: Action) -> None:
        self._form = action["form"], self._card(action["card"]).key

    def _go_back(self, _: Action) -> None:
        if self._shown_proposal:
            self._set_aside = self._shown_proposal
        else:
            self.trial = self._form = None

    def _rerun(self, action: Action) -> None:
        self.session.rerun(self._trial_named(action["trial"]).agent, self._show_trial)

    def _accept(self, action: Action) -> list[Effect]:
        finding = self._card(action["card"]).evidence.id or ""
        edits = settle.accept(self.session.path, finding, action["reason"], self.session.settings)
        return self._write(edits, action, f"Accepted {finding}.")

    def _take_back(self, action: Action) -> list[Effect]:
        finding = self._card(action["card"]).evidence
        edit = settle.take_back(self.session.path, finding)
        return self._write([edit], action, f"{finding.id} is no longer accepted.")

    def _save_case(self, action: Action) -> list[Effect]:
        finding = self._card(action["card"]).evidence.id or ""
        fields = {name: action[name].strip() for name in ("name", "expect", "reason")}
        edits = settle.save_case(self.session.path, finding, self.session.settings, **fields)
        return self._write(edits, action, f"Saved {finding} as a case.")

    def _answer(self, action: Action) -> list[Effect]:
        """On a patch's sheet, the patch is made again with the answer."""
        session, allowed = self.session, action["allowed"] == "yes"
        edit, sentence = settle.answer(session.path, action["question"], allowed, session.settings)
        done = f"Add to the instruction: {sentence}" if sentence else "Your answer was stored."
        was_proposing = self._shown_proposal and self._shown_proposal.strengthening
        effects = self._write([edit], action, done)
        if was_proposing:
            session.proposal = None
            session.strengthen()
        return effects

    def _propose_fix(self, action: Action) -> None:
        """Of one finding, or with none named, of all."""
        named = action["finding"]
        findings = [f for f in self.session.lint().findings if f.fixable and named in ("", f.id)]
        if not findings:
            raise SeatrialError(_GONE)
        refusals: list[str] = []
        edits = fix_edits(
            self.session.path, findings, refusals.append, then=None if named else Selection()
        )
        if refusals and not edits:
            raise SeatrialError(refusals[0])
        self.session.proposal = Proposal(f"Fix {findings[0].rule if named else 'these'}", edits)

    def _propose_offer(self, action: Action) -> None:
        finding, patch = self._card(action["card"]).evidence, Patch(self.session.path)
        if not add_offers([finding], patch, action["to"]):
            raise SeatrialError(_GONE)
        edits = [Edit.of(patch.task_path / name, data) for name, data in patch.files.items()]
        self.session.proposal = Proposal(f"{OFFERS[action['to']]}: {finding.id}", edits)

    def _show_proposal(self, _: Action) -> None:
        self._set_aside = None

    def _discard_proposal(self, _: Action) -> None:
        self.session.proposal = None

    def _apply_proposal(self, action: Action) -> list[Effect]:
        proposal = self.session.proposal
        if proposal is None or proposal.key != action["proposal"]:
            raise SeatrialError("That patch has been replaced or discarded. Nothing was written.")
        effects = self._write(proposal.edits, action, "The patch was written.")
        self.session.proposal = None
        return effects

    def _write(self, edits: Sequence[Edit | Move], action: Action, done: str) -> list[Effect]:
        """Apply edits. If the verdict was up to date, bring it up to date again."""
        session, gate = self.session, self.board().gate
        _require_saved(edits, action.unsaved)
        apply_edits(edits)
        self.notice, self._form = Notice("pass", done, edits), None
        session.notice_saves()
        if gate and len(gate.checks) == len(CHECKS):
            session.check(GateOptions())
        elif gate and not session.checks_on_save:
            session.check(GateOptions(quick=True))
        return [{"kind": "written", "task": session.path.as_posix()}]

    def _card(self, key: str) -> Card:
        for card in self.board().cards():
            if card.key == key:
                return card
        raise SeatrialError(_GONE)

    def _trial_named(self, name: str) -> Trial:
        for trial in filter(None, (self.trial, *self.board().trials())):
            if trial.name == name:
                return trial
        raise SeatrialError(_GONE)


def _require_saved(edits: Sequence[Edit | Move], unsaved: Sequence[str]) -> None:
    editing = {os.path.realpath(path) for path in unsaved if "\0" not in path}
    for edit in edits:
        if os.path.realpath(edit.path) in editing:
            raise SeatrialError(
                f"{edit.path.name} has unsaved edits in its editor, so nothing was written. "
                "Save or revert it, and try again."
            )
