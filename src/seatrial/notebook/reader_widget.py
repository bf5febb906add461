"""The reader as a widget. ``frontend/src/reader/widget.ts`` is the browser's side."""

from collections.abc import Sequence

import traitlets

from seatrial._util.errors import SeatrialError
from seatrial.notebook.saved_widget import SavedWidget
from seatrial.results import Trial
from seatrial.views.analysis import trial_id
from seatrial.views.bundles import read_bundle
from seatrial.views.reader.reader import NewLabel, Reader


class ReaderWidget(SavedWidget):
    _esm = read_bundle("reader/widget.js")
    _opened = traitlets.List(traitlets.Unicode()).tag(sync=True)
    _request = traitlets.Dict().tag(sync=True)
    _reply = traitlets.Dict().tag(sync=True)

    def __init__(self, reader: Reader, opened: Sequence[Trial]) -> None:
        self._reader = reader
        super().__init__(_opened=[trial_id(trial) for trial in opened])

    def __repr__(self) -> str:
        return f"Reader({self._reader.title!r})"

    def _saved_view(self) -> str:
        return self._reader.saved_view(self._opened)

    @traitlets.observe("_request")
    def _answer(self, _change: object) -> None:
        request = self._request
        try:
            label = NewLabel(**request["label"]) if request["label"] else None
            reply = {"text": self._reader.answer(request["page"], label)}
        except Exception as error:  # The view waits for a reply, whatever went wrong.
            reply = {"error": str(error) if isinstance(error, SeatrialError) else repr(error)}
        self._reply = {"id": request["id"], **reply}
        if request["page"] == "status":  # It is what brings a label, or finds a new trial.
            self._save()
