"""What a widget shows until it is given something."""

from seatrial.workbench.page import Page


class EmptyPage(Page):
    def __init__(self, title: str, advice: str) -> None:
        super().__init__()
        self._title, self._advice = title, advice

    def html(self) -> str:
        return self._render("empty", title=self._title, advice=self._advice)
