"""What a host needs of a page. ``frontend/src/hosting`` is the browser's side."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError, describe_os_error, unknown_choice
from seatrial.task.edits import Edit, Move
from seatrial.views.jinja import render

Effect = Mapping[str, Any]
"""Something for the application around the page to do, such as opening a file."""


@dataclass(frozen=True)
class Action:
    """A click on a button, or a form's submission."""

    name: str
    fields: Mapping[str, str] = field(default_factory=dict)
    unsaved: Sequence[str] = ()
    """The files whose editors hold unsaved edits."""

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")


Handler = Callable[[Action], Sequence[Effect] | None]


@dataclass(frozen=True)
class Notice:
    """What came of the last action."""

    status: str
    text: str
    edits: Sequence[Edit | Move] = ()


class Page(ABC):
    """HTML that a host shows, and the actions that its ``data-action`` attributes name."""

    def __init__(self) -> None:
        self.notice: Notice | None = None
        self._acting = threading.Lock()

    @abstractmethod
    def html(self) -> str:
        """The page as it is now. Any thread may ask."""

    def handlers(self) -> Mapping[str, Handler]:
        """By the name of their action. Each returns soon, and leaves long work to a thread."""
        return {}

    def act(self, action: Action) -> Sequence[Effect]:
        """Carry out an action. If it cannot be done, the page says why."""
        with self._acting:
            self.notice = None
            handlers = {"refresh": lambda _: None, **self.handlers()}
            try:
                if action.name not in handlers:
                    raise unknown_choice("action", action.name, handlers)
                return handlers[action.name](action) or ()
            except SeatrialError as error:
                self.notice = Notice("error", str(error))
            except OSError as error:
                self.notice = Notice("error", f"{describe_os_error(error)} Put that right first.")
            return ()

    def _render(self, template: str, **values: object) -> str:
        return render(f"workbench/{template}", notice=self.notice, **values)


class StaticPage(Page):
    """A template and its values, with no action of its own."""

    def __init__(self, template: str, **values: object) -> None:
        super().__init__()
        self._template, self._values = template, values

    def html(self) -> str:
        return self._render(self._template, **self._values)


def open_file(path: Path, line: int | None = None) -> Effect:
    return {"kind": "open", "path": path.as_posix(), "line": line}
