"""Reading a commit and its parent from git's objects. The working files play no part."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial._util.git import GitError, commit_named, git, git_bytes
from seatrial._util.tree import Entry
from seatrial.commits.parts import is_prose, roots_of_tests

Tree = dict[str, Entry]
"""Every file and link, by its path."""

_SUBMODULE, _LINK, _PROGRAM = "160000", "120000", "100755"
_LARGE_FILE_POINTER = b"version https://git-lfs"
_COMMITS_READ = 400


@dataclass(frozen=True)
class Commit:
    id: str
    message: str
    date: datetime
    before: Tree
    after: Tree
    version: str
    """That of the last tag before it, for projects that take theirs from git."""
    notes: tuple[str, ...]

    @property
    def changed(self) -> list[str]:
        paths = self.before.keys() | self.after.keys()
        return sorted(path for path in paths if self.before.get(path) != self.after.get(path))

    def text(self, path: str, *, before: bool = False) -> str:
        entry = (self.before if before else self.after).get(path)
        return entry.data.decode(errors="replace") if entry and b"\0" not in entry.data else ""


@dataclass(frozen=True)
class Candidate:
    id: str
    date: str
    subject: str


def top_of(folder: Path) -> Path:
    if not folder.is_dir():
        raise SeatrialError(f"{short_path(folder)} is not a folder. Give a cloned repository's.")
    try:
        is_bare = git(folder, "rev-parse", "--is-bare-repository").strip() == "true"
        return folder if is_bare else Path(git(folder, "rev-parse", "--show-toplevel")[:-1])
    except GitError as error:
        cause = f"{short_path(folder)} is not in a git repository that can be read. {error}"
        raise SeatrialError(f"{cause} Name one with --repo.") from error


def read_commit(top: Path, ref: str) -> Commit:
    commit = commit_named(top, ref)
    head, _, message = git_bytes(top, "cat-file", "commit", commit).partition(b"\n\n")
    parents = [found.decode() for found in re.findall(rb"(?m)^parent (\w+)", head)]
    if not parents:
        raise SeatrialError(f"{ref} is the first commit, so nothing came before. Choose another.")
    if not git(top, "rev-parse", "--verify", "-q", f"{parents[0]}^{{tree}}", may_fail=True):
        advice = "Run `git fetch --deepen 1` in it, and try again."
        raise SeatrialError(f"This clone is shallow, and lacks the commit before {ref}. {advice}")
    notes = ["It is a merge, so the fix is all that it adds to its first parent."] * (
        len(parents) > 1
    )
    before, after = (dict(_files(top, one, "", notes)) for one in (parents[0], commit))
    if any(entry.data.startswith(_LARGE_FILE_POINTER) for entry in after.values()):
        notes.append("Files in Git LFS are only pointers here. Copy in any that the tests need.")
    seconds = re.findall(rb"(?m)^committer .* (\d+) \S+$", head)
    tag = git(top, "describe", "--tags", "--abbrev=0", parents[0], may_fail=True)
    return Commit(
        commit,
        message.decode(errors="replace"),
        datetime.fromtimestamp(int(seconds[0]), UTC) if seconds else datetime.now(UTC),
        before,
        after,
        next(iter(re.findall(r"\d+(?:\.\d+)+", tag)), "0.0.1"),
        tuple(dict.fromkeys(notes)),
    )


def candidates(top: Path) -> list[Candidate]:
    """The recent commits that change both code and tests."""
    form = ("--format=%x01%h %as %s", "--name-only", "-z", "--no-show-signature", "--no-renames")
    log = git(
        top, "log", f"-{_COMMITS_READ}", "--no-merges", "--min-parents=1", *form, may_fail=True
    )
    found = []
    for record in log.split("\x01")[1:]:
        title, *names = record.replace("\0\n", "\0").split("\0")
        roots = roots_of_tests(filter(None, names))
        code = [name for name in names if name and name not in roots and not is_prose(name)]
        if roots and code:
            name, day, *subject = title.split(" ", 2)
            found.append(Candidate(name, day, "".join(subject)))
    return found


def _files(top: Path, commit: str, prefix: str, notes: list[str]) -> Iterator[tuple[str, Entry]]:
    rows = git(top, "ls-tree", "-r", "-z", "--full-tree", commit).split("\0")[:-1]
    listed = [(*facts.split(), path) for facts, path in (row.split("\t", 1) for row in rows)]
    if odd := next((row[3] for row in listed if {"..", ".git"} & set(row[3].split("/"))), None):
        raise SeatrialError(f"The commit has the path {odd!r}, which git itself would refuse.")
    blobs = [row for row in listed if row[0] != _SUBMODULE]
    wanted = "".join(f"{row[2]}\n" for row in blobs).encode()
    stream = BytesIO(git_bytes(top, "cat-file", "--batch", given=wanted, may_fail=True))
    for mode, _, _, path in blobs:
        header = stream.readline().split()
        if len(header) != 3:
            advice = "Clone it again without --filter."
            raise SeatrialError(f"This clone lacks the contents of {path}. {advice}")
        data = stream.read(int(header[2]) + 1)[:-1]
        bits = 0o755 if mode == _PROGRAM else 0o644
        yield prefix + path, Entry(prefix + path, "link" if mode == _LINK else "file", data, bits)
    for _, _, name, path in (row for row in listed if row[0] == _SUBMODULE):
        is_there = os.path.lexists(top / path / ".git")
        if is_there and git(top / path, "cat-file", "-t", name, may_fail=True):
            yield from _files(top / path, name, f"{prefix}{path}/", notes)
        else:
            advice = "If the project needs it, run `git submodule update --init` first."
            notes.append(
                f"The submodule {prefix}{path} is not in this clone, so is left out. {advice}"
            )
