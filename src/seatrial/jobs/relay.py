"""Filtering what a shell in a container writes to this process's files and pipes."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

_STANDARD_OUTPUTS = (1, 2)


@contextmanager
def filtered_output(change: Callable[[bytes], bytes]) -> Iterator[None]:
    """A line at a time. A terminal is left alone, since a prompt is no whole line."""
    with ExitStack() as stack:
        for number in _STANDARD_OUTPUTS:
            if not os.isatty(number):
                stack.enter_context(_filtered(number, change))
        yield


@contextmanager
def _filtered(number: int, change: Callable[[bytes], bytes]) -> Iterator[None]:
    original, (reader, writer) = os.dup(number), os.pipe()

    def copy() -> None:
        with (
            suppress(BrokenPipeError),
            os.fdopen(reader, "rb") as source,
            os.fdopen(original, "wb", closefd=False) as target,
        ):
            for line in source:
                target.write(change(line))
                target.flush()

    os.dup2(writer, number)
    os.close(writer)
    thread = threading.Thread(target=copy, daemon=True)
    thread.start()
    try:
        yield
    finally:
        os.dup2(original, number)
        thread.join()
        os.close(original)
