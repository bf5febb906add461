"""Joining this process's terminal to a command in a sandbox."""

import os
import select
import socket
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

Starter = Callable[[int, int], socket.socket]
"""Starts the command on an input and an output, and returns the channel that reports its end."""

_CHUNKS_IN_A_PIPE = 256


def attach(start: Starter) -> socket.socket:
    """Relay until the command ends. The sandbox gets a new terminal or pipes, never ours."""
    stdin = sys.stdin.fileno()
    with ExitStack() as stack:
        if os.isatty(stdin):
            output, their_input = os.openpty()
            to_command, their_output = os.dup(output), os.dup(their_input)
            termios.tcsetwinsize(output, termios.tcgetwinsize(stdin))
            stack.enter_context(_raw(stdin))
        else:
            (their_input, to_command), (output, their_output) = os.pipe(), os.pipe()
        stack.callback(os.close, output)
        writer = stack.enter_context(os.fdopen(to_command, "wb", buffering=0))
        with os.fdopen(their_input, "rb"), os.fdopen(their_output, "wb"):
            channel = start(their_input, their_output)
        sources = [stdin, output, channel.fileno()]
        while channel.fileno() not in (ready := _wait(sources, stdin, to_command)):
            if os.isatty(stdin):
                termios.tcsetwinsize(output, termios.tcgetwinsize(stdin))
            if output in ready and not _copy(output, _show):
                sources.remove(output)
            if stdin in ready and not _copy(stdin, writer.write):
                sources.remove(stdin)
                writer.close()
        for _ in range(_CHUNKS_IN_A_PIPE):  # No more, since a child may print for ever.
            if not (select.select([output], [], [], 0)[0] and _copy(output, _show)):
                break
    return channel


def _wait(sources: list[int], stdin: int, to_command: int) -> list[int]:
    """The sources that can be read. Input waits for room, or both sides would block on writing."""
    if stdin in sources and not select.select([], [to_command], [], 0)[1]:
        return select.select([fd for fd in sources if fd != stdin], [to_command], [], 0.2)[0]
    return select.select(sources, [], [], 0.2)[0]


def _show(chunk: bytes) -> None:
    sys.stdout.buffer.write(chunk)
    sys.stdout.buffer.flush()


def _copy(source: int, write: Callable[[bytes], object]) -> bool:
    with suppress(OSError):  # A terminal reports its end as an error.
        chunk = os.read(source, 4096)
        write(chunk)
        return bool(chunk)
    return False


@contextmanager
def _raw(fd: int) -> Iterator[None]:
    before = termios.tcgetattr(fd)
    tty.setraw(fd, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(fd, termios.TCSADRAIN, before)
