"""One trial, on a page of its own."""

from seatrial.results import Trial
from seatrial.workbench.page import Page


class TrialPage(Page):
    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self._trial = trial

    def html(self) -> str:
        return self._render("trial", trial=self._trial)
