"""Starting a task in the state that an agent had reached."""

import gzip
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from seatrial._util.errors import SeatrialError
from seatrial._util.plain_text import first_few
from seatrial._util.tree import Entry, TooLargeError, is_within
from seatrial.cache.owner import scratch_folder
from seatrial.engines.protocol import TimedOutError
from seatrial.gate.repairs.patch import AGENT_DOCKERFILE, Patch
from seatrial.jobs import Runner
from seatrial.settings import Settings
from seatrial.task import TaskFolder, load_task
from seatrial.task.edits import Edit, apply_edits
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.trial.agents.scripts import Nop, Oracle, Script
from seatrial.trial.changes import agent_changes
from seatrial.trial.containers.container import Container, open_job_context
from seatrial.trial.faults import TRIAL_FAILURES, as_trial_error
from seatrial.trial.step_start import agents_container

_WORK = "/logs/agent"
_ARCHIVE = "start.tar.gz"
_SCRIPT = Path(__file__).with_suffix(".sh")


@dataclass(frozen=True)
class Midway:
    shell: str
    """Commands that put the agent's terminal back as it was."""
    notes: Sequence[str]


def start_midway(path: Path, script: str, settings: Settings) -> Midway:
    """Run the script in the task's container, and have its image hold what that changes."""
    task = load_task(path)
    if task.config.steps or task.environment.image or task.environment.uses_compose:
        raise SeatrialError(
            "--at needs a task with one step, whose one container is built from its Dockerfile. "
            "Freeze this trial without it."
        )
    try:
        with open_job_context(settings) as context, agents_container(context, task, []) as box:
            shell, left = _replay(box, task, script)
            archive, removed = _state(box)
    except (TimedOutError, TooLargeError, *TRIAL_FAILURES) as error:
        cause = as_trial_error(error).message
        raise SeatrialError(f"The earlier steps could not be repeated. {cause}") from error
    patch = Patch(path, {f"environment/{_ARCHIVE}": archive})
    steps = [f"RUN {json.dumps(['rm', '-rf', '--', *removed])}"] if removed else []
    comment = "The state that an agent had reached."
    patch.add_build_steps(AGENT_DOCKERFILE, comment, [*steps, f"ADD {_ARCHIVE} /"])
    apply_edits(Edit.of(path / name, data) for name, data in patch.files.items())
    running = [f"These were still running, and no image can keep them: {first_few(left)}."]
    return Midway(shell, [*(running if left else []), *_verdicts(load_task(path), settings)])


def _replay(box: Container, task: TaskFolder, script: str) -> tuple[str, list[str]]:
    texts = {"midway.sh": _SCRIPT.read_text(), "steps.sh": script}
    files = tuple(Entry(f"{_WORK}/{name}", data=text.encode()) for name, text in texts.items())
    Script(files, f"{_WORK}/midway.sh").run(box, task, {})
    shell = box.sandbox.get_contents(f"{_WORK}/shell") or []
    return "".join(os.fsdecode(entry.data) for entry in shell), box.let_stragglers_run(1)


def _state(box: Container) -> tuple[bytes, list[str]]:
    """An archive of what was written, with its owners and modes, and what was removed."""
    changes = [one for one in agent_changes(box) if not is_within(one.path, "/logs")]
    written = {one.path for one in changes if one.kind != "deleted"}
    paths = written | {str(above) for path in written for above in PurePosixPath(path).parents}
    listing = b"".join(os.fsencode(f"{path[1:]}\0") for path in sorted(paths - {"/"}))
    box.sandbox.put([Entry(f"{_WORK}/listing", data=listing)])
    if box.as_root(f"bash {_WORK}/midway.sh pack"):
        raise SeatrialError("tar could not pack what the agent changed. Add tar to the image.")
    found = box.bare.get_contents(f"{_WORK}/state") or []
    if list(box.masks.blank_tree(found)) != found:
        raise SeatrialError(
            "The agent wrote one of this machine's variables to a file, which must not go into a "
            "task. Choose an earlier step."
        )
    removed = [one.path for one in changes if one.kind == "deleted"]
    return gzip.compress(found[0].data, mtime=0), removed


def _verdicts(task: TaskFolder, settings: Settings) -> Iterator[str]:
    marks = load_expectations(task.path).reward
    with scratch_folder(settings.cache_dir) as scratch, Runner(settings, scratch / "job") as runner:
        idle = runner.submit(task, Nop())
        solved = runner.submit(task, Oracle()).result() if task.has_solution else None
        if marks.share(idle.result().reward, idle.result().rewards) == 1:
            yield "That state earns full reward already, so choose an earlier step."
    if solved is None:
        yield "There is no solution, so nothing shows that it can be solved from that state."
    elif marks.share(solved.reward, solved.rewards) == 1:
        yield "The solution still passes from that state."
    else:
        why = f" {solved.error.message}" if solved.error else ""
        yield f"The solution no longer passes from that state, so it must be mended.{why}"
