"""Turning findings' fixes into edits. Each is first tried on a copy of the task."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, encoding_of
from seatrial.lint.facts.sources import Sources
from seatrial.lint.results import Finding, Fix
from seatrial.lint.run import lint_task
from seatrial.task.edits import Edit
from seatrial.task.seatrial_toml.tables import Selection


def fix_edits(
    task_path: Path, findings: Iterable[Finding], tell: Callable[[str], object] = str
) -> list[Edit]:
    """One edit for each file with a fix that does no harm. ``tell`` hears of those left out."""
    wanted = {(finding.file, finding.fix): finding for finding in findings if finding.fix}
    if not wanted:
        return []
    kept: list[Finding] = []
    with tempfile.TemporaryDirectory(prefix="seatrial-") as scratch:
        copy = Path(scratch, absolute(task_path).name)
        _copy_for_lint(absolute(task_path), copy)
        before = _faults(copy)
        for finding in wanted.values():
            after = _faults_with(copy, [*kept, finding])
            if added := _first_added(before, after):
                tell(f"The fix for {finding.id} is left out. With it: {added.message}")
            else:
                kept.append(finding)
                before = after
    return _edits(task_path, kept)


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


def _faults(path: Path) -> list[Finding]:
    """Errors, and warnings on how rewards come about, even those that the author turned off."""
    lint = lint_task(path, Selection(select=["ALL"]), matrix=False)
    return [
        finding
        for finding in (*lint.findings, *lint.accepted)
        if finding.severity == "error"
        or (finding.group, finding.severity) == ("verifier", "warning")
    ]


def _faults_with(copy: Path, findings: Sequence[Finding]) -> list[Finding]:
    edits = _edits(copy, findings)
    for edit in edits:
        edit.path.write_bytes(edit.new)
    faults = _faults(copy)
    for edit in edits:
        edit.path.write_bytes(edit.old or b"")
    return faults


def _first_added(before: Sequence[Finding], after: Sequence[Finding]) -> Finding | None:
    added = Counter((f.file, f.id) for f in after) - Counter((f.file, f.id) for f in before)
    return next((finding for finding in after if (finding.file, finding.id) in added), None)


def _edits(task_path: Path, findings: Iterable[Finding]) -> list[Edit]:
    fixes: dict[str, list[Fix]] = {}
    for finding in findings:
        if finding.fix:
            fixes.setdefault(finding.file, []).append(finding.fix)
    return [_edit(task_path / file, wanted) for file, wanted in fixes.items()]


def _edit(path: Path, fixes: list[Fix]) -> Edit:
    old = path.read_bytes()
    encoding = encoding_of(old)
    # Bytes that are not UTF-8 pass through unchanged.
    lines = old.decode(encoding, "surrogateescape").split("\n")
    for fix in fixes:
        if fix.line is None:
            continue
        if fix.line > len(lines) or fix.old not in lines[fix.line - 1]:
            raise SeatrialError(f"{path.name} has changed meanwhile. Lint it again.")
        ending = "\r\n" if lines[fix.line - 1].endswith("\r") else "\n"
        lines[fix.line - 1] = lines[fix.line - 1].replace(fix.old, fix.new.replace("\n", ending), 1)
    text = "\n".join(lines)
    if Fix() in fixes:
        encoding = "utf-8"
        if "\r" in lines[0]:  # Otherwise any that it has may be data.
            text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return Edit(path, old, text.encode(encoding, "surrogateescape"))
