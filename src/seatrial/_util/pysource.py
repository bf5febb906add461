"""Parsing Python source, from any thread."""

import ast
import gc
import os
import threading
import warnings
from typing import Any

_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock while it is held.
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


def parse(source: str | bytes) -> ast.Module:
    """Raises `SyntaxError`, whatever is wrong."""
    # Python 3.11 shares one depth counter among threads (CPython's gh-106905). A collection during
    # a parse can run a finalizer, which lets in another thread, whose parse then spoils this one.
    with _LOCK, warnings.catch_warnings(action="ignore"):  # Such as for an odd escape.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source)  # noqa: TID251
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError("it nests too deeply") from error
        finally:
            if was_collecting:
                gc.enable()


def literal(text: str) -> Any:
    """The value of one literal. Raises `SyntaxError`, `ValueError` or `TypeError`."""
    match parse(text).body:
        case [ast.Expr(value)]:
            return ast.literal_eval(value)
    raise ValueError("not one literal")
