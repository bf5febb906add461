"""Ways of saving a file that stop Harbor or bash from reading it."""

from collections.abc import Iterator

from seatrial.files import encoding_of
from seatrial.task.folder import TaskFolder
from seatrial.task.problems import Problem


def cannot_start(name: str, script: bytes) -> str | None:
    """Why a script will not run as its author meant, with the next step."""
    if encoding_of(script) not in ("utf-8", "utf-8-sig") or b"\0" in script[:80]:
        return f"{name} is saved as UTF-16, which bash cannot read. Save it as UTF-8."
    if script.partition(b"\n")[0].endswith(b"\r"):
        return f"{name} has Windows (CRLF) line endings, which break bash. Save it with LF endings."
    return None


def misread_files(task: TaskFolder) -> Iterator[Problem]:
    """Files that Seatrial can read, but that Harbor or bash cannot."""
    for name in ("tests/test.sh", "solution/solve.sh"):
        path = task.path / name
        if path.is_file() and (reason := cannot_start("This file", path.read_bytes())):
            yield Problem(name, reason, 1)
    for path in (task.path / "task.toml", *task.instruction_files):
        encoding = encoding_of(path.read_bytes())
        if encoding != "utf-8" and (encoding, path.suffix) != ("utf-8-sig", ".md"):
            message = "This file starts with a byte-order mark, so Harbor cannot read it. "
            name = path.relative_to(task.path).as_posix()
            yield Problem(name, f"{message}Save it as plain UTF-8.", 1)
