"""Seatrial: build tasks for AI agents, and find out whether their scores can be believed."""

# ruff: noqa: F403, F405 - type checkers take each name from `api`.

import sys
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from seatrial.api import *

__all__ = [
    "Audit",
    "Calibration",
    "Gate",
    "Grades",
    "Hardening",
    "Job",
    "Lint",
    "Loosening",
    "Marking",
    "Outcome",
    "Repairing",
    "SeatrialError",
    "Strengthening",
    "Task",
    "Trial",
    "audit",
    "calibrate",
    "grade",
    "load",
    "load_job",
    "mark",
    "new",
    "record",
    "resume",
    "to_csv",
    "to_frame",
]


def __getattr__(name: str) -> object:
    # Loaded on first use: every command, and every local sandbox, imports this package.
    if name in __all__:
        return getattr(import_module("seatrial.api"), name)
    raise AttributeError(f"module 'seatrial' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def load_ipython_extension(shell: object) -> None:
    """Give results their display and add ``%%trial``. Importing Seatrial in IPython does this."""
    import_module("seatrial.notebook.extension").install(shell, __getattr__("load"))


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()) is not None:
    load_ipython_extension(_shell)
