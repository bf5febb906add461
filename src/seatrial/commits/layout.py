"""The files of a task that is made from a commit."""

import os
import posixpath
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from seatrial._util.tree import Entry
from seatrial.commits.change import Change
from seatrial.commits.recipe import Files, Recipe, filled
from seatrial.commits.repository import Tree

_LEAST_SECONDS = 120


@dataclass(frozen=True)
class Layout:
    name: str
    change: Change
    recipe: Recipe
    instruction: str
    environment: Files
    command: str = ""
    required: Sequence[str] = ()
    """The tests that must pass."""
    seconds: int = _LEAST_SECONDS
    """How long the tests may take."""

    def entries(self, more: Mapping[str, bytes] | None = None) -> list[Entry]:
        commit, limit = self.change.commit, max(self.seconds, _LEAST_SECONDS)
        files = {
            "task.toml": filled("task.toml.in", name=self.name, limit=str(limit + 60)),
            "instruction.md": self.instruction.encode(),
            **{f"environment/{path}": data for path, data in self.environment.items()},
            "solution/solve.sh": self._solution(),
            "tests/test.sh": self._tests(),
            "tests/results.awk": filled("results.awk"),
            "tests/required.txt": "".join(f"{name}\n" for name in self.required).encode(),
            **(more or {}),
        }
        fixed = (path for path in self.change.code if path in commit.after)
        entries = [
            *(
                Entry(p, data=d, mode=0o755 if p.endswith(".sh") else 0o644)
                for p, d in files.items()
            ),
            *_placed(commit.before, commit.before, "environment/repo"),
            *_placed(commit.after, fixed, "solution/files"),
            *_placed(commit.after, filter(self._is_hidden, commit.after), "tests/files"),
        ]
        folders = {"solution/files", *(one for entry in entries for one in _above(entry.path))}
        return [*(Entry(path, "dir", mode=0o755) for path in sorted(folders)), *entries]

    def _is_hidden(self, path: str) -> bool:
        names = path.split("/")
        is_a_setting = any(fnmatchcase(n, one) for n in names for one in self.recipe.settings)
        return is_a_setting or path in self.change.roots

    def _solution(self) -> bytes:
        commit = self.change.commit
        # A file must also make way for a link or a folder.
        gone = [
            path
            for path in self.change.code
            if path in commit.before
            if path not in commit.after
            or "link" in (commit.after[path].kind, commit.before[path].kind)
        ]
        return filled("solve.sh.in", removals=f"rm -- {shlex.join(gone)}\n" if gone else "")

    def _tests(self) -> bytes:
        names = " -o ".join(f"-name {shlex.quote(one)}" for one in self.recipe.settings)
        programs = {
            *self.change.commit.before,
            *self.change.commit.after,
        } - self.change.roots.keys()
        return filled(
            "test.sh.in",
            roots=_wrapped(sorted({*self.change.roots.values(), "test", "tests"} - programs)),
            settings=f"find . \\( {names} \\) -prune -exec rm -rf {{}} +\n" if names else "",
            before_tests=self.recipe.before_tests,
            command=shlex.quote(self.command),
            seconds=str(self.seconds),
        )


def _placed(tree: Tree, paths: Iterable[str], folder: str) -> Iterator[Entry]:
    paths = list(paths)
    known = {*paths, *(one for path in paths for one in _above(path))}
    for path in paths:
        entry = tree[path]
        written = os.fsdecode(entry.data) if entry.kind == "link" else ""
        target = posixpath.normpath(posixpath.join(path, "..", written))
        # Harbor refuses a link that leaves the task, and one to nothing would not be copied.
        if entry.kind != "link" or target in known:
            yield entry._replace(path=f"{folder}/{path}")
        elif (linked := tree.get(target)) and linked.kind == "file":
            yield linked._replace(path=f"{folder}/{path}")


def _above(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path


def _wrapped(paths: Sequence[str]) -> str:
    return " \\\n    ".join(map(shlex.quote, paths))
