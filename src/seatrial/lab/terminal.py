"""``seatrial shell`` in one of JupyterLab's terminals."""

import sys
from pathlib import Path

from seatrial.settings import Settings


def shell_command(task_path: Path, settings: Settings) -> list[str]:
    """Words and not a line for a shell, so that no character of the path can be obeyed."""
    allowed = [f"--allow-env={name}" for name in settings.allow_env]
    options = ["--in-lab", f"--engine={settings.engine}", *allowed]
    # -P keeps a seatrial.py in the terminal's folder from being run in place of the package.
    return [sys.executable, "-P", "-m", "seatrial", "shell", *options, str(task_path)]
