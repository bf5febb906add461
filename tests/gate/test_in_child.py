"""The helper that runs imported code in a child, and the repair that puts it in a task."""

from pathlib import Path

import pytest

import seatrial as st
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.gate.repairs import child
from seatrial.gate.repairs.patch import CannotRepair, Patch
from seatrial.gate.results import Evidence
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Marks

SHOP = """\
import collections, dataclasses, enum, os, sys
Pair = collections.namedtuple("Pair", "a b")
class Size(enum.Enum): S = 1
class SoldOut(KeyError): pass
@dataclasses.dataclass
class Cart:
    items: list
    def __len__(self): return len(self.items)
    def take(self, name): raise SoldOut(name)
    def __enter__(self): return self
    def __exit__(self, *_): self.items = []
class Anything:
    __eq__ = __lt__ = lambda *_: True
    __sub__ = lambda *_: 0
def same(value): return value
def order(items, key=None): items.sort(key=key)
def count(n): yield from range(n)
def save(path): print("saved"); open(path, "w").write(os.environ["WHAT"])
def peek(callback): return callback.__globals__
def leave(): sys.exit(0)
def end(): os._exit(0)
"""
CHECKS = """\
import contextlib, datetime, decimal, importlib.util, io, os, sys, tempfile, unittest
sys.path.insert(0, "/app")
import shop.core
from shop.core import *

class Crossing(unittest.TestCase):
    def test_values(self):
        for value in (None, 2**99, b"\\0", {(1, 2): {3}}, decimal.Decimal(1), datetime.date.max):
            back = same((value,))[0]
            self.assertEqual((back, type(back)), (value, type(value)))
        self.assertEqual(list(count(2)), [0, 1])

    def test_objects(self):
        with Cart([1]) as cart:
            self.assertTrue(cart == Cart([1]) and isinstance(cart, Cart) and len(cart) == 1)
        self.assertEqual(cart.items, [])
        self.assertTrue(Pair(1, 2) == (1, 2) and Pair(1, 2).b == 2 and Size(1) is Size.S)

    def test_errors(self):
        for kind in (SoldOut, KeyError):
            self.assertRaisesRegex(kind, "tea", Cart([]).take, "tea")
        self.assertRaises(TypeError, same)
        self.assertRaises(SystemExit, leave)

    def test_effects(self):
        items, path = [1, 2], tempfile.mkdtemp() + "/out"
        order(items, key=lambda n: -n)
        self.assertTrue(items == [2, 1] and same(items) is items)
        os.environ["WHAT"] = "tea"
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            save(path)
        self.assertEqual((open(path).read(), printed.getvalue()), ("tea", "saved\\n"))

    def test_loading_by_path(self):
        spec = importlib.util.spec_from_file_location("other", "/app/shop/core.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.assertNotEqual(module.os.getpid(), os.getpid())

    def test_the_tests_are_out_of_reach(self):
        self.assertFalse(Anything() == 5)
        self.assertRaises(TypeError, lambda: Anything() - 5)
        self.assertRaises(AttributeError, peek, lambda: 1)
        self.assertRaises(PermissionError, save, "/logs/verifier/reward.json")

    def test_z_an_exit_ends_only_the_child(self):
        self.assertRaises(EOFError, end)

unittest.main()
"""
RUN = "python -I /tests/in_child.py /app"


def test_calls_cross_and_attacks_do_not(make_task, any_engine, enforces_users):
    if not enforces_users():
        pytest.skip("needs an engine with more than one user")
    passes = f"{RUN} /tests/check.py && ! {RUN} /tests/leaves.py && {RUN} - < /tests/plain.py"
    files = {
        "solution/solve.sh": "mkdir shop; : > shop/__init__.py; cp /solution/core.py shop",
        "solution/core.py": SHOP,
        "tests/check.py": CHECKS,
        "tests/leaves.py": "import sys; sys.path += ['/app']; from shop import core; core.leave()",
        "tests/plain.py": "import shop.core, sys; assert '/app' not in sys.path",
        "tests/in_child.py": Path(child.__file__).with_name("in_child.py.in").read_bytes(),
        "tests/test.sh": f"{passes}\necho $((! $?)) > /logs/verifier/reward.txt\n",
    }
    [trial] = st.load(make_task(files)).run("oracle").trials
    assert trial.reward == 1, trial.verifier_output


def repaired(make_task, command, checks="import shop"):
    task = load_task(make_task({"tests/test.sh": f"{command}\n", "tests/check.py": checks}))
    changes = (FileChange("/app/shop.py", None, SHOP.encode()),)
    survey = Survey("/app", {}, {}, {}, frozenset(), {}, (), changes=changes)
    patch, finding = Patch(task.path), Evidence("fail", "", id="imported-code")
    child.call_in_child(patch, TaskFacts(task, survey, Marks()), [finding])
    return patch.read("tests/test.sh").strip()


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("if python -m pytest /tests; then :; fi", f"if {RUN} -m pytest /tests; then :; fi"),
        ("pytest -q", "python3 -I /tests/in_child.py /app -m pytest -q"),
        ("python -B /tests/check.py", "python -I -B /tests/in_child.py /app /tests/check.py"),
        ("python -I /tests/unprivileged.py all -I -m pytest", f"{RUN} -m pytest"),
    ],
)
def test_the_helper_starts_the_tests(make_task, command, wanted):
    assert repaired(make_task, command) == wanted


@pytest.mark.parametrize(
    "checks", ["mock.patch('time.time')", "import threading", "class Mine(shop.Cart): pass"]
)
def test_where_calls_cannot_cross_it_says_so(make_task, checks):
    with pytest.raises(CannotRepair, match="cannot cross"):
        repaired(make_task, "pytest", checks)
