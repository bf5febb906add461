"""``seatrial.toml``: what an author has settled about a task. Harbor ignores it."""

from seatrial.task.seatrial_toml.file import (
    describe_invalid,
    folders_above,
    load_selections,
    read_expectations,
)
from seatrial.task.seatrial_toml.tables import FILE, FORMAT_VERSION

__all__ = [
    "FILE",
    "FORMAT_VERSION",
    "describe_invalid",
    "folders_above",
    "load_selections",
    "read_expectations",
]
