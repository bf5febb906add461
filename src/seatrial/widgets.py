"""The workbench's form, board and trial view, as ipywidgets."""

from typing import Any

import traitlets

from seatrial._util.arguments import StrPath, as_path
from seatrial._util.files import absolute, short_path
from seatrial.api import Gate, SeatrialError, Task, Trial
from seatrial.gate.trials import GateOptions
from seatrial.notebook.page_widget import PageWidget
from seatrial.task.loader import load_task, require_task
from seatrial.views.gate import gate_view
from seatrial.views.jinja import render
from seatrial.views.task import task_view
from seatrial.views.trial import trial_view
from seatrial.workbench import TaskPage, TaskSession
from seatrial.workbench.new_task_page import NewTaskPage
from seatrial.workbench.page import StaticPage

__all__ = ["Board", "NewTask", "TrialView"]


class NewTask(PageWidget):
    """A form that makes a task. ``task`` is the last one made.

    Args:
        folder: Where it makes them.
        traits: Passed on to the widget, such as ``layout``.
    """

    task = traitlets.Instance(Task, allow_none=True, read_only=True)

    def __init__(self, folder: StrPath = ".", **traits: Any) -> None:
        super().__init__(**traits)
        path = absolute(as_path(folder))
        self._form = NewTaskPage(path, short_path(path))
        self._host(self._form)

    def _publish(self) -> None:
        self.set_trait("task", self._form.made and Task(self._form.made))

    def __repr__(self) -> str:
        return f"NewTask(task={self.task!r})"

    def _saved_view(self) -> str:
        if self.task:
            return task_view(load_task(self.task.path))
        return render("note", text="A form that makes a task. Run this cell to fill it in.")


class Board(PageWidget):
    """A task's page. Checks run in the background, so other cells can run meanwhile.

    Set ``task`` to show another. ``gate`` is the result for its present files, or None while a
    check runs or if there has been none. ``trial`` is the last one opened.

    Args:
        task: A task, or its folder.
        engine: ``auto``, ``docker``, ``local`` or ``inplace``.
        traits: Passed on to the widget, such as ``layout``.
    """

    task: Any = traitlets.Any()
    gate = traitlets.Instance(Gate, allow_none=True, read_only=True)
    trial = traitlets.Instance(Trial, allow_none=True, read_only=True)

    def __init__(
        self, task: StrPath | None = None, *, engine: str | None = None, **traits: Any
    ) -> None:
        self._choices = {"engine": engine}
        super().__init__(**traits)
        self._show_task(None)
        self.task = task

    def check(self, *, quick: bool = False) -> None:
        """Start a check, and return at once.

        Args:
            quick: Run only lint, one oracle trial and no-op.
        """
        self._session().check(GateOptions(quick=quick))

    def cancel(self) -> None:
        """Stop whatever is running."""
        self._session().cancel()

    def close(self) -> None:
        """Remove the widget, and stop whatever it is running."""
        self._leave_session()
        super().close()

    @traitlets.validate("task")
    def _as_task(self, proposal: Any) -> Task | None:
        if proposal.value is None:
            return None
        task = Task(proposal.value)
        require_task(task.path)
        return task

    @traitlets.observe("task")
    def _show_task(self, _change: object) -> None:
        self._leave_session()
        self.set_trait("trial", None)
        if self.task is None:
            advice = "Make one, or set this board's `task`."
            self._host(StaticPage("empty", title="No task yet", advice=advice))
            return
        session = TaskSession(self.task.path, lambda _: self._draw())
        session.choices = self._choices
        self._host(TaskPage(session))

    def _publish(self) -> None:
        page = self._page if isinstance(self._page, TaskPage) else None
        self.set_trait("gate", page.board().gate if page and not page.session.run else None)
        if page and page.trial:
            self.set_trait("trial", page.trial)

    def __repr__(self) -> str:
        return f"Board({self.task!r}, verdict={self.gate and self.gate.verdict!r})"

    def _saved_view(self) -> str:
        if self.task is None:
            return render("note", text="A board with no task yet.")
        if self.gate:
            return gate_view(self.gate)
        note = render("note", text="These files have no verdict yet. Run this cell to check them.")
        return note + task_view(load_task(self.task.path))

    def _session(self) -> TaskSession:
        if not isinstance(self._page, TaskPage):
            raise SeatrialError("This board has no task. Set its `task` first.")
        return self._page.session

    def _leave_session(self) -> None:
        if isinstance(self._page, TaskPage):
            self._page.session.close(wait=False)


class TrialView(PageWidget):
    """A trial's script, test results, output and changed files. Set ``trial`` to show another.

    Args:
        trial: The trial to show first.
        traits: Passed on to the widget, such as ``layout``.
    """

    trial = traitlets.Instance(Trial, allow_none=True)

    def __init__(self, trial: Trial | None = None, **traits: Any) -> None:
        super().__init__(trial=trial, **traits)
        self._show_trial(None)

    @traitlets.observe("trial")
    def _show_trial(self, _change: object) -> None:
        advice = "Open one on a board, or set this view's `trial`."
        empty = StaticPage("empty", title="No trial yet", advice=advice)
        self._host(StaticPage("trial", trial=self.trial) if self.trial else empty)

    def __repr__(self) -> str:
        return f"TrialView({self.trial!r})"

    def _saved_view(self) -> str:
        return trial_view(self.trial) if self.trial else render("note", text="No trial is open.")
