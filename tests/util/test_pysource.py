import ast
import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from seatrial._util import pysource

SOURCE = "def f(x):\n    return [x + 1 for x in range(3)]\n" * 60


class Litter:
    """Only a collection frees it, and its finalizer lets another thread run."""

    def __init__(self):
        self.itself = self

    def __del__(self):
        time.sleep(0.001)


def parse_at_depth(depth):
    if depth:
        return parse_at_depth(depth - 1)
    Litter()
    return len(pysource.parse(SOURCE).body)


def test_threads_parse_at_once_while_finalizers_run():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(parse_at_depth, range(60))) == {60}
    assert gc.isenabled()


@pytest.mark.parametrize("source", ["def (", "x = 1\0", "-" * 100_000 + "1"], ids=range(3))
def test_whatever_is_wrong_is_a_syntax_error(source):
    with pytest.raises(SyntaxError):
        pysource.parse(source)
    assert gc.isenabled()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_parse():
    if not (child := os.fork()):
        with ThreadPoolExecutor(1) as pool:
            try:
                os._exit(not isinstance(pool.submit(pysource.parse, "1").result(5), ast.Module))
            finally:
                os._exit(2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def test_a_literal_is_one_value():
    assert pysource.literal("('call', b'x', 1)") == ("call", b"x", 1)
    with pytest.raises(ValueError, match="one literal"):
        pysource.literal("1; 2")
