"""Turning findings' fixes into edits."""

from collections.abc import Iterable
from pathlib import Path

from seatrial.errors import SeatrialError
from seatrial.files import encoding_of, short_path
from seatrial.lint.results import Finding, Fix
from seatrial.task.edits import Edit


def fix_edits(task_path: Path, findings: Iterable[Finding]) -> list[Edit]:
    """One edit for each file in which a finding has a fix."""
    fixes: dict[str, dict[Fix, None]] = {}
    for finding in findings:
        if finding.fix:
            fixes.setdefault(finding.file, {})[finding.fix] = None
    return [_edit(task_path / file, list(wanted)) for file, wanted in fixes.items()]


def _edit(path: Path, fixes: list[Fix]) -> Edit:
    old = path.read_bytes()
    encoding = encoding_of(old)
    # Bytes that are not UTF-8 pass through unchanged.
    lines = old.decode(encoding, "surrogateescape").split("\n")
    for fix in fixes:
        if fix.line is None:
            continue
        if fix.line > len(lines) or fix.old not in lines[fix.line - 1]:
            raise SeatrialError(f"{short_path(path)} has changed meanwhile. Lint it again.")
        ending = "\r\n" if lines[fix.line - 1].endswith("\r") else "\n"
        lines[fix.line - 1] = lines[fix.line - 1].replace(fix.old, fix.new.replace("\n", ending), 1)
    text = "\n".join(lines)
    if Fix() in fixes:
        text, encoding = text.replace("\r\n" if "\n" in text else "\r", "\n"), "utf-8"
    return Edit(path, old, text.encode(encoding, "surrogateescape"))
