"""The rubric page as a widget."""

from seatrial.notebook.page_widget import PageWidget
from seatrial.workbench.rubric_page import RubricPage


class RubricWidget(PageWidget):
    def __init__(self, page: RubricPage) -> None:
        super().__init__()
        self._host(page)
