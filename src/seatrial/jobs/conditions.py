"""Running tasks under conditions. Each makes an ordinary task: a changed copy of its base."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from seatrial._util.errors import SeatrialError, describe_os_error, unknown_choice
from seatrial._util.files import is_inside, read_text, short_path, write_atomic
from seatrial.task import TaskFolder, config_file, load_task
from seatrial.task.seatrial_toml.file import load_conditions
from seatrial.task.seatrial_toml.tables import FILE, NO_CONDITION, Condition
from seatrial.task.snapshots import Snapshots, linked_copy
from seatrial.trial.agents.scripts import Agent
from seatrial.trial.containers.container import JobContext
from seatrial.trial.options import Applied


def require_declared(names: Sequence[str], paths: Sequence[Path]) -> None:
    """A name that no task knows is a slip, and nothing should run."""
    declared = []
    for path in paths if names else ():
        with suppress(SeatrialError):
            declared.append(load_conditions(load_task(path).path))
    known = {NO_CONDITION}.union(*declared)
    if declared and (unknown := [name for name in names if name not in known]):
        raise _undeclared(unknown[0], sorted(known))


def apply_condition(
    base: TaskFolder,
    name: str,
    agent: Agent,
    snapshots: Snapshots,
    make_agent: Callable[[str], Agent],
) -> tuple[TaskFolder, Agent, Applied | None]:
    if name == NO_CONDITION:
        return base, agent, None
    try:
        declared = load_conditions(base.path)
        if name not in declared:
            raise _undeclared(name, [NO_CONDITION, *declared])
        condition = declared[name]
        actor = make_agent(_agent_of(base, condition.agent)) if condition.agent else agent
        task = _changed_copy(base, condition, snapshots)
        return task, actor, Applied(name, base, declares_agent=bool(condition.agent))
    except (SeatrialError, OSError) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
        refusal = _Refusal(agent.name, f"{short_path(base.path)}, condition {name}: {cause}")
        return base, refusal, Applied(name, base, declares_agent=False)


@dataclass(frozen=True)
class _Refusal:
    """Stands in for the agent, so that each try records why its condition could not be applied."""

    name: str
    message: str

    def script(self, task: TaskFolder, context: JobContext) -> NoReturn:
        raise SeatrialError(self.message)


def _undeclared(name: str, known: Sequence[str]) -> SeatrialError:
    return SeatrialError(f"{unknown_choice('condition', name, known)} Or declare it in {FILE}.")


def _agent_of(base: TaskFolder, spec: str) -> str:
    kind, _, file = spec.partition(":")
    return f"script:{_source(base, file)}" if kind == "script" else spec


def _source(base: TaskFolder, name: str) -> Path:
    """A downloaded task must not carry the host's files into a container."""
    path = base.path / name
    if not is_inside(path, base.path):
        raise SeatrialError(f"{name} is outside the task. Move it in.")
    if not path.exists():
        raise SeatrialError(f"{name} is missing. Add it, or correct {FILE}.")
    return path


def _changed_copy(base: TaskFolder, condition: Condition, snapshots: Snapshots) -> TaskFolder:
    if not (condition.files or condition.instruction or condition.env):
        return base
    copy = linked_copy(base.path, snapshots.new_folder())
    for target, source in condition.files.items():
        _replace(copy, target, _source(base, source))
    if condition.env:
        _add_variables(copy / config_file.FILE, condition.env)
    task = load_task(copy)
    if condition.instruction:
        file = _target(copy, task.instruction_files[0].relative_to(copy).as_posix())
        write_atomic(file, f"{read_text(file).rstrip()}\n\n{condition.instruction.strip()}\n")
    return task


def _target(copy: Path, name: str) -> Path:
    if not is_inside((copy / name).parent, copy):
        raise SeatrialError(f"{name} is behind a link that leads out of the task. Remove the link.")
    return copy / name


def _replace(copy: Path, name: str, source: Path) -> None:
    target = _target(copy, name)
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy(source, target)


def _add_variables(file: Path, env: dict[str, str]) -> None:
    import tomlkit

    config = tomlkit.parse(read_text(file)).unwrap()
    config.setdefault("environment", {}).setdefault("env", {}).update(env)
    write_atomic(file, tomlkit.dumps(config))
