"""Finding task folders, and holding them to Harbor's rules."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial._util.files import UnreadableError, absolute, read_text, short_path
from seatrial._util.tree import walk
from seatrial.task.config import StepTable, TaskConfig
from seatrial.task.config_file import FILE, read_config
from seatrial.task.folder import EnvironmentDefinition, TaskFolder
from seatrial.task.ignore import harborignore
from seatrial.task.layout import how_to_migrate, is_terminal_bench_1, stray_files
from seatrial.task.problems import InvalidTaskError, Problem

NEVER_SEARCHED = {"node_modules", "__pycache__", "site-packages"}


def find_tasks(paths: Iterable[Path]) -> list[Path]:
    """The task folders at or below each path, valid or not, each once.

    A path with no task in it is returned as it is, so that loading it says what is wrong.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        top = path.parent if path.name == FILE else path
        for task_path in list(tasks_below(top)) or [top]:
            found.setdefault(Path(os.path.realpath(task_path)), task_path)
    return list(found.values())


def task_holding(path: Path) -> Path | None:
    """The task that a file or folder is part of. A step's folder is part of its task."""
    if not os.path.lexists(path):
        return None
    folders = [path, *path.parents]
    with_config = next((folder for folder in folders if os.path.lexists(folder / FILE)), None)
    return with_config or next(filter(looks_like_task, folders), None)


def load_task(path: Path) -> TaskFolder:
    """Load one task, or raise an `InvalidTaskError` that lists all that is wrong with it."""
    require_task(path)
    path = absolute(path)
    task = TaskFolder(path, read_config(path) if (path / FILE).exists() else TaskConfig())
    if problems := folder_problems(task) or list(_unreadable_instructions(task)):
        raise InvalidTaskError(path, problems)
    return task


def require_task(path: Path) -> None:
    """Raise unless ``path`` is meant to be a task, valid or not."""
    if not looks_like_task(path):
        raise SeatrialError(_not_a_task(path))
    if is_terminal_bench_1(path):
        raise SeatrialError(how_to_migrate(path))


def folder_problems(task: TaskFolder) -> list[Problem]:
    """The missing files and bad links for which Harbor would refuse the task."""
    if not (task.path / FILE).is_file():
        return [_missing(task.path, task.path / FILE, "An empty one will do.")]
    try:
        return [*_link_problems(task), *_missing_files(task)]
    except UnreadableError as error:
        return [Problem(_relative(task.path, error.path), error.cause, error.line)]
    except OSError as error:
        return [Problem(".", f"{describe_os_error(error)} Make it readable.")]


def looks_like_task(path: Path) -> bool:
    # A task that has lost its task.toml must be reported, not passed over.
    def has(name: str) -> bool:
        return os.path.lexists(path / name)

    parts = ("environment", "tests", "Dockerfile")
    return (
        has(FILE) or (has("instruction.md") and any(map(has, parts))) or is_terminal_bench_1(path)
    )


def tasks_below(top: Path, *, follow_links: bool = True) -> Iterator[Path]:
    seen = set()
    for parent, folders, _ in os.walk(top, followlinks=follow_links):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        elif looks_like_task(Path(parent)):
            folders.clear()
            yield Path(parent)
        seen.add(real)
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in NEVER_SEARCHED)


def _not_a_task(path: Path) -> str:
    shown = short_path(path)
    if not path.exists():
        return f"{shown} does not exist. Check the path, or make a task there with `seatrial new`."
    if not path.is_dir():
        return f"{shown} is a file. Give the task's folder, the one that holds task.toml."
    if below := next(tasks_below(path), None):
        return f"{shown} holds tasks but is not one. Give one, such as {short_path(below)}."
    return f"{shown} has no task.toml in or below it. Make a task with `seatrial new`."


def _relative(task_path: Path, file: Path) -> str:
    return file.relative_to(task_path).as_posix()


def _missing(task_path: Path, file: Path, advice: str) -> Problem:
    name = _relative(task_path, file)
    if stray := stray_files(task_path).get(name):
        return Problem(name, f"This file lies at {stray}. `seatrial lint --fix` moves it here.")
    return Problem(name, f"This file is missing. {advice}")


def _missing_files(task: TaskFolder) -> Iterator[Problem]:
    environment = task.environment
    dockerfile = environment.context / "Dockerfile"
    if not (environment.image or environment.uses_compose or dockerfile.is_file()):
        advice = "Add it, or name a prebuilt image in [environment].docker_image."
        yield _missing(task.path, dockerfile, advice)
    steps: list[StepTable | None] = [*task.config.steps] or [None]
    for step in steps:
        yield from _test_script_problems(task, step)
    for file in task.instruction_files:
        if not file.is_file():
            yield _missing(task.path, file, "Write in it what the agent must do.")


def _test_script_problems(task: TaskFolder, step: StepTable | None) -> Iterator[Problem]:
    verifier = task.verifier_environment(step)
    if verifier and verifier.holds_tests and _may_make_test_script(verifier):
        return
    folders = [task.step_path(step), task.path] if step else [task.path]
    scripts = [folder / "tests" / task.script_name("test") for folder in folders]
    script = next((script for script in scripts if script.is_file()), None)
    if script is None:
        advice = "Add a script that runs the tests and writes /logs/verifier/reward.txt."
        yield _missing(task.path, scripts[0], advice)
    elif harborignore(script.parent)(script.name, "file"):
        message = f"This excludes {script.name}, so nothing could run. Remove that pattern."
        yield Problem(_relative(task.path, script.with_name(".harborignore")), message)


def _may_make_test_script(verifier: EnvironmentDefinition) -> bool:
    """False only for an image that is built from ``tests`` and never mentions the script."""
    dockerfile = verifier.context / "Dockerfile"
    if verifier.image or not dockerfile.is_file() or (verifier.context / "test.sh").exists():
        return True
    lines = read_text(dockerfile).lower()
    has_plain_base = re.search(r"(?m)^from (python|debian|ubuntu|alpine|node)\b", lines)
    return not has_plain_base or "test.sh" in lines or any(verifier.context.rglob("test.sh"))


def _unreadable_instructions(task: TaskFolder) -> Iterator[Problem]:
    for file in task.instruction_files:
        try:
            read_text(file)
        except UnreadableError as error:
            yield Problem(_relative(task.path, file), error.cause, error.line)


def _link_problems(task: TaskFolder) -> Iterator[Problem]:
    """Links that would carry a host file into a trial, or that never end."""
    for name in ("tests", "solution", "steps"):
        top = task.path / name
        links = [top] if top.is_symlink() else []
        if top.is_dir() and not link_fault(task.path, top):
            entries = walk(top, harborignore(top))
            links += [top / path for path, _, kind, _ in entries if kind == "link"]
        for link in links:
            if fault := link_fault(task.path, link):
                message = f"This link {fault}. Put a copy of its target here."
                yield Problem(_relative(task.path, link), message)


def link_fault(task_path: Path, link: Path) -> str | None:
    target = Path(os.path.realpath(link))
    if not target.is_relative_to(task_path.resolve()):
        return "leads out of the task"
    if target.is_symlink() or link.parent.resolve().is_relative_to(target):
        return "forms a loop"
    return None
