"""Which files of a folder reach a sandbox or an image."""

import re
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from seatrial._util.files import UnreadableError, read_text
from seatrial._util.tree import Kind, Skip

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_HARBORIGNORE = ".harborignore"


def harborignore(folder: Path) -> Skip:
    """What Harbor leaves out when it uploads ``folder``. Ignore files nest, as git's do."""
    specs: dict[PurePosixPath, GitIgnoreSpec | None] = {}

    def spec_in(parent: PurePosixPath) -> "GitIgnoreSpec | None":
        if parent not in specs:
            file = folder / parent / _HARBORIGNORE
            lines = [_spec(file, *row) for row in _lines(file)]
            specs[parent] = sum(lines[1:], lines[0]) if lines else None
        return specs[parent]

    def skip(relative: str, kind: Kind) -> bool:
        path = PurePosixPath(relative)
        if path.name == _HARBORIGNORE:
            return True
        for parent in path.parents:
            if (spec := spec_in(parent)) is None:
                continue
            name = f"{path.relative_to(parent)}{'/' if kind == 'dir' else ''}"
            ignored = spec.check_file(name).include
            if ignored is not None:
                return ignored
        return False

    return skip


def ignore_file(context: Path, dockerfile: Path | None = None) -> Path:
    """BuildKit prefers one that is named after the Dockerfile. It may not exist."""
    own = Path(f"{dockerfile or context / 'Dockerfile'}.dockerignore")
    return own if own.is_file() else context / ".dockerignore"


def dockerignore(context: Path, dockerfile: Path | None = None) -> Skip:
    """What Docker leaves out of a build context. Its patterns are all anchored at the top."""
    rules: list[tuple[bool, GitIgnoreSpec]] = []
    file = ignore_file(context, dockerfile)
    for number, written in _lines(file):
        if (line := written.strip()) and not line.startswith("#"):
            pattern = "/" + str(PurePosixPath(line.removeprefix("!").strip())).lstrip("/")
            rules.append((not line.startswith("!"), _spec(file, number, pattern)))
    has_exceptions = any(not excludes for excludes, _ in rules)

    def ignored(relative: str) -> bool:
        names = [relative, *map(str, PurePosixPath(relative).parents[:-1])]
        matching = (out for out, spec in reversed(rules) if any(map(spec.match_file, names)))
        return next(matching, False)

    def skip(relative: str, kind: Kind) -> bool:
        if not ignored(relative):
            return False
        if kind == "dir" and has_exceptions:
            below = (context / relative).rglob("*")
            return all(ignored(path.relative_to(context).as_posix()) for path in below)
        return True

    return skip


def _lines(path: Path) -> list[tuple[int, str]]:
    return list(enumerate(read_text(path).split("\n"), 1)) if path.is_file() else []


def _spec(file: Path, line: int, pattern: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow, and most tasks ignore nothing.

    try:
        return GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error) as error:
        raise UnreadableError(file, "This is not a valid pattern. Correct it.", line) from error
