"""What the server knows between requests: each task's session, and each open page."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from seatrial.lab.paths import inside, owning_task, require_no_way_out
from seatrial.workbench import Page, TaskPage, TaskSession
from seatrial.workbench.grading_page import GradingPage
from seatrial.workbench.new_task_page import NewTaskPage
from seatrial.workbench.session import Change

_PAGES_KEPT = 256


class Workbench:
    """Runs belong to sessions and not to pages, so they outlast a reload."""

    def __init__(self, root: Path, announce: Callable[[str, Change], None]) -> None:
        self.root = root.resolve()
        self._announce = announce
        self._sessions: dict[Path, TaskSession] = {}
        self._lock = threading.Lock()
        self._page_of_tab = lru_cache(_PAGES_KEPT)(self._make_page)

    def locate(self, path: str) -> Path:
        """Where a path from the browser really is."""
        return inside(self.root, path.strip("/")).resolve()

    def name_of(self, path: Path) -> str:
        """A path as the browser knows it."""
        return "/".join(path.relative_to(self.root).parts)

    def sessions(self) -> list[TaskSession]:
        with self._lock:
            return list(self._sessions.values())

    def session(self, task_path: Path) -> TaskSession:
        require_no_way_out(self.root, task_path)
        with self._lock:
            if task_path not in self._sessions:
                on_change = partial(self._announce, self.name_of(task_path))
                vet = partial(require_no_way_out, self.root)
                self._sessions[task_path] = TaskSession(task_path, on_change, vet)
            return self._sessions[task_path]

    def page(self, kind: str, path: str, tab: str) -> Page:
        located = self.locate(path)
        if kind != "new":
            require_no_way_out(self.root, located)
        return self._page_of_tab(kind, located, tab)

    def notice_save(self, file: Path) -> None:
        real = file.resolve()
        for session in self.sessions():
            if real.is_relative_to(session.path):
                session.notice_saves()

    def vet(self, path: Path) -> None:
        real = inside(self.root, path).resolve()
        if real.is_dir():
            require_no_way_out(self.root, real)

    def _make_page(self, kind: str, path: Path, _tab: str) -> Page:
        if kind == "task":
            return TaskPage(self.session(path))
        if kind == "grades":
            return GradingPage(path, self.root, self.vet)
        # The file browser may be inside a task. The new one then goes beside it.
        around = owning_task(self.root, path)
        folder = around.parent if around and around != self.root else path
        return NewTaskPage(folder, self.name_of(folder), partial(inside, self.root))
