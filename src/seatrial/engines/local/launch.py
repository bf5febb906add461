"""Starting the launcher in ``inside``, and handing it its plan."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import seatrial
from seatrial.engines.local.ids import IdMap
from seatrial.engines.protocol import EngineError
from seatrial.engines.served.inside import wire

_START_SECONDS = 120


def launch(plan: wire.Message, ids: IdMap) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Carry out a plan in a new user namespace. Closing the socket ends the process."""
    process, control = start_helper("seatrial.engines.local.inside.launcher")
    try:
        control.settimeout(None if "remove" in plan else _START_SECONDS)
        _await_reply(control)
        ids.apply(process.pid)
        wire.send(control, plan)
        _await_reply(control)
    except BaseException as error:
        control.close()
        process.kill()
        process.wait()
        if isinstance(error, OSError):
            raise EngineError(f"setting up the sandbox: {error.strerror or error}") from error
        raise
    return process, control


def start_helper(module: str, *shared: int) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Run a module's ``main`` in a bare Python. Its first argument is the far end of the socket."""
    boot = f"import sys; sys.path.append(sys.argv[2]); from {module} import main; main()"
    control, theirs = socket.socketpair()
    packages = str(Path(seatrial.__file__).parent.parent)
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", "-c", boot, str(theirs.fileno()), packages],
            pass_fds=[theirs.fileno(), *shared],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=_loader_variables(),
            start_new_session=True,  # Ctrl-C is for Seatrial, which then stops sandboxes in order.
        )
    return process, control


def _loader_variables() -> dict[str, str]:
    """Some Pythons cannot start without this one variable. Commands never inherit it."""
    return {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}


def _await_reply(control: socket.socket) -> None:
    if problem := wire.receive(control)[0].get("error"):
        raise EngineError(problem)
