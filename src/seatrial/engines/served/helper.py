"""Starting the process that becomes a sandbox's server."""

import os
import socket
import subprocess
import sys
from pathlib import Path


def start_helper(module: str, *shared: int) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Run a module's ``main`` in a bare Python. Its first argument is the far end of the socket."""
    boot = f"import sys; sys.path.append(sys.argv[2]); from {module} import main; main()"
    control, theirs = socket.socketpair()
    packages = str(Path(__file__).parents[3])
    # Some Pythons cannot start without this one variable. Commands never inherit it.
    env = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", "-c", boot, str(theirs.fileno()), packages],
            pass_fds=[theirs.fileno(), *shared],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=env,
            start_new_session=True,  # Ctrl-C is for Seatrial, which then stops sandboxes in order.
        )
    return process, control
