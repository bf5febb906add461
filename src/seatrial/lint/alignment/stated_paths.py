"""Whether an instruction gives a path, and what it gives in its place if not."""

import posixpath
import re
from difflib import get_close_matches
from functools import lru_cache

from seatrial._util.tree import is_within
from seatrial.lint.facts.instruction import Mention
from seatrial.lint.facts.observations import HOLE
from seatrial.lint.facts.stage import Stage

WILDCARD = re.compile(f"[{HOLE}*]")

# <id>, {id}, [id], $ID, :id, *, ..., and capitals such as N or YYYY-MM-DD.
_PLACEHOLDER = re.compile(
    r"<[^>]*>|\$?\{[^}]*\}|\[[^\]]*\]|\$\w+|(?<=/):\w+|\*+|\.\.\."
    r"|(?<![A-Za-z])(N+|X+|YYYY[-_MD]*|ID|NAME)(?![A-Za-z])"
)


@lru_cache(1024)
def path_pattern(mention: str) -> re.Pattern[str]:
    """Matches the paths that a mention such as ``/out/<id>.json`` stands for."""
    gap = ".*" if "**" in mention else "[^/]*"
    return re.compile(gap.join(map(re.escape, _fixed_parts(mention))))


def same_path(mention: str, path: str) -> bool:
    """Either may have parts that stand for anything."""
    if _stands_for(mention, path):
        return True
    has_gaps = bool(WILDCARD.search(path))
    return has_gaps and _stands_for(path.replace(HOLE, "**"), mention.rstrip("/"))


def _stands_for(mention: str, path: str) -> bool:
    parts = _fixed_parts(mention)
    # Most mentions are plain, and a pattern is slow to compile.
    return parts[0] == path if len(parts) == 1 else bool(path_pattern(mention).fullmatch(path))


@lru_cache(1024)
def _fixed_parts(mention: str) -> tuple[str, ...]:
    written = _PLACEHOLDER.sub(HOLE, mention.rstrip("/").removeprefix("./"))
    # Matching takes too long with more gaps than this.
    return tuple(re.split(f"{HOLE}+", written, maxsplit=5))


def base_name(path: str) -> str:
    return posixpath.basename(path.rstrip("/"))


class StatedPaths:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._image, self._told = stage, stage.image, stage.told
        mentions = stage.told.mentions
        self._absolute = {m.path.rstrip("/"): m for m in mentions[::-1] if m.path.startswith("/")}
        self._relative = [path for path in stage.told.paths if not path.startswith("/")]
        self._used = stage.seen.paths()

    def gives(self, path: str) -> bool:
        """Whether the instruction gives a path whole, by a pattern, or in parts."""
        at_home = [mention[1:] for mention in self._relative if mention.startswith("~/")]
        whole = [*self._absolute, *(home + p for p in at_home for home in ("/root", "/home/*"))]
        if any(same_path(p, path) or is_within(p, path) for p in (*whole, self._image.folder)):
            return True
        is_in_series = sum(_series(stated) == _series(path) for stated in whole) > 1
        return is_in_series or self._gives_in_parts(path)

    def names(self, part: str, *, in_prose: bool = True) -> bool:
        """Whether the instruction gives one part of a path, outside any absolute path."""
        text = self._told.text
        if WILDCARD.search(part):
            return all(known.strip("._-").lower() in text.lower() for known in WILDCARD.split(part))
        names = [name for path in self._relative for name in path.split("/")]
        names = [name for name in names if re.search(r"\w", _PLACEHOLDER.sub("", name))]
        if any(same_path(name, part) or _series(name) == _series(part) for name in names):
            return True
        return in_prose and bool(re.search(rf"(?<![\w/.-]){re.escape(part)}(?![\w-]|\.\w)", text))

    def gives_folder_of(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._absolute)

    def elsewhere(self, path: str) -> Mention | None:
        """A path that is meant for the same file, and that the tests never use."""
        for written, mention in reversed(self._absolute.items()):
            stated = self._counterpart(written, path)
            if stated is None or (self._image.has(stated) and self._image.has(path)):
                continue
            is_fragment = mention.piece.kind == "code" and written.count("/") == 1
            if not is_fragment and not any(is_within(used, stated) for used in self._used):
                return mention
        return None

    def near(self, path: str) -> str | None:
        """A file with another name that the tests never use, and that could be meant."""
        if WILDCARD.search(path) or self._image.has(path):
            return None
        outputs, suffix = [m.path for m in self._stage.outputs], posixpath.splitext(path)[1]
        same_kind = [other for other in self._told.paths if suffix and other.endswith(suffix)]
        unused = {base_name(p): p for p in (*same_kind, *outputs) if self._is_unused(p)}
        for name in get_close_matches(base_name(path), unused, cutoff=0.75):
            return unused[name]
        beside = [p for p in same_kind if posixpath.dirname(p) == posixpath.dirname(path)]
        return next((p for p in unused.values() if p in same_kind and p in outputs + beside), None)

    def _is_unused(self, mention: str) -> bool:
        folder = mention.rstrip("/")
        is_used = any(is_within(p, folder) or same_path(f"**{mention}", p) for p in self._used)
        return not is_used and not self._image.has(mention)

    def _gives_in_parts(self, path: str) -> bool:
        """As in "In /app/site, write index.html". The folder may also go without saying."""
        if any(self._spells_out(path, folder, in_prose=True) for folder in self._absolute):
            return True
        if base_name(path) in map(base_name, self._absolute):
            return False
        implied = {*map(posixpath.dirname, self._absolute)} - {"/"} | {self._image.folder}
        return any(self._spells_out(path, folder, in_prose=False) for folder in implied)

    def _spells_out(self, path: str, folder: str, *, in_prose: bool) -> bool:
        if not is_within(path, folder):
            return False
        *between, name = path[len(folder) :].strip("/").split("/")
        return self.names(name) and all(self.names(part, in_prose=in_prose) for part in between)

    def _counterpart(self, stated: str, path: str) -> str | None:
        """Where a stated file or folder would put the file that the tests have at ``path``."""
        if base_name(stated) == base_name(path):
            return stated
        _, found, rest = path.rpartition(f"/{base_name(stated)}/")
        moved = f"{stated}/{rest}"
        if not found or posixpath.splitext(stated)[1] or posixpath.dirname(path) in self._absolute:
            return None
        is_same_file = path.endswith(moved) or self._image.has(moved) or self.names(rest)
        return moved if is_same_file and moved != path else None


def _series(name: str) -> str:
    """The same for every file of a numbered series, of which only the ends may be given."""
    return re.sub(r"\d+", "0", name)
