"""Applying one layer of an image to the overlay of those below it.

The overlay is this process's root by then, so no name or link in the archive can lead out of it.
"""

import io
import os
import shutil
import socket
import stat
import sys
import tarfile

from seatrial.engines.local.inside import mounts
from seatrial.engines.served.inside import contents, syscalls, wire

_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"
_CHUNK_BYTES = 1 << 20


def serve(control: socket.socket, plan: wire.Message) -> None:
    os.umask(0o022)
    syscalls.unshare(syscalls.CLONE_NEWNS)
    mounts.enter_layers(plan)
    sys.path.clear()  # A late import must not load what the archive holds.
    sys.meta_path.clear()
    wire.send(control, {})
    layer, problem = _Layer(keeps_owners=plan["switches_users"]), None
    with io.BufferedReader(io.FileIO(control.fileno(), closefd=False), _CHUNK_BYTES) as stream:
        try:
            if stream.peek(1):
                with tarfile.open(fileobj=stream, mode="r|") as archive:
                    layer.apply(archive)
        except (OSError, tarfile.TarError, ValueError, OverflowError, RecursionError) as error:
            problem = str(error)
        while not problem and stream.read(_CHUNK_BYTES):
            pass
    wire.send(control, {"error": problem})


class _Layer:
    def __init__(self, *, keeps_owners: bool) -> None:
        self._keeps_owners = keeps_owners
        self._written = {"/"}
        """A whiteout hides only what lower layers hold."""

    def apply(self, archive: tarfile.TarFile) -> None:
        folders = {}
        for member in archive:
            path = _absolute(member.name)
            folder, name = os.path.split(path)
            if name == _OPAQUE:
                self._make_parents(path)
                self._hide_below(folder)
            elif name.startswith(_WHITEOUT):
                self._hide(_absolute(f"{folder}/{name.removeprefix(_WHITEOUT)}"))
            elif name and not (member.ischr() or member.isblk()):  # The sandbox has its own /dev.
                self._make_parents(path)
                self._write(path, member, archive)
                if member.isdir():
                    folders[path] = member.mtime
        for path, mtime in folders.items():  # Last, since each new file changes its folder's time.
            if _is_folder(path):
                os.utime(path, (mtime, mtime))

    def _make_parents(self, path: str) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        while path not in self._written:
            self._written.add(path)
            path = os.path.dirname(path)

    def _hide(self, path: str) -> None:
        if path not in self._written and os.path.lexists(path):
            contents.remove(path)
        elif _is_folder(path):
            self._hide_below(path)

    def _hide_below(self, folder: str) -> None:
        for name in os.listdir(folder):
            self._hide(os.path.join(folder, name))

    def _write(self, path: str, member: tarfile.TarInfo, archive: tarfile.TarFile) -> None:
        if os.path.lexists(path) and not (member.isdir() and _is_folder(path)):
            contents.remove(path)
        if member.islnk():
            os.link(_absolute(member.linkname), path, follow_symlinks=False)
            return
        if member.isdir():
            os.makedirs(path, exist_ok=True)
        elif member.issym():
            os.symlink(member.linkname, path)
        elif member.isfifo():
            os.mkfifo(path)
        elif source := archive.extractfile(member):
            with open(path, "xb") as file:
                shutil.copyfileobj(source, file)
        if self._keeps_owners:
            contents.set_owner(path, member.uid, member.gid)
        if not member.issym():
            os.chmod(path, stat.S_IMODE(member.mode))  # After the owner, which clears set-ID bits.
        os.utime(path, (member.mtime, member.mtime), follow_symlinks=False)


def _absolute(name: str) -> str:
    return os.path.normpath("/" + name.lstrip("/"))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
