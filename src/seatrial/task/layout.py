"""Where people put a task's files by mistake, and the older layout of Terminal-Bench."""

import os
import shlex
from pathlib import Path

from seatrial._util.files import short_path

_TEST_SCRIPTS = ("test.sh", "run-tests.sh", "run_tests.sh")
_SOLUTIONS = ("solve.sh", "solution.sh")
_OTHER_PLACES = {
    "tests/test.sh": [
        f"{folder}{name}"
        for folder in ("tests/tests/", "tests/", "test/", "")
        for name in _TEST_SCRIPTS
    ],
    "solution/solve.sh": [
        f"{folder}{name}"
        for folder in ("solution/solution/", "solution/", "solutions/", "")
        for name in _SOLUTIONS
    ],
    "environment/Dockerfile": [
        "environment/environment/Dockerfile",
        "environment/dockerfile",
        "Dockerfile",
    ],
    "instruction.md": ["instructions.md", "instruction.txt", "INSTRUCTION.md"],
}


def stray_files(task_path: Path) -> dict[str, str]:
    """Each file that Harbor would miss, and where it lies instead."""
    return {
        name: stray
        for name, places in _OTHER_PLACES.items()
        if not os.path.lexists(task_path / name)
        if (stray := next((one for one in places if os.path.isfile(task_path / one)), None))  # noqa: PTH113 - may be closed
    }


def is_terminal_bench_1(path: Path) -> bool:
    def has(name: str) -> bool:
        return os.path.lexists(path / name)

    parts = ("run-tests.sh", "solution.sh", "solution.yaml")
    return has("task.yaml") and not has("task.toml") and any(map(has, parts))


def how_to_migrate(path: Path) -> str:
    shown = short_path(path)
    return (
        f"{shown} is a Terminal-Bench 1 task, which Harbor does not run. Convert it with "
        f"`harbor task migrate -i {shlex.quote(shown)} -o NEW_FOLDER`, and lint the result."
    )
