"""When each thing in the cache was last used, which decides what goes when the cache is full."""

import os
from contextlib import suppress
from pathlib import Path


def mark_used(path: Path) -> None:
    """Call this before reading something of the cache. It then stays while this process lives."""
    with suppress(OSError):  # It is not there, or the cache is read-only.
        os.utime(path)
