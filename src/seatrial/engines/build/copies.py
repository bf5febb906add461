"""What a COPY or ADD line puts where."""

import fnmatch
import io
import os
import posixpath
import tarfile
import zlib
from collections.abc import Sequence

from seatrial._util.tree import Entry, is_within, join, placed
from seatrial.engines.archive import read_archive
from seatrial.engines.protocol import BuildError


def select(tree: Sequence[Entry], pattern: str) -> list[list[Entry]]:
    """The subtrees that a source names, each with its root's name still in its paths."""
    wanted = join("/", pattern).lstrip("/") or "."

    def matches(path: str) -> bool:
        names, parts = path.split("/"), wanted.split("/")
        if wanted == "." or path == ".":
            return path == wanted
        return len(names) == len(parts) and all(map(fnmatch.fnmatchcase, names, parts))

    roots = [entry for entry in tree if entry.path == wanted or matches(entry.path)]
    if not roots and not has_wildcard(pattern):
        raise BuildError(
            f"{pattern} is not in the build context. "
            "Put it beside the Dockerfile, and see that .dockerignore does not exclude it."
        )
    return [_subtree(tree, root) for root in roots]


def has_wildcard(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")


def place(source: Sequence[Entry], target: str, *, into_folder: bool, unpack: bool) -> list[Entry]:
    """The entries that one source adds. A folder gives its contents, not itself."""
    root = source[0]
    if root.kind == "dir":
        inner = [e._replace(path=posixpath.relpath(f"/{e.path}", f"/{root.path}")) for e in source]
        return placed(inner, target)
    if unpack and (members := _members(root.data)):
        return placed(members, target)
    return [
        root._replace(path=join(target, posixpath.basename(root.path)) if into_folder else target)
    ]


def _members(data: bytes) -> list[Entry]:
    """What an archive holds. Any file that starts with zeros passes for an empty one."""
    if not tarfile.is_tarfile(io.BytesIO(data)):
        return []
    try:
        return read_archive(data)
    except (tarfile.TarError, EOFError, OSError, KeyError, zlib.error) as error:
        raise BuildError(f"the archive is damaged ({error}). Replace it.") from error


def _subtree(tree: Sequence[Entry], root: Entry) -> list[Entry]:
    if root.kind == "link":  # A link that is named outright stands for its target.
        target = join(posixpath.dirname(f"/{root.path}"), os.fsdecode(root.data)).lstrip("/")
        if found := [entry for entry in tree if is_within(entry.path, target)]:
            return [e._replace(path=root.path + e.path.removeprefix(target)) for e in found]
    return [entry for entry in tree if root.path == "." or is_within(entry.path, root.path)]
