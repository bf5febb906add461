"""The ``assert…`` methods of unittest, as claims."""

import re

from seatrial.lint.facts.python import comparisons
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library import call_outside
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import Claim, Number, Text, data_in, truth_of

UNITTEST_ASSERT = re.compile(r"assert[A-Z]\w*")

_OPERATORS = {
    "In": "in",
    "NotIn": "not in",
    "NotEqual": "!=",
    "Less": "<",
    "LessEqual": "<=",
    "Greater": ">",
    "GreaterEqual": ">=",
}


def unittest_claim(trace: Trace, method: str, arguments: Arguments) -> Claim:
    kind, first, second = method.removeprefix("assert"), arguments.get(0), arguments.get(1)
    if kind in ("True", "IsNotNone", "IsInstance"):
        return truth_of(first)
    if kind in ("False", "IsNone"):
        return truth_of(first).negated()
    if kind == "Regex":
        search = Arguments([second, first], {}, arguments.place)
        return truth_of(call_outside(trace, "re.search", search))
    if kind == "RaisesRegex" and isinstance(second, Text):
        call_outside(trace, "pytest.raises", Arguments([], {"match": second}, second.place))
    elif kind == "AlmostEqual" and (data := data_in(first, second)):
        places, limit = arguments.get(2, "places"), arguments.get(-1, "delta")
        if isinstance(places, Number) and 0 <= places.number < 20:
            limit = Number(10**-places.number / 2, places.place)
        if isinstance(limit, Number):
            return trace.ask(comparisons.tolerance_fact(trace.inspect(data), limit, "absolute"))
    elif operator := _OPERATORS.get(kind, "==" if kind.endswith(("Equal", "Equals")) else ""):
        return comparisons.compare(trace, first, operator, second, arguments.place)
    return Claim()
