"""Calling things. Arguments are worked out late, so that an assertion can see what they touch."""

import ast
import re
from collections.abc import Callable

from seatrial.lint.facts.python import agents_work, members
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library import call_outside
from seatrial.lint.facts.python.trace import Frame
from seatrial.lint.facts.python.unittest_calls import UNITTEST_ASSERT, unittest_claim
from seatrial.lint.facts.python.values import (
    UNKNOWN,
    Data,
    Function,
    Namespace,
    Outside,
    Text,
    Value,
    data_in,
    raised_error,
)

_ASSERTS = re.compile(r"^pytest\.(raises|warns)$|\.assert_\w+$")


def call_member(
    frame: Frame, node: ast.Call, owner: Value, name: str, arguments: Callable[[], Arguments]
) -> Value:
    is_own = isinstance(owner, Namespace) and name in owner.names
    if UNITTEST_ASSERT.fullmatch(name) and not is_own:
        with frame.asserting(node):
            frame.trace.insist(unittest_claim(frame.trace, name, arguments()))
        return raised_error()
    if isinstance(owner, Outside | Namespace) or owner is UNKNOWN:
        member = members.attribute(frame.trace, owner, name, frame.place(node))
        return call(frame, node, member, arguments)
    return members.call_method(frame.trace, owner, name, arguments())


def call(frame: Frame, node: ast.Call, callee: Value, arguments: Callable[[], Arguments]) -> Value:
    is_library_assertion = isinstance(callee, Outside) and _ASSERTS.search(callee.name)
    # Such as check(total == 3, "total").
    is_own_assertion = isinstance(callee, Function) and any(
        isinstance(part, ast.Compare) for part in node.args
    )
    if is_library_assertion or is_own_assertion:
        with frame.asserting(node):
            return _call(frame, node, callee, arguments())
    return _call(frame, node, callee, arguments())


def instance_of(kind: Namespace, arguments: Arguments) -> Namespace:
    instance = Namespace(kind.names | arguments.keywords)
    if isinstance(start := kind.names.get("__init__"), Function):
        start.run([instance, *arguments.positional], arguments.keywords)
    return instance


def _call(frame: Frame, node: ast.Call, callee: Value, arguments: Arguments) -> Value:
    trace = frame.trace
    if isinstance(callee, Outside):
        return call_outside(trace, callee.name, arguments)
    if isinstance(callee, Function):
        return callee.run(arguments.positional, arguments.keywords)
    if isinstance(callee, Namespace) and callee.is_class:
        return instance_of(callee, arguments)
    if isinstance(callee, Data):
        return agents_work.call_agents_code(trace, callee, arguments)
    if isinstance(node.func, ast.Name):  # For all that is known, it asserts.
        trace.checks += 1
    trace.seen.passed_on.update(v.text for v in arguments.values if isinstance(v, Text))
    data = data_in(*arguments.values)
    return trace.inspect(data, "other") if data else UNKNOWN
