"""Which files of a folder reach a sandbox or an image."""

from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from seatrial.files import read_text
from seatrial.tree import Kind, Skip

_HARBORIGNORE = ".harborignore"


def harborignore(folder: Path) -> Skip:
    """What Harbor leaves out when it uploads ``folder``. Ignore files nest, as git's do."""
    specs: dict[PurePosixPath, GitIgnoreSpec] = {}

    def spec_in(parent: PurePosixPath) -> GitIgnoreSpec:
        if parent not in specs:
            specs[parent] = GitIgnoreSpec.from_lines(_lines(folder / parent / _HARBORIGNORE))
        return specs[parent]

    def skip(relative: str, kind: Kind) -> bool:
        path = PurePosixPath(relative)
        if path.name == _HARBORIGNORE:
            return True
        for parent in path.parents:
            name = f"{path.relative_to(parent)}{'/' if kind == 'dir' else ''}"
            ignored = spec_in(parent).check_file(name).include
            if ignored is not None:
                return ignored
        return False

    return skip


def dockerignore(context: Path) -> Skip:
    """What Docker leaves out of a build context. Its patterns are all anchored at the top."""
    rules: list[tuple[bool, GitIgnoreSpec]] = []
    for line in map(str.strip, _lines(context / ".dockerignore")):
        if line and not line.startswith("#"):
            pattern = "/" + str(PurePosixPath(line.removeprefix("!").strip())).lstrip("/")
            rules.append((not line.startswith("!"), GitIgnoreSpec.from_lines([pattern])))
    has_exceptions = any(not excludes for excludes, _ in rules)

    def ignored(relative: str) -> bool:
        return next((out for out, spec in reversed(rules) if spec.match_file(relative)), False)

    def skip(relative: str, kind: Kind) -> bool:
        if not ignored(relative):
            return False
        if kind == "dir" and has_exceptions:
            below = (context / relative).rglob("*")
            return all(ignored(path.relative_to(context).as_posix()) for path in below)
        return True

    return skip


def _lines(path: Path) -> list[str]:
    return read_text(path).split("\n") if path.is_file() else []
