"""Changes to an author's files: shown as a diff, and written whole or not at all."""

import difflib
import errno
import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError, advice_on
from seatrial._util.files import drafted, encoding_of, make_folders, removed_on_failure, short_path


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


@dataclass(frozen=True)
class Move:
    """Of a file or a folder. It follows the edits, which name files as they were."""

    path: Path
    target: Path

    @property
    def diff(self) -> str:
        return f"{short_path(self.path)} is moved to {short_path(self.target)}.\n"


def apply_edits(changes: Iterable[Edit | Move]) -> None:
    """Write the files, unless one has changed since its edit was made."""
    changes = list(changes)
    edits = [one for one in changes if isinstance(one, Edit)]
    moves = [one for one in changes if isinstance(one, Move)]
    for edit in edits:
        if _contents(edit.path) != edit.old:
            raise SeatrialError(
                f"{short_path(edit.path)} has changed meanwhile. Nothing was written; rerun."
            )
    with removed_on_failure() as made, ExitStack() as stack, ExitStack() as undo:
        try:
            # All are written out first, since a full disk would have no room to undo any.
            drafts = {}
            for edit in edits:
                make_folders((path := edit.path).resolve().parent, made)
                drafts[edit] = _draft(path, edit.new, stack)
            for edit, draft in drafts.items():
                draft.replace((path := edit.path).resolve())
                undo.callback(_undo, edit, stack)
            for move in moves:
                make_folders((path := move.target).parent, made)
                _rename(move.path, move.target)
                undo.callback(move.target.rename, move.path)
        except OSError as error:
            raise SeatrialError(
                f"{short_path(path)} cannot be written: {error.strerror}. "
                f"Nothing was changed. {advice_on(error, 'Check the path and its mode.')}"
            ) from error
        undo.pop_all()
    for move in moves:
        with suppress(OSError):  # Only if the moves have emptied it.
            move.path.parent.rmdir()


def _rename(path: Path, target: Path) -> None:
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
    path.rename(target)


def _draft(path: Path, data: bytes, stack: ExitStack) -> Path:
    mode = path.stat().st_mode if path.exists() else 0o755 if data[:2] == b"#!" else 0o644
    draft = stack.enter_context(drafted(path.resolve(), data))
    draft.chmod(mode)
    return draft


def _undo(edit: Edit, stack: ExitStack) -> None:
    with suppress(OSError):
        if edit.old is None:
            edit.path.resolve().unlink()
        else:
            _draft(edit.path, edit.old, stack).replace(edit.path.resolve())


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
