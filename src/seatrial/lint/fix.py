"""Turning findings' fixes into edits. They are made on a copy of the task, one at a time."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from seatrial._util.files import absolute, encoding_of, in_snapshot
from seatrial._util.tree import is_within
from seatrial.lint.facts.sources import Sources
from seatrial.lint.results import Finding, Fix
from seatrial.lint.run import lint_task
from seatrial.task.edits import Edit, Move, apply_edits
from seatrial.task.seatrial_toml.file import copy_files_above
from seatrial.task.seatrial_toml.tables import Selection

_REVEALING = ("byte-order-mark", "invalid-task-config", "invalid-task-files", "misplaced-file")
"""These faults hide others. So they are mended first, and what then shows is no harm of theirs."""
_MAX_FIXES = 500


def fix_edits(
    task_path: Path,
    findings: Iterable[Finding],
    tell: Callable[[str], object] = str,
    *,
    then: Selection | None = None,
) -> list[Edit | Move]:
    """The fixes that do no harm. ``tell`` hears of those left out.

    ``then`` chooses the rules whose findings are also fixed, as these fixes bring them to light.
    """
    wanted = _fixable(findings)
    if not wanted:
        return []
    with tempfile.TemporaryDirectory(prefix="seatrial-") as scratch:
        draft = _Draft(absolute(task_path), Path(scratch))
        while len(draft.tried) < _MAX_FIXES:
            if finding := draft.next_of(wanted):
                if harm := draft.try_fix(finding):
                    tell(f"The fix for {finding.id} is left out. With it: {harm.message}")
                continue
            shown = _fixable(lint_task(draft.path, then, matrix=False).findings if then else ())
            if shown <= wanted:
                break
            wanted |= shown
    edits = (Edit.of(task_path / name, data) for name, data in draft.contents.items())
    moves = (Move(task_path / old, task_path / new) for old, new in draft.moves)
    return [*(edit for edit in edits if edit.old != edit.new), *moves]


def _fixable(findings: Iterable[Finding]) -> set[tuple[str, str]]:
    return {(finding.file, finding.id) for finding in findings if finding.fix}


class _Draft:
    def __init__(self, task_path: Path, scratch: Path) -> None:
        self.path = in_snapshot(scratch, task_path)
        _copy_for_lint(task_path, self.path)
        copy_files_above(task_path, scratch)
        self.contents: dict[str, bytes] = {}
        """By the names that the files had before any was moved."""
        self.moves: list[tuple[str, str]] = []
        self.tried: set[tuple[str, Fix | None]] = set()
        self._found = _every_finding(self.path)

    def next_of(self, wanted: set[tuple[str, str]]) -> Finding | None:
        left = [
            one
            for one in self._found
            if one.fix and not one.reason and (one.file, one.fix) not in self.tried
            if (one.file, one.id) in wanted
        ]
        return min(left, key=lambda one: one.rule not in _REVEALING, default=None)

    def try_fix(self, finding: Finding) -> Finding | None:
        """If the fix adds a fault, it is undone, and that fault is returned."""
        fix, file = finding.fix, self.path / finding.file
        assert fix
        self.tried.add((finding.file, fix))
        edit = _edit(file, fix) if fix.line or not fix.moves else None
        moves = [Move(self.path / old, self.path / new) for old, new in fix.moves]
        apply_edits([*filter(None, [edit]), *moves])
        after = _every_finding(self.path)
        if finding.rule not in _REVEALING and (harm := _first_added(self._found, after)):
            assert edit
            file.write_bytes(edit.old or b"")
            return harm
        if edit:
            self.contents[self._first_name(finding.file)] = edit.new
        self.moves, self._found = [*self.moves, *fix.moves], after
        return None

    def _first_name(self, name: str) -> str:
        for old, new in reversed(self.moves):
            name = old + name.removeprefix(new) if is_within(name, new) else name
        return name


def _copy_for_lint(task_path: Path, copy: Path) -> None:
    """Lint reads only the start of a large file, so the rest is left as a hole."""
    sources = Sources(task_path)
    for folder in ("", *sources.folders):
        (copy / folder).mkdir(parents=True, exist_ok=True)
    for name, size in sources.sizes.items():
        with (copy / name).open("wb") as file:
            file.write(sources.head(name))
            file.truncate(size)
        (copy / name).chmod((task_path / name).stat().st_mode | 0o600)


def _every_finding(path: Path) -> list[Finding]:
    lint = lint_task(path, Selection(select=["ALL"]), matrix=False)
    return [*lint.findings, *lint.accepted]


def _first_added(before: Sequence[Finding], after: Sequence[Finding]) -> Finding | None:
    """An error, or a warning on how rewards come about, even one that the author turned off."""

    def faults(findings: Sequence[Finding]) -> Counter[tuple[str, str]]:
        return Counter(
            (one.file, one.id)
            for finding in findings
            for one in finding.parts
            if one.severity == "error" or (one.group, one.severity) == ("verifier", "warning")
        )

    added = faults(after) - faults(before)
    parts = (one for finding in after for one in finding.parts)
    return next((one for one in parts if (one.file, one.id) in added), None)


def _edit(path: Path, fix: Fix) -> Edit:
    old = Edit.of(path, b"").old or b""
    encoding = encoding_of(old)
    # Bytes that are not UTF-8 pass through unchanged.
    text = old.decode(encoding, "surrogateescape")
    has_cr = "\r" in text.partition("\n")[0]  # Otherwise any that it has may be data.
    if fix.line is None:
        encoding = "utf-8"
        text = text.replace("\r\n" if "\n" in text else "\r", "\n") if has_cr else text
    else:
        *above, rest = text.split("\n", fix.line - 1)
        before, after = (
            one.replace("\n", "\r\n" if has_cr else "\n") for one in (fix.old, fix.new)
        )
        text = "\n".join([*above, rest.replace(before, after, 1)])
    return Edit.of(path, text.encode(encoding, "surrogateescape"))
