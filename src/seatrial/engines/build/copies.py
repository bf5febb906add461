"""What a COPY or ADD line puts where."""

import fnmatch
import io
import os
import posixpath
import tarfile
import zlib
from collections.abc import Mapping, Sequence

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

    places = {entry.path: place for place, entry in enumerate(tree)}
    roots = [path for path in places if path == wanted or matches(path)]
    if not roots and not has_wildcard(pattern):
        raise BuildError(
            f"{pattern} is not in the build context. "
            "Put it beside the Dockerfile, and see that .dockerignore does not exclude it."
        )
    return [_source(tree, places, root) for root in roots]


def has_wildcard(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")


def place(
    sources: Sequence[Sequence[Entry]],
    target: str,
    *,
    is_folder: bool,
    unpack: bool,
    mode: int | None,
) -> tuple[str, list[Entry]]:
    """The folder that the sources go into, and their entries. A folder gives only its contents.

    As in BuildKit, a file replaces ``target`` unless that is a folder by then.
    """
    entries: list[Entry] = []
    for source in sources:
        root = source[0]
        if unpack and root.kind == "file" and (members := _members(root.data)):
            entries += placed(members, target)
            is_folder = True
            continue
        if root.kind == "dir":
            inner = [
                e._replace(path=posixpath.relpath(f"/{e.path}", f"/{root.path}")) for e in source
            ]
            added, is_folder = placed(inner, target), True
        else:
            name = posixpath.basename(root.path) if is_folder else ""
            added = [root._replace(path=join(target, name))]
        entries += added if mode is None else [entry._replace(mode=mode) for entry in added]
    return target if is_folder else posixpath.dirname(target), entries


def _members(data: bytes) -> list[Entry]:
    """What an archive holds. Any file that starts with zeros passes for an empty one."""
    if not tarfile.is_tarfile(io.BytesIO(data)):
        return []
    try:
        return read_archive(data, owners=True)
    except (tarfile.TarError, EOFError, OSError, KeyError, zlib.error) as error:
        raise BuildError(f"the archive is damaged ({error}). Replace it.") from error


def _source(tree: Sequence[Entry], places: Mapping[str, int], path: str) -> list[Entry]:
    root = tree[places[path]]
    if root.kind == "link":  # A link that is named outright stands for its target.
        target = join(posixpath.dirname(f"/{root.path}"), os.fsdecode(root.data)).lstrip("/")
        if target in places:
            found = _subtree(tree, places[target])
            return [e._replace(path=root.path + e.path.removeprefix(target)) for e in found]
    return _subtree(tree, places[path])


def _subtree(tree: Sequence[Entry], start: int) -> list[Entry]:
    """All that is below a folder comes straight after it."""
    root, end = tree[start].path, start + 1
    while end < len(tree) and (root == "." or is_within(tree[end].path, root)):
        end += 1
    return list(tree[start:end])
