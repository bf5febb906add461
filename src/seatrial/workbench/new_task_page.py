"""The form that makes a task."""

from collections.abc import Callable, Mapping
from pathlib import Path

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.lint.new_task import conform
from seatrial.settings import load_settings
from seatrial.task.scaffold import list_templates, scaffold
from seatrial.workbench.page import Action, Effect, Handler, Notice, Page
from seatrial.workbench.task_files import ensure_notebook


class NewTaskPage(Page):
    def __init__(self, folder: Path, label: str, vet: Callable[[Path], object] = Path) -> None:
        """``label`` is the folder as its user knows it. ``vet`` raises for a forbidden path."""
        super().__init__()
        self.made: Path | None = None
        self._folder, self._label, self._vet = folder, label, vet

    def html(self) -> str:
        templates = list_templates(load_settings().templates)
        return self._render("new_task", folder=self._label, templates=templates)

    def handlers(self) -> Mapping[str, Handler]:
        return {"create": self._create}

    def _create(self, action: Action) -> list[Effect]:
        path, team_folders = self._path_for(action["name"].strip()), load_settings().templates
        names = [template.name for template in list_templates(team_folders)]
        if action["template"] not in names:  # `scaffold` would also take any folder's path.
            raise unknown_choice("template", action["template"], names)
        scaffold(path, action["template"], team_folders)
        conform(path)  # The task's page shows what is left.
        self.made, self.notice = path, Notice("pass", f"Made {path.name}.")
        return [
            {
                "kind": "created",
                "task": path.as_posix(),
                "instruction": _first(path, "instruction.md", "**/instruction.md", "task.toml"),
                "tests": _first(path, "tests/test*.py", "**/tests/test.*", "task.toml"),
                "notebook": ensure_notebook(path).as_posix() if action["notebook"] else None,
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
