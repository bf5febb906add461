"""New inputs keep the structure of the tests' own, and each edge is known as one."""

import subprocess

import pytest

from seatrial.gate.witnesses.inputs.domain import Domain
from seatrial.gate.witnesses.inputs.examples import examples_in
from seatrial.gate.witnesses.inputs.shape import Hints
from seatrial.gate.witnesses.inputs.told import Told, schemas_in
from seatrial.gate.witnesses.layouts import layout_of
from seatrial.gate.witnesses.likeness import Likeness
from seatrial.gate.witnesses.sandbox.home import printf_format
from seatrial.gate.witnesses.sandbox.requests import reply_of
from seatrial.gate.witnesses.uses import Call, Step, Use


def use(labels, *values):
    names = tuple(labels.split())
    return Use((Step(Call("/app/a.py", "a", "f", names, len(names)), values),))


def domain(labels, samples, told=""):
    hints = Hints(Told(told, "f", [], schemas_in([told])), [], [])
    return Domain([use(labels, *values) for values in samples], hints)


SCHEMA = '```json\n{"properties": {"size": {"minimum": 3, "maximum": 6}}}\n```'
# Each: the parameters, the tests' arguments, the instruction, and what every new input must keep.
KEPT = {
    "a count": ("a n", [([4, 1], 2), ([7, 3, 5], 3)], "", lambda a, n: n == len(a)),
    "equal lengths": ("a b", [([1, 2], [3, 4]), ([5], [6])], "", lambda a, b: len(a) == len(b)),
    "stated order": ("a", [([1, 4, 6],)], "It takes a sorted list.", lambda a: a == sorted(a)),
    "an alphabet": ("s", [("0110100",), ("11001",)], "", lambda s: set(s) <= set("01")),
    "brackets": ("s", [("(())",), ("()()",)], "", lambda s: s.count("(") == s.count(")")),
    "a category": (
        "rows",
        [([{"kind": kind, "n": 3} for kind in ("in", "out", "in", "out")],)],
        "",
        lambda rows: {row["kind"] for row in rows} <= {"in", "out"},
    ),
    "a sign": ("n", [(3,), (20,)], "", lambda n: n > 0),
    "bounds": ("n", [(3,)], "It takes n from 2 to 5.", lambda n: 2 <= n <= 5),
    "a schema": ("size", [(4,)], SCHEMA, lambda size: 3 <= size <= 6),
    "a range": ("start end", [(1, 9)], "", lambda start, end: start < end),
    "a square": ("m", [([[1, 2, 3]] * 3,)], "", lambda m: {len(row) for row in m} == {len(m)}),
}


@pytest.mark.parametrize(("labels", "samples", "told", "holds"), KEPT.values(), ids=KEPT)
def test_valid_inputs_keep_what_holds_of_the_tests_own(labels, samples, told, holds):
    made = domain(labels, samples, told).made(40, wild=False)
    assert made
    assert [one.text for one in made if not holds(*one.steps[0].values)] == []
    assert [one.text for one in domain(labels, samples, told).made(40, wild=False)] == [
        one.text for one in made
    ]


@pytest.mark.parametrize(
    ("told", "kinds"),
    [
        ("", ["empty"]),
        ("The list may be empty.", []),
        ("It takes a non-empty list.", ["malformed"]),
    ],
)
def test_the_instruction_settles_an_edge_either_way(told, kinds):
    assert [one.kind for one in domain("a", [([1, 2],)], told).doubts(use("a", []))] == kinds


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (b"3\n4 5 6\n", (3, [4, 5, 6])),
        (b"id,price\na,1.50\n", [{"id": "a", "price": 1.5}]),
        (b'id,name\n1,"a, b"\n', ['1,"a, b"']),
        (b"GET /a\nbye\n", ["GET /a", "bye"]),
        (b'{"a": [1]}', {"a": [1]}),
        (b"\xff\0", b"\xff\0"),
    ],
)
def test_a_text_is_read_as_values_and_written_back(data, value):
    layout = layout_of([data])
    assert (layout.read(data), layout.write(value)) == (value, data)


@pytest.mark.parametrize(
    ("text", "promised"),
    [
        ("`f([1, 2])` returns `3`.", 3),
        (">>> f([1, 2])\n'x'", "'x'"),
        ("f([1, 2]) is 3 times as long.", None),
    ],
)
def test_an_example_promises_only_what_it_says(text, promised):
    [(found, promise)] = examples_in(f"`f(a)`: {text}", [use("a", []).form])
    assert (found.text, promise and promise.text) == ("f([1, 2])", promised and str(promised))


@pytest.mark.parametrize(
    ("tests", "likeness"),
    [
        ("assert f(1) == approx(2, abs=0.01)", Likeness(tolerance=0.01)),
        ("assert sorted(f(1)) == [1, 2]", Likeness(ordered=False)),
        ("assert f(1)\nassert not f(2)", Likeness(by_truth=True)),
        ("assert f(1) == sorted([2, 1])", Likeness()),
        ("tol = max(5, n)\nassert abs(f(1) - 200) <= tol", Likeness(margin=5)),
    ],
)
def test_results_are_compared_as_loosely_as_the_tests_do(tests, likeness):
    assert Likeness.of("f", tests, "") == likeness


def test_a_product_is_brought_to_the_constant_beside_a_mutated_line():
    hints = Hints(Told("Over 100 is large.", "f", []), [100], [], beside=[100])
    orders = [{"price": 10.5, "count": 2}, {"price": 99.0, "count": 3}]
    made = Domain([use("orders", orders)], hints).made(9, wild=False)
    assert "f([{'price': 100.0, 'count': 1}])" in [one.text for one in made]


def test_a_category_gains_only_the_values_that_are_stated_beside_its_name():
    told = f"Skip a row whose kind is `void`. {'Add up the rest. ' * 5}Write that as `total`."
    hints = Hints(Told(told, "f", []), [], ["kind", "void", "total"])
    made = Domain([use("rows", [{"kind": "paid", "n": 3}] * 4)], hints).made(60, wild=False)
    assert {row["kind"] for one in made for row in one.steps[0].values[0]} == {"paid", "void"}


def test_any_bytes_pass_through_a_shell_as_they_are():
    data = b"-" + bytes(range(256))
    assert subprocess.check_output(["bash", "-c", f"printf {printf_format(data)}"]) == data


@pytest.mark.parametrize(
    ("told", "kinds"), [("", {"lengths"}), ("They have the same length.", set())]
)
def test_unequal_lengths_are_a_question_unless_ruled_out(told, kinds):
    inputs = domain("a b", [([1, 2, 3], [3, 4, 5]), ([5, 9], [6, 7])], told)
    made = [one for one in inputs.made(60, wild=True) if len({*map(len, one.steps[0].values)}) > 1]
    assert {doubt.kind for one in made for doubt in inputs.doubts(one)} == kinds


def test_a_session_meets_its_own_limit_and_the_instructions_other_word():
    def step(name, **values):
        form = Call("/app/a.py", "a", name, tuple(values), len(values), name != "Jar")
        return Step(form, tuple(values.values()))

    steps = (step("Jar"), step("put", text="ttl=47; secure", now=5), step("get", now=30))
    hints = Hints(Told("Mark it `secure` or `hidden`. Give `ttl` or `age`.", "Jar", []), [], [])
    made = [one.text for one in Domain([Use(steps)], hints).made(24, wild=False)]
    assert "Jar(); .put('ttl=47; secure', 5); .get(52)" in made
    assert "Jar(); .put('ttl=47; hidden', 5); .get(30)" in made
    assert "Jar(); .put('ttl=47; age=11; secure', 5); .get(30)" in made
    assert Domain([Use(steps)], hints).doubts(Use((*steps, step("get", now=6))))


def test_no_two_keys_differ_only_in_case():
    given = domain("headers", [({"Age": "1"},), ({"age": "2"},)])
    assert given.doubts(use("headers", {"Age": "1", "age": "2"}))


@pytest.mark.parametrize(("told", "deepest"), [("", 2), ("It flattens a nested list.", 3)])
def test_a_list_goes_deeper_only_where_the_instruction_allows(told, deepest):
    def depth(value):
        return 1 + max(map(depth, value), default=0) if isinstance(value, list) else 0

    made = domain("a", [([1, [2, 3, 4], 5, [6], 7],)], told).made(100, wild=False)
    assert min(3, max(depth(one.steps[0].values[0]) for one in made)) == deepest


def test_a_logs_line_is_brought_to_the_constant_beside_a_mutated_line():
    hints = Hints(Told("It reads a log.", "f", []), [500], [], beside=[500])
    made = Domain([use("a.log", ["GET 200", "GET 503"])], hints).made(9, wild=False)
    assert "f(['GET 500'])" in [one.text for one in made]


def test_a_refusal_that_is_stated_makes_an_edge_valid():
    told = "It raises `ValueError` if `start >= end`."
    backwards = use("start end", 9, 1)
    assert domain("start end", [(1, 9)]).doubts(backwards)
    assert not domain("start end", [(1, 9)], told).doubts(backwards)


def test_a_reply_with_no_content_has_no_body():
    assert reply_of(b"HTTP/1.0 204 OK\r\n\r\nnull") == reply_of(b"HTTP/1.0 204 OK\r\n\r\n")
    assert reply_of(b"HTTP/1.0 200 OK\r\n\r\nnull") != reply_of(b"HTTP/1.0 200 OK\r\n\r\n")


def test_each_step_of_a_session_is_tried_twice():
    session = Use((*use("").steps, *use("key", "a").steps))
    made = Domain([session], Hints(Told("", "f", []), [], [])).made(9, wild=False)
    assert made[0].text == "f(); f('a'); f('a')"
