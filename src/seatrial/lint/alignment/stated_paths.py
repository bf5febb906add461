"""Whether an instruction gives a path, and what it gives in its place if not."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from seatrial.lint.facts.indexes import Paths, closest
from seatrial.lint.facts.instruction import Mention
from seatrial.lint.facts.observations import HOLE
from seatrial.lint.facts.stage import Stage

WILDCARD = re.compile(f"[{HOLE}*]")

# <id>, {id}, [id], $ID, :id, *, ..., and capitals such as N or YYYY-MM-DD.
_PLACEHOLDER = re.compile(
    r"<[^>]*>|\$?\{[^}]*\}|\[[^\]]*\]|\$\w+|(?<=/):\w+|\*+|\.\.\."
    r"|(?<![A-Za-z])(N+|X+|YYYY[-_MD]*|ID|NAME)(?![A-Za-z])"
)
# The file that a tool needs at the top of a project, and the words that ask for that tool.
_PROJECT_FILES = {
    "CMakeLists.txt": r"\bcmake\b",
    "Cargo.toml": r"\bcargo\b",
    "go.mod": r"\bgo (build|run|test|mod)\b",
    "meson.build": r"\bmeson\b",
    "package.json": r"\b(npm|yarn|pnpm)\b",
    "pom.xml": r"\b(mvn|maven)\b",
}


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


class Mentions:
    """Many paths as they are written, to ask `same_path` of them all."""

    def __init__(self, mentions: Iterable[str]) -> None:
        parts = {mention: _fixed_parts(mention) for mention in mentions}
        self._all = list(parts)
        self._plain = {fixed[0] for fixed in parts.values() if len(fixed) == 1}
        self._patterns = [mention for mention, fixed in parts.items() if len(fixed) > 1]

    def stand_for(self, path: str) -> bool:
        others = self._all if WILDCARD.search(path) else self._patterns
        return path in self._plain or any(same_path(mention, path) for mention in others)


class UsedPaths(Paths):
    """Many paths of the tests, to ask `same_path` of them all."""

    def __init__(self, paths: Iterable[str]) -> None:
        super().__init__(paths)
        self._with_gaps = [path for path in self._paths if WILDCARD.search(path)]

    def match(self, mention: str) -> bool:
        first, *others = _fixed_parts(mention)
        if not others and first in self._paths:
            return True
        return any(same_path(mention, p) for p in (self._paths if others else self._with_gaps))

    def end_as(self, mention: str) -> bool:
        """Whether one is the mention with anything before it."""
        pattern = f"**{mention}"
        _, ending, *others = _fixed_parts(pattern)
        if others:
            return self.match(pattern)
        first = bisect_left(self._backwards, ending[::-1])
        is_plain = any(p.startswith(ending[::-1]) for p in self._backwards[first : first + 1])
        return is_plain or any(same_path(pattern, path) for path in self._with_gaps)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(path[::-1] for path in self._paths)


class StatedPaths:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._image, self._told = stage, stage.image, stage.told
        mentions = stage.told.mentions
        self._absolute = {m.path.rstrip("/"): m for m in mentions[::-1] if m.path.startswith("/")}
        self._folders = Paths(self._absolute)
        self._by_name: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, path in enumerate(reversed(self._absolute)):
            self._by_name[base_name(path)].append((number, path))
        parents = {*map(posixpath.dirname, self._absolute)} - {"/"}
        self._implied = Paths([*parents, self._image.folder])
        self._used = UsedPaths(stage.seen.paths())
        self._unused: dict[str, _Unused] = {}

        relative = [path for path in stage.told.paths if not path.startswith("/")]
        at_home = [mention[1:] for mention in relative if mention.startswith("~/")]
        whole = [*self._absolute, *(home + p for p in at_home for home in ("/root", "/home/*"))]
        given = [*whole, self._image.folder]
        self._given, self._given_paths = Mentions(given), Paths(given)
        self._series = Counter(map(_series, whole))
        names = [name for path in relative for name in path.split("/")]
        names = [name for name in names if re.search(r"\w", _PLACEHOLDER.sub("", name))]
        self._names, self._series_of_names = Mentions(names), set(map(_series, names))

    @cached_property
    def starter_files(self) -> Mentions:
        return Mentions(self._image.files)

    def gives(self, path: str) -> bool:
        """Whether the instruction gives a path whole, by a pattern, or in parts."""
        if self._given.stand_for(path) or self._given_paths.any_within(path):
            return True
        return self._series[_series(path)] > 1 or self._gives_in_parts(path)

    def names(self, part: str, *, in_prose: bool = True) -> bool:
        """Whether the instruction gives one part of a path, outside any absolute path."""
        text = self._told.text
        if WILDCARD.search(part):
            return all(known.strip("._-").lower() in text.lower() for known in WILDCARD.split(part))
        if self._names.stand_for(part) or _series(part) in self._series_of_names:
            return True
        if not (in_prose and self._told.has_words_of(part)):
            return False
        return bool(re.search(rf"(?<![\w/.-]){re.escape(part)}(?![\w-]|\.\w)", text))

    def gives_folder_of(self, path: str) -> bool:
        return bool(self._folders.holding(path))

    def is_a_project_file(self, path: str) -> bool:
        """Whether a tool that the instruction names needs it, in a folder that is given or any."""
        tool, folder = _PROJECT_FILES.get(base_name(path)), posixpath.dirname(path)
        is_known = self._given.stand_for(folder) or folder.endswith("**")
        return bool(tool and is_known and self._told.says(tool))

    def elsewhere(self, path: str) -> Mention | None:
        """A path that is meant for the same file, and that the tests never use."""
        alike = {one for name in {*path.split("/")} for one in self._by_name.get(name, ())}
        for _, written in sorted(alike):
            stated, mention = self._counterpart(written, path), self._absolute[written]
            if stated is None or (self._image.has(stated) and self._image.has(path)):
                continue
            is_fragment = mention.piece.kind == "code" and written.count("/") == 1
            if not is_fragment and not self._used.any_within(stated):
                return mention
        return None

    def near(self, path: str) -> str | None:
        """A file with another name that the tests never use, and that could be meant."""
        if WILDCARD.search(path) or self._image.has(path):
            return None
        suffix = posixpath.splitext(path)[1]
        if suffix not in self._unused:
            self._unused[suffix] = self._find_unused(suffix)
        return self._unused[suffix].nearest(path)

    def _find_unused(self, suffix: str) -> "_Unused":
        outputs = [m.path for m in self._stage.outputs]
        same_kind = [other for other in self._told.paths if suffix and other.endswith(suffix)]
        unused = {base_name(p): p for p in (*same_kind, *outputs) if self._is_unused(p)}
        return _Unused(unused, set(same_kind), set(outputs))

    def _is_unused(self, mention: str) -> bool:
        is_used = self._used.any_within(mention.rstrip("/")) or self._used.end_as(mention)
        return not is_used and not self._image.has(mention)

    def _gives_in_parts(self, path: str) -> bool:
        """As in "In /app/site, write index.html". The folder may also go without saying."""
        if any(self._spells_out(path, f, in_prose=True) for f in self._folders.holding(path)):
            return True
        if base_name(path) in self._by_name:
            return False
        is_an_argument = posixpath.dirname(path) in self._stage.seen.paths("given")
        if is_an_argument and self.names(base_name(path)):
            return True
        return any(self._spells_out(path, f, in_prose=False) for f in self._implied.holding(path))

    def _spells_out(self, path: str, folder: str, *, in_prose: bool) -> bool:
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


class _Unused:
    """The stated files, by their names, that could be meant for one with a certain suffix."""

    def __init__(self, files: dict[str, str], same_kind: set[str], outputs: set[str]) -> None:
        self._files, self._names = files, sorted(files)
        # The first of the same kind in each folder. An output, filed under None, suits any folder.
        self._first: dict[str | None, tuple[int, str]] = {}
        for number, path in enumerate(files.values()):
            if path in same_kind:
                folder = None if path in outputs else posixpath.dirname(path)
                self._first.setdefault(folder, (number, path))

    def nearest(self, path: str) -> str | None:
        if name := closest(base_name(path), self._names, cutoff=0.75):
            return self._files[name]
        firsts = [self._first[key] for key in (None, posixpath.dirname(path)) if key in self._first]
        return min(firsts)[1] if firsts else None


def _series(name: str) -> str:
    """The same for every file of a numbered series, of which only the ends may be given."""
    return re.sub(r"\d+", "0", name)
