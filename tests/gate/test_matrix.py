"""The matrix claims only what a trial shows."""

import json
from dataclasses import replace

import pytest

import seatrial as st
from seatrial.gate.matrix.changes import change_in
from seatrial.gate.matrix.measure import measured
from seatrial.gate.matrix.records import Tried, Work
from seatrial.gate.outcomes import TestOutcome
from seatrial.gate.verifier_source import Place
from seatrial.lint.run import lint_task
from seatrial.views.gate import gate_data
from seatrial.views.matrix import matrix_view, notes_on_tests

OUT = "/app/out.json"
TOLD = """\
Each order in `/app/orders.csv` has these columns:

- `total`: what the customer paid

Write `/app/out.json`.

- `total`: the sum of all orders
- `city`: the city with most orders
- `note`: optional, a remark
- `score`: at least 3
- `rows`: one entry per order

Sort `rows` by size. Each entry of `rows` has its digits in ascending order.
Sort `rows` by time to find the gaps. Do not change `/app/orders.csv`.
"""
TESTS = """\
import json
def test_total():
    assert json.load(open("/app/out.json"))["total"] == 5
def test_idle():
    assert json.load(open("/app/out.json")) is not None
"""
RIGHT = {"total": 5, "city": "Oslo", "note": "fine", "score": 9, "rows": [1, 4]}
FAILURE = TestOutcome("test_total", "failed", "", (Place("tests/test_outputs.py", 3),))
ORACLE = Tried("oracle", None, "", True, "other", work=Work((OUT,)))


def slip(outcome, **fields):
    old, new = (json.dumps(value).encode() for value in (RIGHT, RIGHT | fields))
    failed = (FAILURE,) if outcome == "caught" else ()
    change = change_in(OUT, old, new, None)
    return Tried(f"mutant:{fields}", None, "", not failed, outcome, failed, change=change)


@pytest.fixture
def matrix_of(make_task):
    def measure(*tried, told=TOLD, tests=TESTS, oracle=ORACLE):
        script = "pytest /tests/test_outputs.py"
        files = {"instruction.md": told, "tests/test_outputs.py": tests, "tests/test.sh": script}
        return measured(lint_task(make_task(files)).matrices, [oracle, *tried])[0]

    return measure


def claims(matrix):
    return {row.text: row.status for row in matrix.instruction if row.proofs}


@pytest.mark.parametrize(
    ("tried", "expected"),
    [
        ([slip("caught", total=6)], {"`total`: the sum of all orders": "shown"}),
        ([slip("missed", city="wrong")], {"`city`: the city with most orders": "untested"}),
        (
            [slip("caught", total=6), slip("missed", total=-5)],
            {"`total`: the sum of all orders": "partly"},
        ),
        ([slip("missed", note="wrong"), slip("missed", score=10)], {}),
        ([slip("caught", total=6, city="wrong")], {}),
        (
            [Tried("mutant:1", None, "", True, "missed", sentence="Do not change /app/ord")],
            {"Do not change `/app/orders.csv`.": "untested"},
        ),
        ([slip("caught", rows=[4, 1])], {"Sort `rows` by size.": "shown"}),
        ([slip("missed", rows=[1])], {"`rows`: one entry per order": "untested"}),
    ],
)
def test_a_trial_speaks_only_of_the_sentence_that_it_breaks(matrix_of, tried, expected):
    assert claims(matrix_of(*tried)) == expected


@pytest.mark.parametrize(
    ("lead", "tried", "status"),
    [
        ("exactly these keys", slip("missed", more=1), "untested"),
        ("exactly these keys", slip("caught", more=1), "shown"),
        ("these keys", slip("missed", more=1), None),
        ("these keys, with the values of the last order", slip("missed", city="x"), "untested"),
        ("these keys, with the values of the last order", slip("missed", note="x"), None),
        ("these keys", slip("missed", city="x"), None),
    ],
)
def test_the_sentence_that_introduces_the_fields(matrix_of, lead, tried, status):
    told = f"Write `/app/out.json`.\n\nIt has {lead}:\n\n- `city`: string\n- `note`: optional\n"
    assert claims(matrix_of(tried, told=told)) == ({f"It has {lead}:": status} if status else {})


def test_a_shown_row_is_linked_to_what_failed_and_the_tally_is_of_the_page(matrix_of):
    matrix = matrix_of(slip("caught", city="wrong"))
    [position] = [n for n, row in enumerate(matrix.instruction) if row.proofs]
    assert [matrix.assertions[a].line for r, a in matrix.links if r == position] == [3]
    page = matrix_view([matrix], "name")
    assert {name: page.count(f'data-status="{name}"') for name in matrix.tally} == matrix.tally


def test_idle_tests_and_those_that_do_not_count_are_named(matrix_of):
    caught = slip("caught", total=6)
    paid = replace(slip("missed", total=7), failed=(FAILURE,))
    matrix = matrix_of(caught, paid)
    assert matrix.never_fail == ("test_idle",)
    assert "test_total can fail at no cost" in notes_on_tests(matrix)[0]
    assert matrix_of(replace(caught, stops_early=True)).never_fail == ()


def test_a_verifier_that_cannot_be_read_says_so(matrix_of):
    matrix = matrix_of(tests="import os\nos.execv('/opt/grader', ['grader'])\n")
    assert "No assertion could be read" in matrix_view([matrix], "name")
    assert {row.status for row in matrix.instruction} == {None, "unknown"}


def test_in_code_the_statement_and_the_test_must_agree(matrix_of):
    told = "It must raise `ValueError` for a negative size. It must never store `private` pages."
    tests = "def test_private():\n    assert 1\ndef test_other():\n    assert 2\n"
    old = b'def f(page):\n    if "private" in page or "secret" in page:\n        return\n'

    def mutant(word, outcome, *names):
        change = change_in("/app/f.py", old, old.replace(word, b"x"), None)
        failed = tuple(TestOutcome(name, "failed") for name in names)
        return Tried("mutant:1", None, "", not names, outcome, failed, change=change)

    def statuses(*tried):
        return list(claims(matrix_of(*tried, told=told, tests=tests)).values())

    caught = mutant(b"secret", "caught", "test_private")
    assert statuses(caught) == ["shown"]
    assert statuses(mutant(b"secret", "caught", "test_other")) == []
    assert statuses(caught, mutant(b"private", "other")) == []
    assert statuses(caught, mutant(b"private", "missed")) == ["partly"]


CHECK = """\
import sys
lines = open("/app/out.txt").read().split()
if len(lines) != 3:
    sys.exit(f"expected three lines, and got {len(lines)}")
assert "ADA" in lines
"""


@pytest.mark.usefixtures("any_engine")
def test_the_gates_own_trials_fill_it(make_task):
    told = (
        "Write `/app/out.txt`.\n\n- It must have exactly three lines.\n"
        "- Each line must be a name in upper case.\n- Sort the lines.\n- Use Python to do it.\n"
        "- It must have no other lines.\n"
    )
    script = "#!/bin/bash\npython /tests/check.py; echo $((! $?)) > /logs/verifier/reward.txt"
    files = {
        "instruction.md": told,
        "solution/solve.sh": "#!/bin/bash\nprintf 'ADA\\nLIN\\nSAM\\n' > /app/out.txt",
        "tests/test.sh": script,
        "tests/check.py": CHECK,
    }
    task = st.load(make_task(files))
    gate = task.check(only=["nop", "mutants"])
    rows = gate_data(gate)["matrices"][0]["rows"]
    assert [row["status"] for row in rows] == ["shown", "shown", "partly", *["untested"] * 3]
    assert 5 in [one["line"] for one in rows[2]["assertions"]]
    assert not any("over and over" in proof["description"] for proof in rows[2]["proofs"])
    assert task.lint().matrices == gate.matrices
    (task.path / "tests/check.py").write_text(f"{CHECK}\n")
    assert task.lint().matrices[0].n_trials == 0
