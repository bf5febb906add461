"""Verdicts beside the graded text, and grading by hand."""

from collections.abc import Mapping
from dataclasses import replace

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.analysis.review.labels import user_name
from seatrial.judge import Graded, Grades, marks, store
from seatrial.judge.calibration.run import calibrate_grades
from seatrial.views.calibration import measures_view
from seatrial.views.grades import GRADES_HELPERS
from seatrial.views.jinja import render
from seatrial.workbench.page import Action, Handler, Page

_TABS = {
    "grid": "All answers",
    "answer": "Verdicts",
    "label": "Grade it yourself",
    "calibration": "Calibration",
}


class RubricPage(Page):
    """While a person labels, the page holds nothing that the judge said, not even hidden."""

    def __init__(self, grades: Grades, *, blind: bool, labeller: str | None = None) -> None:
        super().__init__()
        self._grades, self._number = grades, 0
        self._labeller = (labeller or user_name()).strip()
        self._seen: set[int] = set()
        is_graded = any(graded.by for graded in grades.answers)
        first = "grid" if len(grades.answers) > 1 else "answer"
        self._turn_to("label" if blind or not is_graded else first)

    def html(self) -> str:
        saved = store.all_by_the_judge(self._grades) if self._tab == "calibration" else None
        return render(
            "workbench/rubric",
            *GRADES_HELPERS,
            notice=self.notice,
            tabs=_TABS,
            tab=self._tab,
            grades=self._grades,
            number=self._number,
            graded=self._own() if self._tab == "label" else self._grades.answers[self._number],
            labeller=self._labeller,
            is_blind=self._number not in self._seen,
            measures=saved and measures_view(calibrate_grades(saved)),
        )

    def handlers(self) -> Mapping[str, Handler]:
        return {
            "tab": lambda action: self._turn_to(action["tab"]),
            "show": lambda action: self._go(action, "answer"),
            "move": lambda action: self._go(action, self._tab),
            "rename": self._rename,
            "mark": self._mark,
        }

    def _own(self) -> Graded:
        labels, _ = marks.load_marks(self._grades.path)
        answer = self._grades.answers[self._number].answer
        return marks.graded_by_labeller(answer, labels, self._labeller)

    def _turn_to(self, tab: str) -> None:
        if tab not in _TABS:
            raise unknown_choice("tab", tab, _TABS)
        self._tab, answers = tab, self._grades.answers
        shown = {"label": [], "answer": [self._number]}.get(tab, range(len(answers)))
        self._seen |= {n for n in shown if answers[n].by not in ("", self._labeller)}

    def _go(self, action: Action, tab: str) -> None:
        if not action["number"].isdecimal() or int(action["number"]) >= len(self._grades.answers):
            raise SeatrialError("There is no such answer. Choose one from the list.")
        self._number = int(action["number"])
        self._turn_to(tab)

    def _rename(self, action: Action) -> None:
        self._labeller = action["name"].strip()

    def _mark(self, action: Action) -> None:
        """Pressing the chosen button again takes the label back."""
        if not self._labeller:
            raise SeatrialError("A label must say who made it. Enter your name first.")
        self._go(action, "label")
        own = self._own()
        criteria = {criterion.id: criterion for criterion in own.answer.rubric.criterion}
        if action["criterion"] not in criteria:
            raise unknown_choice("criterion", action["criterion"], criteria)
        criterion, pressed = criteria[action["criterion"]], action["verdict"] == "yes"
        met = None if own.verdict(criterion).met == pressed else pressed
        blind = self._number not in self._seen
        mark = marks.new_mark(own.answer, criterion, met, self._labeller, blind)
        marks.save_mark(self._grades.path, mark)
        answers = list(self._grades.answers)
        # With no judge, labels are the verdicts.
        if answers[self._number].by != self._grades.judge:
            answers[self._number] = self._own()
            self._grades = replace(self._grades, answers=tuple(answers))
