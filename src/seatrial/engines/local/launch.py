"""Starting the launcher in ``inside``, and handing it its plan."""

import socket
import subprocess

from seatrial.engines.local.ids import IdMap
from seatrial.engines.protocol import EngineError
from seatrial.engines.served.helper import start_helper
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


def _await_reply(control: socket.socket) -> None:
    if problem := wire.receive(control)[0].get("error"):
        raise EngineError(problem)
