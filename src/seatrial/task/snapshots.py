"""Copies of tasks that nobody edits, so that a run judges one version of each."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from seatrial._util.errors import SeatrialError, advice_on, describe_os_error
from seatrial._util.files import absolute, in_snapshot, short_path
from seatrial._util.hashes import stamp_of
from seatrial._util.tree import Listed
from seatrial.cache.owner import scratch_folder
from seatrial.cache.usage import mark_used
from seatrial.settings import Settings
from seatrial.task.contents import Contents, is_named
from seatrial.task.file_store import FileStore, is_large
from seatrial.task.folder import TaskFolder
from seatrial.task.links import require_allowed_links
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.file import copy_files_above

_TRIES = 5


class Snapshots:
    """Use it in a ``with`` block, after which the copies are gone.

    Each lies at its original's whole path below a folder of its own. So what applies from the
    folders above a task still applies, and `origin_of` gives any file's place in the original.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._open = settings, ExitStack()
        self._scratch: Path | None = None
        self._taken: dict[Path, Path] = {}
        self._lock = threading.Lock()

    def take(self, path: Path) -> TaskFolder:
        """The task as it was when first asked for. Raises as `load_task` does."""
        path = absolute(path)
        with self._lock:
            if path not in self._taken:
                load_task(path)  # A copy would hide some faults, such as tests that are a link.
                self._taken[path] = self._steady_copy(path)
        return load_task(self._taken[path])

    def new_folder(self) -> Path:
        """An empty folder, which lasts as long as the snapshots."""
        if self._scratch is None:
            self._scratch = self._open.enter_context(scratch_folder(self._settings.cache_dir))
        folder = tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True)
        return Path(self._open.enter_context(folder))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _steady_copy(self, path: Path) -> Path:
        """A copy that a save overtook could mix two versions, so it is made again."""
        try:
            for _ in range(_TRIES):
                contents = Contents(path)
                require_allowed_links(contents, self._settings)
                with suppress(FileNotFoundError):
                    stamps, copy = _stamps(contents), self._copy(contents)
                    if _stamps(Contents(path)) == stamps:
                        return copy
        except OSError as error:
            advice = advice_on(error, "Make it readable, or take it out of the task.")
            cause = f"{short_path(path)} cannot be copied for the run. {describe_os_error(error)}"
            raise SeatrialError(f"{cause} {advice}") from error
        raise SeatrialError(
            f"{short_path(path)} keeps changing. Let that finish, and run it again."
        )

    def _copy(self, contents: Contents) -> Path:
        cache_dir, root = self._settings.cache_dir, self.new_folder()
        copy = in_snapshot(root, contents.path)
        copy.mkdir(parents=True)
        if is_large(contents):
            store = FileStore(cache_dir, contents.path)
            mark_used(cache_dir, store.path)
            store.keep_only(contents)
            _copy_files(contents, copy, store.copy)
        else:
            _copy_files(contents, copy, lambda entry, target: shutil.copy2(entry.full, target))
        _copy_surroundings(contents, root)
        return copy


def linked_copy(snapshot: Path, folder: Path) -> Path:
    """A copy of a snapshot's task in ``folder``. Replace its files, and never write into them."""

    def link(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:  # This disk has no hard links.
            shutil.copy2(source, target)

    return shutil.copytree(snapshot, folder / snapshot.name, symlinks=True, copy_function=link)


def _stamps(contents: Contents) -> list[object]:
    shared = [stamp_of(file.stat()) for file in contents.shared]
    return [*shared, *((e.path, e.kind == "dir" or stamp_of(e.status)) for e in contents.files())]


def _copy_files(
    contents: Contents, copy: Path, copy_file: Callable[[Listed, Path], object]
) -> None:
    entries = list(contents.files())
    for entry in entries:
        if entry.kind == "dir":
            (copy / entry.path).mkdir()
        elif entry.kind == "link":
            (copy / entry.path).symlink_to(Path(entry.full).readlink())
        else:
            copy_file(entry, copy / entry.path)
    for entry in reversed(entries):
        if entry.kind == "dir":  # Last, since its mode may forbid writing.
            shutil.copystat(entry.full, copy / entry.path)


def _copy_surroundings(contents: Contents, root: Path) -> None:
    copy_files_above(contents.path, root)
    # What a Compose file takes from outside the task, with consent, is the host's and stays live.
    compose = contents.compose_text()
    for folder in contents.path.parents if "../.." in compose else ():
        with suppress(OSError):
            for other in folder.iterdir():
                if is_named(other.name, compose) and not os.path.lexists(in_snapshot(root, other)):
                    in_snapshot(root, other).symlink_to(other)
