"""Verdicts beside the graded text, and grading by hand."""

from collections.abc import Mapping, Sequence

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.analysis.review.labels import user_name
from seatrial.judge import Graded, Grades, marks, store
from seatrial.judge.calibration.run import calibrate_grades
from seatrial.views.calibration import measures_view
from seatrial.views.grades import GRADES_HELPERS, grades_view, opinions
from seatrial.views.jinja import render
from seatrial.views.phrases import VERDICT_WORDS
from seatrial.workbench.page import Action, Effect, Handler, Page

_TABS = {
    "grid": "All answers",
    "answer": "Verdicts",
    "label": "Grade it yourself",
    "calibration": "Calibration",
}
_VERDICTS = {word: met for met, word in VERDICT_WORDS.items()}


class RubricPage(Page):
    """While a person labels, the page holds nothing that the judge said, not even hidden."""

    def __init__(
        self, grades: Grades, *, blind: bool, labeller: str | None = None, rubric: str | None = None
    ) -> None:
        """``rubric`` names the rubric, where the page's host lets the user choose another."""
        super().__init__()
        self.grades, self._number = marks.with_labels(grades), 0
        self.labeller, self._rubric = (labeller or user_name()).strip(), rubric
        self._seen: set[tuple[int, str]] = set()
        """Each answer whose verdicts have been shown, with whose they were."""
        is_graded = any(graded.by for graded in self.grades.answers)
        first = "grid" if len(grades.answers) > 1 else "answer"
        self._turn_to("label" if blind or not is_graded else first)

    def html(self) -> str:
        saved = store.all_by_the_judge(self.grades) if self._tab == "calibration" else None
        return render(
            "workbench/rubric",
            *GRADES_HELPERS,
            notice=self.notice,
            tabs=_TABS,
            tab=self._tab,
            labeller=self.labeller,
            rubric=self._rubric,
            is_blind=self._is_blind(),
            measures=saved and measures_view(calibrate_grades(saved)),
            **self._shown(),
        )

    def saved_view(self) -> str:
        """Plain HTML, which gives away no more than the page does."""
        if self._tab == "label":
            return render("grades/labelling", *GRADES_HELPERS, **self._shown())
        return grades_view(self.grades)

    def handlers(self) -> Mapping[str, Handler]:
        return {
            "tab": lambda action: self._turn_to(action["tab"]),
            "show": lambda action: self._go(action, "answer"),
            "move": lambda action: self._go(action, self._tab),
            "mark": self._mark,
        }

    def act(self, action: Action) -> Sequence[Effect]:
        """Every action brings the name as it is typed."""
        self.labeller = action.fields.get("labeller", self.labeller).strip()
        return super().act(action)

    def _shown(self) -> dict[str, object]:
        is_labelling = self._tab == "label"
        done = [
            one for one in self.grades.labelled if one.by == self.labeller and not one.score.open
        ]
        to_do = sum(not graded.answer.problem for graded in self.grades.answers)
        return {
            "grades": self.grades,
            "number": self._number,
            "graded": self._own() if is_labelling else self.grades.answers[self._number],
            "progress": f"{self.labeller or 'Nobody'} has finished {len(done)} of {to_do}",
        }

    def _own(self) -> Graded:
        answer = self.grades.answers[self._number].answer
        own = (
            g for g in self.grades.labelled if (g.answer.item, g.by) == (answer.item, self.labeller)
        )
        return next(own, Graded(answer, "", answer.foregone))

    def _is_blind(self) -> bool:
        return all(by == self.labeller for number, by in self._seen if number == self._number)

    def _turn_to(self, tab: str) -> None:
        if tab not in _TABS:
            raise unknown_choice("tab", tab, _TABS)
        self._tab, self.grades = tab, marks.with_labels(self.grades)
        answers, said = self.grades.answers, opinions(self.grades)
        shown = {"label": [], "answer": [self._number]}.get(tab, range(len(answers)))
        self._seen |= {(n, one.by) for n in shown for one in said[answers[n].answer.item] if one.by}

    def _go(self, action: Action, tab: str) -> None:
        if not action["number"].isdecimal() or int(action["number"]) >= len(self.grades.answers):
            raise SeatrialError("There is no such answer. Choose one from the list.")
        self._number = int(action["number"])
        self._turn_to(tab)

    def _mark(self, action: Action) -> None:
        """A button says what the label is to be, so pressing it twice is the same as once."""
        if not self.labeller:
            raise SeatrialError("A label must say who made it. Enter your name first.")
        self._go(action, "label")
        own = self._own()
        criteria = {criterion.id: criterion for criterion in own.answer.rubric.criterion}
        if action["criterion"] not in criteria:
            raise unknown_choice("criterion", action["criterion"], criteria)
        if action["verdict"] not in _VERDICTS:
            raise unknown_choice("verdict", action["verdict"], _VERDICTS)
        criterion, met = criteria[action["criterion"]], _VERDICTS[action["verdict"]]
        if own.verdict(criterion).met != met:
            mark = marks.new_mark(own.answer, criterion, met, self.labeller, self._is_blind())
            marks.save_mark(self.grades.path, mark)
            self.grades = marks.with_labels(self.grades)
