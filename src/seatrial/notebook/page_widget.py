"""A widget that hosts a page. ``frontend/src/hosting/widget.ts`` is the browser's side."""

import threading
from collections.abc import Callable
from typing import Any

import traitlets

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.judge import Grades
from seatrial.notebook.saved_widget import SavedWidget
from seatrial.views.bundles import read_bundle
from seatrial.views.jinja import error_view
from seatrial.workbench import Action, Page
from seatrial.workbench.rubric_page import RubricPage


class PageWidget(SavedWidget):
    _esm = read_bundle("hosting/widget.js")
    _html = traitlets.Unicode().tag(sync=True)
    _action = traitlets.Dict().tag(sync=True)
    _stale = traitlets.Int().tag(sync=True)
    _reply = traitlets.Dict().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        self._page: Page | None = None
        self._drawing = threading.RLock()
        super().__init__(**traits)

    def _host(self, page: Page) -> None:
        self._page = page
        self._draw()

    def _draw(self) -> None:
        """Any thread may call this."""
        with self._drawing:
            try:
                self._html = self._page.html() if self._page else ""
            except SeatrialError as error:
                self._html = error_view(error)
            self._publish()
            self._save()

    def _publish(self) -> None:
        """Bring the public traits up to date with the page."""

    @traitlets.observe("_stale")
    def _redraw(self, _change: object) -> None:
        self._draw()

    @traitlets.observe("_action")
    def _act(self, _change: object) -> None:
        sent = self._action
        if self._page:
            effects = self._page.act(Action(sent["name"], sent["fields"], sent["unsaved"]))
            self._draw()
            self._reply = {"id": sent["id"], "effects": list(effects)}


class RubricWidget(PageWidget):
    def __init__(self, page: RubricPage, on_draw: Callable[[Grades], None]) -> None:
        """``on_draw`` is given the grades, with the labels as they then are."""
        self._rubric, self._on_draw = page, on_draw
        super().__init__()
        self._host(page)

    def __repr__(self) -> str:
        return f"Rubric({short_path(self._rubric.grades.path)!r})"

    def _publish(self) -> None:
        self._on_draw(self._rubric.grades)

    def _saved_view(self) -> str:
        return self._rubric.saved_view()
