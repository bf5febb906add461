"""What the server knows between requests: each task's session, and each open page."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from seatrial.gate.history import FolderMark
from seatrial.lab.paths import inside, owning_task, require_no_way_out
from seatrial.task.loader import tasks_below
from seatrial.workbench import Page, TaskPage, TaskSession
from seatrial.workbench.grading_page import GradingPage
from seatrial.workbench.new_task_page import NewTaskPage
from seatrial.workbench.session import Change

_PAGES_KEPT = 256


class Workbench:
    """Runs belong to sessions and not to pages, so they outlast a reload."""

    def __init__(self, root: Path, announce: Callable[..., None]) -> None:
        """``announce`` takes the fields of the event in `extension.py`."""
        self.root = root.resolve()
        self._announce = announce
        self._sessions: dict[TaskSession, FolderMark] = {}
        """Each with its folder as that was last seen."""
        self._lock = threading.RLock()
        self._task_page = lru_cache(_PAGES_KEPT)(lambda session, _path, _tab: TaskPage(session))
        self._page_of_tab = lru_cache(_PAGES_KEPT)(self._make_page)

    def locate(self, path: str) -> Path:
        """Where a path from the browser really is."""
        return inside(self.root, path.strip("/")).resolve()

    def name_of(self, path: Path) -> str:
        """A path as the browser knows it."""
        return "/".join(path.relative_to(self.root).parts)

    def sessions(self) -> list[TaskSession]:
        with self._lock:
            self.follow_moves()
            return list(self._sessions)

    def session(self, task_path: Path) -> TaskSession:
        require_no_way_out(self.root, task_path)
        with self._lock:
            session = next((one for one in self.sessions() if one.path == task_path), None)
            if session is None:
                session = self._make_session(task_path)
                self._sessions[session] = FolderMark.of(task_path)
            return session

    def follow_moves(self) -> None:
        """Send each session after its folder, whatever has moved that."""
        with self._lock:
            moves = {one: path for one in self._sessions if (path := self._new_place(one))}
            for session in list(self._sessions):
                if path := moves.get(session):
                    old, new = self.name_of(session.path), self.name_of(path)
                    session.move_to(path)
                    self._announce(task=old, what="moved", to=new)
                elif session.path in moves.values():  # Its task is gone, and another has the name.
                    session.close(wait=False)
                    del self._sessions[session]
            self._sessions = {one: FolderMark.of(one.path) for one in self._sessions}

    def page(self, kind: str, path: str, tab: str) -> Page:
        located = self.locate(path)
        if kind == "task":
            return self._task_page(self.session(located), located, tab)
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

    def _make_session(self, path: Path) -> TaskSession:
        def on_change(what: Change) -> None:
            self._announce(task=self.name_of(session.path), what=what)

        vet = partial(require_no_way_out, self.root)
        session = TaskSession(path, on_change, vet, self.follow_moves)
        return session

    def _new_place(self, session: TaskSession) -> Path | None:
        seen = self._sessions[session]
        if seen.inode in (0, FolderMark.of(session.path).inode):
            return None
        tasks = tasks_below(self.root, follow_links=False)
        return next((path for path in tasks if seen.fits(FolderMark.of(path))), None)

    def _make_page(self, kind: str, path: Path, _tab: str) -> Page:
        if kind == "grades":
            return GradingPage(path, self.root, self.vet)
        # The file browser may be inside a task. The new one then goes beside it.
        around = owning_task(self.root, path)
        folder = around.parent if around and around != self.root else path
        return NewTaskPage(folder, self.name_of(folder), partial(inside, self.root))
