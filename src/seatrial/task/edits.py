"""Changes to an author's files: shown as a diff, and written whole or not at all."""

import difflib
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


def apply_edits(edits: Iterable[Edit]) -> None:
    """Write the files, unless one has changed since its edit was made."""
    edits = list(edits)
    for edit in edits:
        if _contents(edit.path) != edit.old:
            raise SeatrialError(
                f"{short_path(edit.path)} has changed meanwhile. Nothing was written; rerun."
            )
    replaced = []
    with removed_on_failure() as made, ExitStack() as stack:
        try:
            # All are written out first, since a full disk would have no room to undo any.
            drafts = {}
            for edit in edits:
                make_folders(edit.path.resolve().parent, made)
                drafts[edit] = _draft(edit.path, edit.new, stack)
            for edit, draft in drafts.items():
                draft.replace(edit.path.resolve())
                replaced.append(edit)
        except OSError as error:
            for earlier in replaced:
                _undo(earlier, stack)
            raise SeatrialError(
                f"{short_path(edit.path)} cannot be written: {error.strerror}. "
                f"Nothing was changed. {advice_on(error, 'Check the path and its mode.')}"
            ) from error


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
