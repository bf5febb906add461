"""Giving freed memory back to the system, so that a long-lived kernel stays small."""

import ctypes
import sys


def release_freed_memory() -> None:
    """glibc keeps a heap for each thread, and each holds on to the most that it ever needed."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
