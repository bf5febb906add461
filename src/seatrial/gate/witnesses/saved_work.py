"""The files that an agent delivered, from what its trial kept of them."""

import posixpath

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.results import Trial
from seatrial.results.logs import is_file_within
from seatrial.task import StepFolder

_MAX_BYTES = 1 << 20


def saved_work(facts: TaskFacts, trial: Trial) -> dict[str, bytes] | None:
    """Each deliverable, and any new code beside one. None if some of that was not kept."""
    step = facts.task.step.name if isinstance(facts.task, StepFolder) else None
    part = next((one for one in trial.parts if one.step == step), None)
    if part is None:
        return None
    artifacts, changed = part.state["artifacts"], {one.path for one in part.changes or ()}
    folders = {posixpath.dirname(file.path) for file in facts.programs}
    beside = [
        path
        for path in sorted({*changed, *artifacts} - facts.survey.files.keys())
        if posixpath.dirname(path) in folders and formats.kind_of(path, None) in formats.PROGRAMS
    ]
    before = {file.path: file.before for file in facts.written}
    files = {}
    for path in dict.fromkeys([*before, *beside]):
        file = artifacts.get(path, part.path / "changes" / path.lstrip("/"))
        if is_file_within(file, part.path) and file.stat().st_size <= _MAX_BYTES:
            files[path] = file.read_bytes()
        elif part.changes is not None and path not in changed and (old := before.get(path)):
            files[path] = old
        elif any(program.path == path for program in facts.programs):
            return None
    return files
