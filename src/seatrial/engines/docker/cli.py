"""Running Docker's command-line plugins, for what the daemon's own interface lacks."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import TIMEOUT_MAX, Thread
from typing import IO, NamedTuple

from seatrial._util.cancel import Cancel
from seatrial.engines.output import OutputTail
from seatrial.engines.protocol import TimedOutError

_PROBE_SECONDS = 30


class CliResult(NamedTuple):
    code: int
    output: bytes
    log: str


def find_plugin(name: str) -> list[str] | None:
    """The words that run ``docker NAME``, whatever variables it is given. None if it is absent."""
    home = os.environ.get("DOCKER_CONFIG") or Path("~/.docker").expanduser()
    docker, alone = shutil.which("docker"), shutil.which(f"docker-{name}")
    choices = [[docker, "--config", str(Path(home).absolute()), name]] if docker else []
    for argv in [*choices, [alone]] if alone else choices:
        with suppress(OSError, TimedOutError):
            if run([*argv, "version"], Cancel(), _PROBE_SECONDS).code == 0:
                return argv
    return None


def run(
    argv: Sequence[str],
    cancel: Cancel,
    timeout: float | None,
    *,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | None = None,
) -> CliResult:
    """Run to the end. At a timeout or on cancelling, the plugin is killed with its parent."""
    log = OutputTail()
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            argv,
            stdin=stdin or subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            env=env,
            start_new_session=True,
        ) as process,
    ):
        reader = Thread(target=_drain, args=[process.stderr, log], daemon=True)
        reader.start()
        try:
            with cancel.interrupting(lambda: _kill(process)):
                reader.join(timeout and min(timeout, TIMEOUT_MAX))
                if reader.is_alive():
                    raise TimedOutError
                code = process.wait()
        finally:
            _kill(process)
            reader.join()
        output.seek(0)
        return CliResult(code, output.read(), log.text())


def _drain(stream: IO[bytes], log: OutputTail) -> None:
    while chunk := os.read(stream.fileno(), 1 << 16):
        log.add(chunk)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
