"""A widget that leaves plain HTML in the notebook, for wherever it cannot run.

The HTML is an output of its own, since a front end that knows widgets shows no other form of a
widget's output, even once the kernel has gone. The live widget hides it.
"""

import threading
import uuid
from typing import Any

import anywidget
import traitlets

from seatrial._util.errors import SeatrialError
from seatrial.notebook.kernel import Display
from seatrial.views.jinja import error_view


class SavedWidget(anywidget.AnyWidget):
    _saved_class = traitlets.Unicode().tag(sync=True)
    """What ``frontend/src/hosting/notebook.ts`` hides."""

    def __init__(self, **traits: Any) -> None:
        self._copies: list[Display] = []
        self._saving = threading.Lock()
        super().__init__(_saved_class=f"seatrial-saved-{uuid.uuid4().hex}", **traits)

    def _saved_view(self) -> str:
        """What the widget shows now, as HTML that needs no script or style sheet."""
        raise NotImplementedError

    def _save(self) -> None:
        """Bring each copy in the notebook up to date. Any thread may call this."""
        with self._saving:
            if self._copies:
                page = self._saved_page()
                for copy in self._copies:
                    copy.show({"text/html": page, "text/plain": ""})

    def _saved_page(self) -> str:
        try:
            view = self._saved_view()
        except SeatrialError as error:
            view = error_view(error)
        return f'<div class="{self._saved_class}">{view}</div>'

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, "text/html": self._saved_page()}, metadata

    def _ipython_display_(self) -> None:
        from IPython.display import display

        data, metadata = super()._repr_mimebundle_() or ({}, {})
        display(data, metadata=metadata, raw=True)
        self._copies.append(Display())
        self._save()
