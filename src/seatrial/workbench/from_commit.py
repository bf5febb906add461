"""The commits that New Task offers, and making a task from one in the background."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial.commits.make import MadeTask, from_commit
from seatrial.commits.recipe import Choices
from seatrial.commits.repository import Candidate, candidates, top_of
from seatrial.jobs import Progress
from seatrial.settings import load_settings

_MAX_REPOSITORIES, _MAX_COMMITS = 10, 60


def commits_near(folder: Path, vet: Callable[[Path], object]) -> dict[Path, list[Candidate]]:
    """Of the repository around a folder, and of those directly in it."""
    inside = sorted(marker.parent for marker in folder.glob("*/.git"))
    found = {}
    for place in [folder, *inside[:_MAX_REPOSITORIES]]:
        with suppress(SeatrialError):
            vet(top := top_of(place))
            found[top] = candidates(top)[:_MAX_COMMITS]
    return {top: listed for top, listed in found.items() if listed}


class Making:
    def __init__(self, path: Path, repo: Path, commit: str) -> None:
        self.path, self.activity = path, "Reading the commit"
        self.cancel, self.future = Cancel(), Future[MadeTask]()
        threading.Thread(target=self._make, args=(repo, commit), daemon=True).start()

    def _make(self, repo: Path, commit: str) -> None:
        try:
            made = from_commit(self.path, repo, commit, Choices(), load_settings(), self._watch)
        except BaseException as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(made)

    def _watch(self, progress: Progress) -> None:
        self.cancel.check()
        self.activity = next(iter(progress.activities), self.activity)
