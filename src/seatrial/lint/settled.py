"""What trials have shown of lint's suspects. It is kept in the cache until the task changes."""

import json
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path, write_atomic
from seatrial.cache.kept_work import CHECKS_FOLDER
from seatrial.lint.results import Finding, Lint

if TYPE_CHECKING:
    from seatrial.settings import Settings

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Settled:
    suspect: str
    """The ID of lint's finding, whether or not lint makes it."""
    result: Literal["proved", "shown", "cleared"]
    """An answer that is "shown" to fail is right on one reading of the instruction."""
    agent: str
    message: str = ""
    file: str | None = None
    line: int | None = None


def keep(task: Path, task_hash: str, settled: Iterable[Settled], settings: "Settings") -> None:
    """``task_hash`` is that of the files which were tried."""
    results = [asdict(one) for one in settled]
    with suppress(OSError):  # Lint then only suspects again.
        file = _record_file(task, settings)
        if not results:
            file.unlink(missing_ok=True)
            return
        record = {"version": FORMAT_VERSION, "task_hash": task_hash, "results": results}
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomic(file, json.dumps(record).encode())


def recall(task: Path) -> list[Settled]:
    """Nothing, if the record is missing, damaged, or about other files."""
    from seatrial.settings import load_settings

    with suppress(OSError, ValueError, TypeError, KeyError, SeatrialError):
        record = json.loads(_record_file(task, load_settings()).read_bytes())
        from seatrial.task.hashes import hash_task

        if (record["version"], record["task_hash"]) == (FORMAT_VERSION, hash_task(task)):
            return [Settled(**result) for result in record["results"]]
    return []


def _record_file(task: Path, settings: "Settings") -> Path:
    """Named after the folder's inode, so that it follows a rename."""
    folder = task.stat()
    name = f"settled-{folder.st_dev}-{folder.st_ino}.json"
    return settings.cache_dir / CHECKS_FOLDER / "by-content" / name


def with_results(
    task: Path, findings: Iterable[Finding], settled: Sequence[Settled], rules: Collection[str]
) -> Iterator[Finding]:
    """A trial may also have proved what one of the ``rules`` missed."""
    by_id, seen = {one.suspect: one for one in settled}, set()
    for finding in findings:
        seen.add(finding.id)
        yield _told(task, finding, by_id[finding.id]) if finding.id in by_id else finding
    for one in by_id.values():
        rule, _, subject = one.suspect.partition(":")
        if one.suspect not in seen and one.result != "cleared" and rule in rules:
            place = one.file or "instruction.md", one.line
            yield _told(task, Finding(rule, "alignment", "warning", *place, "", "", subject), one)


def without(lint: Lint, suspects: Collection[str]) -> Lint:
    left = (f for f in lint.findings if not all(part.id in suspects for part in f.parts))
    return replace(lint, findings=tuple(left))


def _told(task: Path, finding: Finding, settled: Settled) -> Finding:
    path = shlex.quote(short_path(task))
    rerun = f"`seatrial run {path} --agent {shlex.quote(settled.agent)}`"
    if settled.result == "cleared":
        message = f"A trial passed without {finding.subject}, so that is no demand."
        return replace(finding, severity="note", message=message, advice=f"See {rerun}.")
    return replace(
        finding,
        severity="error" if settled.result == "proved" else "warning",
        message=f"{settled.message} A trial showed this.",
        advice=f"See {rerun}. For the repairs, run `seatrial loosen {path}`.",
    )
