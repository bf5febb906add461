"""The form that makes a task."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from seatrial._util.cancel import Cancelled
from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.commits.repository import Candidate
from seatrial.lint.new_task import conform
from seatrial.settings import load_settings
from seatrial.task.scaffold import list_templates, scaffold
from seatrial.workbench.from_commit import Making, commits_near
from seatrial.workbench.page import Action, Effect, Handler, Notice, Page
from seatrial.workbench.task_files import ensure_notebook

_FROM_A_COMMIT = "/commit"
"""No template can have this name."""


class NewTaskPage(Page):
    def __init__(self, folder: Path, label: str, vet: Callable[[Path], object] = Path) -> None:
        """``label`` is the folder as its user knows it. ``vet`` raises for a forbidden path."""
        super().__init__()
        self.made: Path | None = None
        self._folder, self._label, self._vet = folder, label, vet
        self._making: Making | None = None
        self._wants_a_notebook = False

    def html(self) -> str:
        templates = list_templates(load_settings().templates)
        return self._render(
            "new_task",
            folder=self._label,
            templates=templates,
            commits=self._commits,
            making=self._making,
        )

    def handlers(self) -> Mapping[str, Handler]:
        return {"create": self._create, "progress": self._progress, "cancel": self._cancel}

    @cached_property
    def _commits(self) -> dict[Path, list[Candidate]]:
        return commits_near(self._folder, self._vet)

    def _create(self, action: Action) -> list[Effect]:
        if self._making:
            return []
        path, team_folders = self._path_for(action["name"].strip()), load_settings().templates
        self._wants_a_notebook = bool(action["notebook"])
        if action["template"] == _FROM_A_COMMIT:
            self._making = Making(path, self._repository_of(action["commit"]), action["commit"])
            return []
        names = [template.name for template in list_templates(team_folders)]
        if action["template"] not in names:  # `scaffold` would also take any folder's path.
            raise unknown_choice("template", action["template"], names)
        scaffold(path, action["template"], team_folders)
        conform(path)  # The task's page shows what is left.
        instruction = _first(path, "instruction.md", "**/instruction.md", "task.toml")
        tests = _first(path, "tests/test*.py", "**/tests/test.*", "task.toml")
        return self._created(path, instruction, tests)

    def _progress(self, _: Action) -> list[Effect]:
        making = self._making
        if making is None or not making.future.done():
            return []
        self._making = None
        with suppress(Cancelled):
            path = making.future.result().path
            # The README says what is left to do, and a small screen shows only one editor.
            return self._created(path, _first(path, "README.md"), _first(path, "instruction.md"))
        return []

    def _cancel(self, _: Action) -> None:
        if self._making:
            self._making.cancel.request()

    def _repository_of(self, commit: str) -> Path:
        for top, listed in self._commits.items():
            if any(one.id == commit for one in listed):
                return top
        raise SeatrialError("No commit was chosen. Choose one from the list.")

    def _created(self, path: Path, front: str, second: str) -> list[Effect]:
        self.made, self.notice = path, Notice("pass", f"Made {path.name}.")
        return [
            {
                "kind": "created",
                "task": path.as_posix(),
                "front": front,
                "second": second,
                "notebook": ensure_notebook(path).as_posix() if self._wants_a_notebook else None,
            }
        ]

    def _path_for(self, name: str) -> Path:
        parts = Path(name).parts
        if not parts:
            raise SeatrialError("The task has no name. Type one, such as dedupe-orders.")
        if Path(name).anchor or not name.isprintable() or any(p.startswith(".") for p in parts):
            raise SeatrialError(
                f"{name!r} cannot be a task's name. "
                "Use a plain name such as dedupe-orders, or tasks/dedupe-orders."
            )
        path = self._folder / name
        self._vet(path)
        return path


def _first(task_path: Path, *patterns: str) -> str:
    found = (file for pattern in patterns for file in sorted(task_path.glob(pattern)))
    return next(found).as_posix()
