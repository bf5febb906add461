"""A script that does again what an agent did in a trial."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from seatrial._util.errors import SeatrialError
from seatrial.results import Trial
from seatrial.results.logs import is_file_within
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.results.trajectory.records import Step, ToolCall
from seatrial.trial.agents.scripts import AFTER_ORACLE
from seatrial.trial.options import SEED_VARIABLE, STEP_VARIABLE

_PRELUDE = """#!/bin/bash
# Each step is evaluated alone, so that a slip in one does not stop the rest.
step() { eval "$(cat)" </dev/null; }
"""
_KEY_PRESS = re.compile(r"[CM]-.|Enter|Escape|Tab|Up|Down|Left|Right")
_EDIT = (
    "import pathlib, sys; file, old, new, count = sys.argv[1:]; file = pathlib.Path(file); "
    "file.write_text(file.read_text().replace(old, new, int(count)))"
)


@dataclass(frozen=True)
class Replay:
    script: str
    left_out: tuple[str, ...] = ()
    """The actions that a script cannot repeat."""

    def after(self, commands: str) -> "Replay":
        return Replay(self.script.replace(_PRELUDE, _PRELUDE + commands, 1), self.left_out)


def replay_of(trial: Trial) -> Replay:
    if trial.steps:
        return _by_step({step.name: replay_of(step) for step in trial.steps if _acted(step)})
    own = trial.path / "agent" / AGENT_SCRIPT_FILE
    if trial.engine and is_file_within(own, trial.path):
        return Replay(_with_seed(own.read_bytes().decode(errors="replace"), trial.seed))
    return _repeating(step for _, step in _walk(trial))


def split_at(trial: Trial, number: int) -> tuple[Replay, Replay]:
    """What the agent did before a step, and from it on."""
    walked = _walk(trial)
    if number not in (numbers := [top for top, _ in walked if top is not None]):
        raise SeatrialError(
            f"{trial.name} has no step {number}. Give one from {numbers[0]} to {numbers[-1]}."
        )
    place = [top for top, _ in walked].index(number)
    steps = [step for _, step in walked]
    return _repeating(steps[:place]), _repeating(steps[place:])


def _walk(trial: Trial) -> list[tuple[int | None, Step]]:
    trajectory = trial.trajectory
    if trajectory.error or not (walked := list(trajectory.walk())):
        cause = trajectory.error or "It has no trajectory."
        raise SeatrialError(f"{trial.name} cannot be replayed. {cause} Choose another trial.")
    return walked


def _repeating(steps: Iterable[Step]) -> Replay:
    blocks, left_out = [], []
    for step in steps:
        for call, text in _actions(step):
            if text is None:
                left_out.append(f"{call.name} at step {step.number}")
            elif text.strip():
                blocks.append(f"\n# Step {step.number}\n{_block(call, text)}")
    return Replay(_PRELUDE + "".join(blocks), tuple(left_out))


def _acted(step: Trial) -> bool:
    return "agent_execution" in step.timings


def _by_step(replays: Mapping[str, Replay]) -> Replay:
    """One script, which does at each step what was done there."""
    mark = f"{AFTER_ORACLE}\n" * any(AFTER_ORACLE in one.script for one in replays.values())
    branches = "".join(
        f'{shlex.quote(name)})\n{_saved(one.script)}\n"$file" ;;\n' for name, one in replays.items()
    )
    left_out = (f"{what} of {name}" for name, one in replays.items() for what in one.left_out)
    return Replay(f"#!/bin/bash\n{mark}case ${STEP_VARIABLE} in\n{branches}esac\n", tuple(left_out))


def _saved(script: str) -> str:
    return f'file=$(mktemp) && printf %s {shlex.quote(script)} > "$file" && chmod +x "$file"'


def _with_seed(script: str, seed: int | None) -> str:
    """A script in any language, wrapped so that it gets the seed that its trial had."""
    if seed is None or SEED_VARIABLE not in script:
        return script
    mark = f"{AFTER_ORACLE}\n" * (AFTER_ORACLE in script)
    return f'#!/bin/bash\n{mark}{_saved(script)}\n{SEED_VARIABLE}={seed} "$file"\n'


def _actions(step: Step) -> Iterator[tuple[ToolCall, str | None]]:
    calls = (call for call in step.calls if not call.is_ending and not call.only_looks)
    for is_typed, run in groupby(calls, key=_is_typed):
        if not is_typed:
            yield from ((call, call.command or _file_action(call)) for call in run)
            continue
        # One command may be typed over several calls.
        typed = list(run)
        presses = [c for c in typed if _KEY_PRESS.fullmatch((c.command or "").strip())]
        yield typed[0], "".join(call.command or "" for call in typed if call not in presses)
        yield from ((call, None) for call in presses)


def _is_typed(call: ToolCall) -> bool:
    return "keystrokes" in call.arguments


def _file_action(call: ToolCall) -> str | None:
    def given(*keys: str) -> str | None:
        return next((v for key in keys if isinstance(v := call.arguments.get(key), str)), None)

    content = given("content", "file_text")
    old, new = given("old_string", "old_str"), given("new_string", "new_str")
    if call.file and content is not None:
        folder, file = shlex.quote(posixpath.dirname(call.file) or "."), shlex.quote(call.file)
        return f"mkdir -p -- {folder} && printf %s {shlex.quote(content)} > {file}"
    if call.file and old:
        count = "-1" if call.arguments.get("replace_all") else "1"
        return shlex.join(["python3", "-c", _EDIT, call.file, old, new or "", count])
    return None


def _block(call: ToolCall, text: str) -> str:
    end = "END_OF_STEP"
    while end in text:
        end += "_"
    block = f"<<'{end}'\n{text.rstrip()}\n{end}\n"
    # A terminal keeps its folder and variables, as does the tool named Bash. Others start afresh.
    return f"step {block}" if _is_typed(call) or call.name == "Bash" else f"(step) {block}"
