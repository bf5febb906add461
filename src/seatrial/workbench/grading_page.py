"""Grading a folder in JupyterLab: first the choice of a rubric, if its answers have none."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.judge.answers import Basis
from seatrial.judge.store import open_grades
from seatrial.task import rubric_file, seatrial_toml
from seatrial.task.loader import NEVER_SEARCHED
from seatrial.task.rubric_file import NoRubricError, RubricFile, find_rubric
from seatrial.workbench.page import Action, Effect, Handler, Page
from seatrial.workbench.rubric_page import RubricPage


class GradingPage(Page):
    def __init__(self, path: Path, root: Path, vet: Callable[[Path], None]) -> None:
        """Rubrics are looked for below ``root``. ``vet`` raises for a path that may not be read."""
        super().__init__()
        self._path, self._root, self._vet = path, root, vet
        self._page: RubricPage | None = None
        self._offered: list[RubricFile] | None = None
        """None unless a rubric is being chosen."""
        try:
            self._open(None)
        except NoRubricError:
            self._offer()

    def html(self) -> str:
        if self._page and self._offered is None:
            return self._page.html()
        offered = {self._name_of(one.path): one.rubric for one in self._offered or ()}
        return self._render(
            "choose_rubric", folder=self._path.name, offered=offered, can_return=bool(self._page)
        )

    def handlers(self) -> Mapping[str, Handler]:
        return {"choose": lambda _: self._offer(), "use": self._use, "back": self._back}

    def act(self, action: Action) -> Sequence[Effect]:
        if self._page and self._offered is None and action.name not in self.handlers():
            return self._page.act(action)
        return super().act(action)

    def _use(self, action: Action) -> None:
        file = self._root / action["rubric"].strip()
        # A task's rubric may be in either of two files, so its whole folder is vetted.
        self._vet(file.parent if file.name == seatrial_toml.FILE else file)
        self._open(file)

    def _back(self, _action: Action) -> None:
        if self._page:
            self._offered = None

    def _open(self, rubric: Path | None) -> None:
        grades = open_grades([self._path], Basis(rubric, vet=self._vet))
        name = self._name_of(rubric) if rubric else "its own"
        labeller = self._page.labeller if self._page else None
        self._page = RubricPage(grades, blind=True, labeller=labeller, rubric=name)
        self._offered = None

    def _offer(self) -> None:
        def distance(found: RubricFile) -> int:
            return Path(os.path.relpath(found.path, self._path)).parts.count("..")

        self._offered = sorted(self._rubrics(), key=distance)

    def _rubrics(self) -> Iterator[RubricFile]:
        for parent, folders, files in os.walk(self._root):
            folders[:] = sorted(f for f in folders if f[0] != "." and f not in NEVER_SEARCHED)
            if rubric_file.FILE in files or seatrial_toml.FILE in files:
                with suppress(SeatrialError):
                    self._vet(Path(parent))
                    yield from filter(None, [find_rubric(Path(parent))])

    def _name_of(self, file: Path) -> str:
        return Path(os.path.relpath(file, self._root)).as_posix()
