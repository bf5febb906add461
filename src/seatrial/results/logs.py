"""Reading files that came out of a sandbox, which may be huge or not text at all."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from seatrial._util.files import is_inside
from seatrial._util.plain_text import plain

MAX_LOG_BYTES = 400_000

_MAX_LOGS = 10


def read_log(folder: Path, name: str, limit: int = MAX_LOG_BYTES) -> str:
    """A file as plain text, less its middle if it is long. Empty if it is not in ``folder``."""
    path = folder / name
    if not is_file_within(path, folder) or not os.access(path, os.R_OK):
        return ""
    with path.open("rb") as file:
        excess = os.fstat(file.fileno()).st_size - limit
        data = file.read(limit // 2 if excess > 0 else limit)
        if excess > 0:
            file.seek(excess, os.SEEK_CUR)
            data += f"\n[{excess} bytes left out]\n".encode() + file.read(limit // 2)
    return plain(data.decode(errors="replace"))


def is_file_within(path: Path, folder: Path) -> bool:
    """Another tool's job may hold links to any file on this machine."""
    try:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(os.path.realpath(folder)) and real.is_file()
    except (OSError, ValueError):  # No file can have such a name.
        return False


def phase_folders(trial_folder: Path, name: str) -> list[Path]:
    """A trial's ``agent``, ``verifier`` or ``artifacts``: one for each step, if it has steps."""
    folders = [trial_folder / name]
    if (trial_folder / "steps").is_dir():
        folders += sorted(trial_folder.glob(f"steps/*/{name}"), key=_step_order(trial_folder))
    return [path for path in folders if path.is_dir() and is_inside(path, trial_folder)]


def agent_logs(trial_folder: Path) -> list[str]:
    """The names, within a trial's folder, of what its agent printed."""
    files = [
        file
        for folder in phase_folders(trial_folder, "agent")
        for file in sorted(folder.glob("*"))
        if file.suffix in (".txt", ".log", ".pane") and file.name != "exit-code.txt"
    ]
    return [file.relative_to(trial_folder).as_posix() for file in files[:_MAX_LOGS]]


def _step_order(trial_folder: Path) -> Callable[[Path], tuple[int, str]]:
    """Steps ran in the order in which the trial's result names them."""
    names = re.findall(r'"step_name":\s*"([^"]*)"', read_log(trial_folder, "result.json"))
    places = {name: place for place, name in enumerate(names)}
    return lambda path: (places.get(path.parent.name, len(places)), path.parent.name)
