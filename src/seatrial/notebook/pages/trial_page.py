"""One trial, on a page of its own."""

from seatrial.notebook.pages.page import Page
from seatrial.runs.records import Trial


class TrialPage(Page):
    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self._trial = trial

    def html(self) -> str:
        return self._render("trial", trial=self._trial)
