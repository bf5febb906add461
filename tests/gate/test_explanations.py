"""`seatrial explain` knows every finding that the gate's source can make."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import seatrial.gate
from seatrial._util.errors import SeatrialError
from seatrial.gate.explanations import all_explanations, explanation_of
from seatrial.gate.results import CHECKS
from seatrial.lint.catalogue import all_rules
from seatrial.views.explanations import explained

GATE = Path(seatrial.gate.__file__).parent


def starts_of(node, constants, assigned):
    """The IDs that an expression can give, each as far as it is known without running it."""
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=[ast.Constant(value=text), *_]):
            yield text.rpartition(":")[0] or text
        case ast.JoinedStr(values=[ast.FormattedValue(value=value), *_]):
            yield from starts_of(value, constants, assigned)
        case ast.Name(id=name) if isinstance(constants.get(name), str):
            yield constants[name]
        case ast.Name(id=name) if name in assigned:
            yield from starts_of(assigned[name], constants, {})
        case ast.IfExp(body=body, orelse=other):
            yield from starts_of(body, constants, assigned)
            yield from starts_of(other, constants, assigned)
        case ast.Call(func=ast.Attribute(attr="label"), args=[name]):
            yield from starts_of(name, constants, assigned)


def ids_in(source, constants):
    """Those given to a `Cause` or a `Demand`, or as `id=`."""
    tree = ast.parse(source)
    for scope in (tree, *(n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef))):
        assigned = {
            ast.unparse(node.targets[0]): node.value
            for node in scope.body
            if isinstance(node, ast.Assign)
        }
        for call in (node for node in ast.walk(scope) if isinstance(node, ast.Call)):
            given = [word.value for word in call.keywords if word.arg == "id"]
            given += call.args[:1] if ast.unparse(call.func).endswith("Cause") else []
            if ast.unparse(call.func) == "Demand":  # With no subject, it is `variant:KIND`.
                has_subject = call.args[4:] or any(word.arg == "subject" for word in call.keywords)
                given += call.args[:1] if has_subject else []
            for node in given:
                yield from starts_of(node, constants, assigned)


def test_every_finding_in_the_source_is_explained():
    found = set(CHECKS)
    for path in GATE.rglob("*.py"):
        name = ".".join(["seatrial.gate", *path.relative_to(GATE).with_suffix("").parts])
        found |= set(ids_in(path.read_text(), vars(import_module(name.removesuffix(".__init__")))))
    assert {"shared-verifier", "leak", "no-reward", "early-stop", "breakable-setup"} <= found
    missing = sorted(name for name in found - {"", *all_rules()} if not explanation_of(name))
    assert not missing, "Give each a `### ID` section on a page in gate/explanations/."


def test_a_new_finding_would_be_noticed():
    source = 'def f(x):\n    a = f"new:{x}"\n    return Cause(a, ""), replace(x, id=OTHER)'
    assert set(ids_in(source, {"OTHER": "other"})) == {"new", "other"}
    assert explanation_of("new") is None


def test_each_has_a_summary_and_more():
    assert [one.name for one in all_explanations().values() if "\n\n" not in one.text] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("step:two:mutant:1a2b3c4d", "witness"),
        ("leak:/app/answer.txt", "git's"),
        ("unseen:leaks", "tampering"),
        ("unseen:sample", "soundness"),
        ("unstated-key:a+2", "### unstated-key"),
        ("tampering", "### follows-links"),
    ],
)
def test_an_id_is_explained_as_it_is_printed(name, words):
    assert words in explained(name)


def test_a_slip_gets_the_nearest_name():
    with pytest.raises(SeatrialError, match="hollow-answer"):
        explained("hollow-anwser")
