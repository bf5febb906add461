"""Changes to an author's files: shown as a diff, and written whole or not at all."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seatrial.errors import SeatrialError
from seatrial.files import encoding_of, short_path, write_atomic


@dataclass(frozen=True)
class Edit:
    path: Path
    old: bytes | None
    """None for a new file."""
    new: bytes

    @classmethod
    def of(cls, path: Path, new: bytes) -> "Edit":
        return cls(path, _contents(path), new)

    @property
    def diff(self) -> str:
        name = short_path(self.path)
        old, new = (
            data.decode(encoding_of(data), "replace").splitlines()
            for data in (self.old or b"", self.new)
        )
        if any("\0" in line for line in new):
            return f"Binary file {name} is added.\n"
        if self.old and self.old != self.new and old == new:
            return f"{name} keeps its text, and is saved as UTF-8 with LF line endings.\n"
        lines = difflib.unified_diff(
            old, new, "/dev/null" if self.old is None else name, name, lineterm=""
        )
        return "".join(f"{line}\n" for line in lines)


def apply_edits(edits: Iterable[Edit]) -> None:
    """Write the files, unless one has changed since its edit was made."""
    edits = list(edits)
    for edit in edits:
        if _contents(edit.path) != edit.old:
            raise SeatrialError(
                f"{short_path(edit.path)} has changed meanwhile. Nothing was written; rerun."
            )
    for count, edit in enumerate(edits):
        try:
            _write(edit.path, edit.new)
        except OSError as error:
            for earlier in edits[:count]:
                _undo(earlier)
            raise SeatrialError(
                f"{short_path(edit.path)} cannot be written: {error.strerror}. "
                "Nothing was changed. Check the path and its mode."
            ) from error


def _write(path: Path, data: bytes) -> None:
    target = path.resolve()
    mode = target.stat().st_mode if target.exists() else 0o755 if data[:2] == b"#!" else 0o644
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(target, data)
    target.chmod(mode)


def _undo(edit: Edit) -> None:
    with suppress(OSError):
        if edit.old is None:
            edit.path.unlink()
        else:
            _write(edit.path, edit.old)


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
