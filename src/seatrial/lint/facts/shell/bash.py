"""Asking bash whether a script parses, since tree-sitter refuses a few valid ones."""

import re
import shutil
from typing import NamedTuple


class BashError(NamedTuple):
    line: int
    cause: str


def bash_error(script: str) -> BashError | None:
    """None also where there is no bash to ask. With ``-n`` it runs nothing."""
    import subprocess

    if not (bash := shutil.which("bash")):
        return None
    command = [bash, "--norc", "-n", "-O", "extglob"]
    try:
        done = subprocess.run(
            command, input=script.encode(), env={}, capture_output=True, timeout=10, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"line (\d+): (?:syntax error:? )?(.*)", done.stderr.decode(errors="replace"))
    if not found or done.returncode != 2:
        return None
    return BashError(min(int(found[1]), script.removesuffix("\n").count("\n") + 1), found[2])
