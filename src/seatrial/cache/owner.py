"""Telling what a live Seatrial process is using from what a dead one left behind."""

import hashlib
import secrets
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial._util.hashes import COARSEST_FILE_TIME
from seatrial.cache.folder import make_private
from seatrial.cache.usage import usage_lock

_SCRATCH = "scratch"


class Owner:
    """A name for one open engine. Its lock file stays locked for as long as the process lives."""

    def __init__(self, cache_dir: Path) -> None:
        self._folder = cache_dir / "owners"
        # Only owners whose locks we can see are ours to owner: same machine, same cache.
        place = f"{socket.gethostname()}\0{self._folder.resolve()}"
        self._prefix = hashlib.sha256(place.encode(errors="replace")).hexdigest()[:10]
        self.name = f"{self._prefix}-{secrets.token_hex(6)}-{int(time.time())}"
        # Or a file that is made but not yet locked could be taken for a dead owner's.
        self._guard = usage_lock(cache_dir)
        self._lock = FileLock(self._folder / self.name, thread_local=False)
        try:
            make_private(cache_dir)
            self._folder.mkdir(exist_ok=True, mode=0o700)
            with self._guard:
                self._lock.acquire()
        except OSError as error:
            raise SeatrialError(
                f"{describe_os_error(error)} Set SEATRIAL_CACHE_DIR to a folder you can write."
            ) from error

    def is_dead(self, name: str) -> bool:
        if not name.startswith(f"{self._prefix}-") or Path(name).name != name:
            return False
        with self._guard:
            try:
                with FileLock(self._folder / name, timeout=0):
                    pass
            except Timeout:
                return False
            (self._folder / name).unlink(missing_ok=True)
        return True

    def live_others(self) -> list[str]:
        """The names of the other owners that still run. The dead ones' files are removed."""
        names = [path.name for path in self._folder.iterdir() if path.name != self.name]
        return [name for name in names if not self.is_dead(name)]

    def earliest_live_start(self) -> float:
        """No live owner, this one included, has used anything that was last used before then."""
        starts = [name.rpartition("-")[2] for name in (self.name, *self.live_others())]
        return min(int(start) for start in starts if start.isdecimal()) - COARSEST_FILE_TIME

    def close(self) -> None:
        self._lock.release()
        (self._folder / self.name).unlink(missing_ok=True)


@contextmanager
def scratch_folder(cache_dir: Path) -> Iterator[Path]:
    """For work in progress. If this process is killed, the next run removes it."""
    with closing(Owner(cache_dir)) as owner:
        folder = cache_dir / _SCRATCH / owner.name
        folder.mkdir(parents=True, mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def remove_dead_scratch(cache_dir: Path) -> list[Path]:
    if not (folders := list((cache_dir / _SCRATCH).glob("*"))):
        return []
    with closing(Owner(cache_dir)) as owner:
        dead = [folder for folder in folders if owner.is_dead(folder.name)]
    for folder in dead:
        shutil.rmtree(folder, ignore_errors=True)
    return dead
