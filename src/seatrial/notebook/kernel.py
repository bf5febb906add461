"""Whether a notebook is there to show things, found out without importing IPython."""

import sys


def in_a_kernel() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
