"""What earlier runs add to a finding: the changes since the solution passed, and failed repairs."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from seatrial._util.files import write_json
from seatrial._util.hashes import hash_listing, hash_text
from seatrial._util.plain_text import first_few
from seatrial.gate.explanations import without_step
from seatrial.gate.results import Evidence, Gate
from seatrial.settings import Settings
from seatrial.task.contents import HARBORS_PARTS, Contents
from seatrial.trial.result_cache import entry_folder

_FORMAT = 1
_NAMES_HARDEN = "`seatrial harden`"
_BY_HAND = (
    "Hardening could not close this without doing harm, and said why. "
    "Mend that reason first, or accept the finding."
)


def with_hindsight(gate: Gate, snapshot: Path, task_hash: str, settings: Settings) -> Gate:
    """It also notes the task's files, if the solution has just passed."""
    repairs = _read("unclosed", gate.path, settings)
    if task_hash in repairs.get("hashes", ()):
        gate = _without_harden(gate, repairs["findings"])
    status = next((check.status for check in gate.checks if check.name == "oracle"), None)
    if status == "pass":
        _write("passed", gate.path, settings, files=_digests(snapshot), engine=gate.engine)
    elif status == "fail" and (last := _read("passed", gate.path, settings)):
        since = _since(last["files"], _digests(snapshot), last["engine"], gate.engine)
        return _with_advice(gate, "oracle", lambda item: f"{item.advice} {since}".strip())
    return gate


def note_unclosed(gate: Gate, hashes: Iterable[str], task_path: Path, settings: Settings) -> Gate:
    """``gate`` is what hardening has left, and ``hashes`` are of the files that it tried."""
    names = [without_step(item.id) for item in gate.findings if item.id]
    _write("unclosed", task_path, settings, hashes=list(hashes), findings=names)
    return _without_harden(gate, names)


def _without_harden(gate: Gate, names: list[str]) -> Gate:
    def advice(item: Evidence) -> str:
        is_in_vain = without_step(item.id or "") in names and _NAMES_HARDEN in item.advice
        return _BY_HAND if is_in_vain else item.advice

    return _with_advice(gate, "cheats", advice)


def _with_advice(gate: Gate, name: str, advice: Callable[[Evidence], str]) -> Gate:
    def changed(item: Evidence) -> Evidence:
        return replace(item, advice=advice(item)) if item.status == "fail" else item

    checks = (
        replace(check, evidence=tuple(map(changed, check.evidence)))
        if check.name == name
        else check
        for check in gate.checks
    )
    return replace(gate, checks=tuple(checks))


def _since(old: Mapping[str, str], new: Mapping[str, str], was_on: str, is_on: str | None) -> str:
    changes = {
        "changed": [name for name in new if old.get(name, new[name]) != new[name]],
        "added": [name for name in new if name not in old],
        "removed": [name for name in old if name not in new],
    }
    parts = [f"{how} {first_few(names, 5)}" for how, names in changes.items() if names]
    if was_on != is_on:
        parts.append(f"moved from the {was_on} engine to {is_on}")
    if parts:
        return f"Since the solution last passed, you have {'; '.join(parts)}."
    return (
        "The solution has passed with these very files, so look outside them: "
        "at chance, the clock, or what is downloaded."
    )


def _digests(task_path: Path) -> dict[str, str]:
    """Of the files that a trial can depend on."""
    with suppress(OSError):
        return {
            entry.path: hash_listing([entry])[:16]
            for entry in Contents(task_path).files()
            if entry.kind != "dir" and "__pycache__" not in entry.path
            if entry.path.partition("/")[0] in HARBORS_PARTS and entry.path != "instruction.md"
        }
    return {}


def _file(kind: str, task_path: Path, settings: Settings) -> Path:
    return entry_folder(settings) / f"{kind}-{hash_text(str(task_path.resolve()))[:32]}"


def _read(kind: str, task_path: Path, settings: Settings) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        record = dict(json.loads(_file(kind, task_path, settings).read_bytes()))
        return record if record.get("version") == _FORMAT else {}
    return {}


def _write(kind: str, task_path: Path, settings: Settings, **fields: object) -> None:
    with suppress(OSError):
        write_json(_file(kind, task_path, settings), {"version": _FORMAT, **fields})
