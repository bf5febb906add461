"""The files that each build step changed, kept in the cache and replayed for each trial."""

import os
import pickle
import stat
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from seatrial._util.files import write_atomic
from seatrial._util.tree import Entry, Kind, Tally, join, placed, read_tree, walk
from seatrial.cache.usage import mark_used
from seatrial.engines.inplace import own_folders
from seatrial.engines.protocol import Change, EngineError
from seatrial.engines.served.inside import contents

FOLDER = "inplace"

_PIP = "#!{}/bin/python\nfrom pip._internal.cli.main import main\nraise SystemExit(main())\n"


class Status(NamedTuple):
    kind: Kind
    size: int
    mode: int
    changed_ns: int


Listing = dict[str, Status]


@dataclass(frozen=True)
class Layer:
    entries: tuple[Entry, ...]
    deleted: tuple[str, ...] = ()

    def apply(self) -> None:
        for path in filter(os.path.lexists, self.deleted):
            contents.remove(path)
        contents.put([kept_open(entry) for entry in self.entries], None)


class Layers:
    """Each is a file that starts with its own checksum. A damaged one counts as missing."""

    def __init__(self, cache_dir: Path) -> None:
        self._cache_dir, self.folder = cache_dir, cache_dir / FOLDER

    def find(self, key: str) -> Layer | None:
        mark_used(self._cache_dir, self.folder / key)
        with suppress(OSError):
            data = (self.folder / key).read_bytes()
            if data[4:] and zlib.crc32(data[4:]).to_bytes(4) == data[:4]:
                entries, deleted = pickle.loads(data[4:])
                return Layer(tuple(map(Entry._make, entries)), deleted)
        return None

    def keep(self, key: str, layer: Layer) -> None:
        data = pickle.dumps((list(map(tuple, layer.entries)), layer.deleted))
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomic(self.folder / key, zlib.crc32(data).to_bytes(4) + data)

    def apply(self, keys: Iterable[str]) -> None:
        _fresh_python_and_home().apply()
        for key in keys:
            if not (layer := self.find(key)):
                raise EngineError(f"{self.folder / key} is gone or damaged. Rerun to rebuild it.")
            layer.apply()


def kept_open(entry: Entry) -> Entry:
    """Root could write in any folder, and this user only in an open one."""
    return entry._replace(mode=entry.mode | stat.S_IRWXU) if entry.kind == "dir" else entry


def list_files() -> Listing:
    def is_closed(folder: str, relative: str, kind: Kind) -> bool:
        return kind == "dir" and not os.access(join(folder, relative), os.R_OK | os.X_OK)

    return {
        join(folder, relative): Status(kind, info.st_size, info.st_mode, info.st_ctime_ns)
        for folder in own_folders.FOLDERS
        if not is_closed(folder, ".", "dir")
        for relative, _, kind, info in walk(folder, partial(is_closed, folder))
    }


def changes_since(before: Listing) -> list[Change]:
    now = list_files()
    gone = before.keys() - now.keys()
    changes = [Change(path, "deleted") for path in gone if join(path, "..") not in gone]
    changes += [
        Change(path, "modified" if path in before else "added", status.size)
        for path, status in now.items()
        if status.kind != "dir" and status != before.get(path)
    ]
    return sorted(changes, key=lambda change: change.path)


def layer_since(before: Listing) -> Layer:
    now, entries, tally = list_files(), [], Tally("What the step wrote")
    for path, status in now.items():
        if status != before.get(path):
            tally.add(path, status.size)
            if status.kind == "dir":
                entries.append(Entry(path, "dir", mode=stat.S_IMODE(status.mode)))
            elif status.kind == "link":
                entries.append(Entry(path, "link", bytes(Path(path).readlink())))
            else:
                entries += placed(read_tree(path), path)
    deleted = [path for path in before if path not in now or now[path].kind != before[path].kind]
    # What lay below a deleted folder goes with it, and its name may now lead through a link.
    gone = set(deleted)
    return Layer(tuple(entries), tuple(path for path in deleted if join(path, "..") not in gone))


def _fresh_python_and_home() -> Layer:
    """An empty environment of the base Python. Its pip is the base's, which no trial can change."""
    version, top = "{}.{}".format(*sys.version_info), own_folders.PYTHON
    config = f"home = {sys.base_prefix}/bin\ninclude-system-site-packages = false\n"
    python, pip = os.fsencode(f"{sys.base_prefix}/bin/python{version}"), _PIP.format(top).encode()
    packages = f"{top}/lib/python{version}/site-packages"
    return Layer(
        (
            Entry(own_folders.HOME, "dir", mode=0o700),
            Entry(own_folders.TEMPORARY, "dir", mode=0o700),
            Entry(f"{top}/pyvenv.cfg", data=config.encode()),
            *(Entry(f"{top}/bin/python{end}", "link", python) for end in ("", "3", version)),
            *(Entry(f"{top}/bin/pip{end}", data=pip, mode=0o755) for end in ("", "3")),
            Entry(f"{packages}/pip", "link", bytes(own_folders.base_packages() / "pip")),
        )
    )
