"""Showing things in a notebook, if one is there. IPython is imported only then."""

import sys
from typing import Any


def in_a_kernel() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class Display:
    """One output of a cell, which each call replaces."""

    def __init__(self) -> None:
        self.shown: dict[str, str] = {}
        self._handle: Any = None

    def show(self, data: dict[str, str]) -> None:
        from IPython.display import display

        if self._handle is None:
            self._handle = display(data, raw=True, display_id=True)
        elif data != self.shown:
            self._handle.update(data, raw=True)
        self.shown = data
