"""The instruction beside the tests."""

import pytest

from seatrial.lint.run import lint_task

TOLD = """\
# Orders

Write `/app/summary.json`. Its `total` must be the sum of
all orders. Its `names` must be sorted.
"""
TESTS = """\
import json, os

def test_written():
    assert os.path.exists("/app/summary.json")

def test_fields():
    data = json.load(open("/app/summary.json"))
    total = data["total"]
    assert total == 1250, "wrong"
    assert data["names"] == ["ada", "bob"]
    assert data["row_count"] == 2
"""


@pytest.fixture
def lint(sound_task):
    return lint_task(sound_task(told=TOLD, tests=TESTS))


def test_requirements_are_linked_to_the_assertions_that_check_them(lint):
    [matrix] = lint.matrices
    links = {(matrix.instruction[r].text, matrix.assertions[a].text) for r, a in matrix.links}
    assert links == {
        ("Write `/app/summary.json`.", 'assert os.path.exists("/app/summary.json")'),
        ("Its `total` must be the sum of all orders.", "assert total == 1250"),
        ("Its `names` must be sorted.", 'assert data["names"] == ["ada", "bob"]'),
    }
    assert [(row.line, row.gaps) for row in matrix.assertions if row.gaps] == [(11, ("row_count",))]


def test_an_order_to_use_something_is_a_requirement(sound_task):
    [matrix] = lint_task(sound_task(told=f"{TOLD}Use only awk.", tests=TESTS)).matrices
    assert matrix.instruction[-1].kind == "requirement"
