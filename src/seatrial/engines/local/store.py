"""The local engine's cache of layers."""

import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from seatrial._util.cancel import Cancel
from seatrial.cache.owner import Owner
from seatrial.cache.usage import mark_used, seal_of
from seatrial.engines.local.ids import IdMap
from seatrial.engines.local.launch import launch


class Store:
    """Finished layers are folders in ``l``. Work in progress is under ``runs/<owner>``.

    Layers are named by their path from `home`. Each pulled image has a record in `names`.
    """

    def __init__(self, cache_dir: Path, owner: Owner, ids: IdMap) -> None:
        self.home = cache_dir / "local"
        self.names = self.home / "names"
        self.ids = ids
        self._owner = owner
        self._whole: set[Path] = set()
        self._run = self.home / "runs" / owner.name
        # Layers can hold set-user-ID programs, so no other user may reach them.
        self.home.mkdir(mode=0o700, exist_ok=True)
        for name in ("l", "locks", "names", "seals", self.scratch):
            (self.home / name).mkdir(parents=True, exist_ok=True)

    @property
    def scratch(self) -> str:
        """An empty folder, over which each sandbox mounts its own private memory."""
        return self.relative(self._run / "scratch")

    def relative(self, path: Path) -> str:
        return str(path.relative_to(self.home))

    def place_of(self, key: str) -> str:
        return self.relative(self.home / "l" / key)

    def has(self, key: str) -> bool:
        """Whether a layer is whole. It then stays for as long as the store is open."""
        mark_used(self.home.parent, self.home / "l" / key)
        return self._is_whole(self.home / "l" / key)

    def layer(self, key: str, fill: Callable[[Path], None], cancel: Cancel) -> str:
        """The layer with this key. If it is new, ``fill`` writes it into the folder given."""
        finished = self.home / "l" / key
        if not self.has(key):
            with self.locked(key, cancel):
                if not self._is_whole(finished):
                    draft = self.new_draft()
                    fill(draft)
                    (self.home / "seals" / key).write_text(seal_of(draft))
                    if os.path.lexists(finished):  # A damaged one goes when the store closes.
                        finished.rename(self.new_draft() / "damaged")
                    draft.rename(finished)
        return self.relative(finished)

    def new_draft(self) -> Path:
        draft = self._run / secrets.token_hex(6)
        draft.mkdir()
        return draft

    def clean(self, *, images: bool) -> list[str]:
        dead = [run for run in (self.home / "runs").iterdir() if self._owner.is_dead(run.name)]
        removed = [f"scratch folder {run}" for run in dead]
        if images and self._owner.live_others():
            removed.append("nothing of the local cache, which another Seatrial process is using")
        elif images:
            layers = list((self.home / "l").iterdir())
            # Moved first, so that a half-removed layer is never taken for a whole one.
            dead += [layer.rename(self._run / layer.name) for layer in layers]
            removed.append(f"{len(layers)} local layers")
            dead.append(self.names.rename(self.new_draft() / "names").parent)
            self.names.mkdir()
        self.remove(dead)
        return removed

    def remove(self, folders: list[Path]) -> None:
        if folders:
            process, control = launch({"remove": list(map(str, folders))}, self.ids)
            control.close()
            process.wait()

    def close(self) -> None:
        shutil.rmtree(self._run, ignore_errors=True)
        if self._run.exists():  # It holds other users' files, or closed folders.
            self.remove([self._run])

    def _is_whole(self, layer: Path) -> bool:
        """Each layer is compared with its seal once, for as long as the store is open."""
        with suppress(OSError):
            seal = self.home / "seals" / layer.name
            if layer not in self._whole and seal.read_bytes() == seal_of(layer).encode():
                self._whole.add(layer)
        return layer in self._whole and layer.is_dir()

    def locked(self, key: str, cancel: Cancel) -> AbstractContextManager[object]:
        lock = FileLock(self.home / "locks" / key)
        while True:
            cancel.check()
            with suppress(Timeout):
                return lock.acquire(timeout=0.1)
