"""Starting one command in the sandbox."""

import fcntl
import os
import signal
import termios
import warnings  # noqa: F401 - os.execvpe imports it, after imports have been shut off
from typing import NoReturn

from seatrial.engines.served.inside.accounts import Account, find_account
from seatrial.engines.served.inside.wire import Message

_CANNOT_RUN = 126


def start(request: Message, fds: list[int], *, switch_users: bool) -> int:
    """Fork a command with ``fds`` as its input and its output, and return its process ID."""
    account = find_account(request["user"])
    return os.fork() or _become(request, fds, account, switch_users)


def _become(request: Message, fds: list[int], account: Account, switch_users: bool) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        os.setsid()
        for target, source in enumerate((fds[0], fds[1], fds[1])):
            os.dup2(source, target)
        os.closerange(3, 1 << 16)
        if os.isatty(0):
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        os.chdir(request["cwd"])
        if switch_users:
            os.setgroups(account.groups)
            os.setgid(account.gid)
            os.setuid(account.uid)
        os.execvpe(request["argv"][0], request["argv"], {"HOME": account.home, **request["env"]})
    except (OSError, ValueError) as error:
        os.write(2, f"cannot run {request['argv'][0]}: {error}\n".encode(errors="replace"))
    finally:
        os._exit(_CANNOT_RUN)
