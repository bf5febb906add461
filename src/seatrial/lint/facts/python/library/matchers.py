"""Functions that help to check a result."""

import re
from dataclasses import replace

from seatrial.lint.facts.observations import HOLE, SCRATCH, Fact, Origin, longest_known
from seatrial.lint.facts.python import comparisons
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library.handlers import handles
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    UNKNOWN,
    Claim,
    Data,
    Number,
    Text,
    Value,
    data_in,
    raised_error,
    truth_of,
)


@handles("re.search re.match re.fullmatch re.findall re.finditer")
def _search(trace: Trace, name: str, arguments: Arguments) -> Value:
    pattern, data = arguments.get(0), data_in(arguments.get(1))
    if data is None:
        return UNKNOWN
    match = replace(trace.inspect(data, "text"), needs=None)
    # Only a pattern with no alternatives has words that must be there.
    if isinstance(pattern, Text) and not re.search(r"[|?]|\[", pattern.text):
        words = re.sub(r"\\[sb][*+]?|\\[a-zA-Z][*+]?|\.[*+]|[()^$]|\{[\d,]+\}", HOLE, pattern.text)
        longest = longest_known(words.replace("\\", ""))
        claim = comparisons.contains(trace, match, replace(pattern, text=longest), "pattern")
        match.needs = claim.if_true[0] if claim.if_true and longest else None
    return match


@handles("pytest.approx math.isclose numpy.isclose numpy.allclose numpy.testing.assert_allclose")
def _closeness(trace: Trace, name: str, arguments: Arguments) -> Value:
    data = data_in(*arguments.positional) if name != "pytest.approx" else None
    data = trace.inspect(data) if data else Data(Origin("file", SCRATCH))
    for keyword, limit in arguments.keywords.items():
        if isinstance(limit, Number) and limit.number:
            how = "absolute" if keyword.startswith("a") else "relative"
            trace.demand(comparisons.tolerance_fact(data, limit, how))
    return arguments.get(0) if name == "pytest.approx" else Claim()


@handles("pytest.raises")
def _raises(trace: Trace, name: str, arguments: Arguments) -> Value:
    search = Arguments([arguments.get(-1, "match"), raised_error()], {}, arguments.place)
    trace.insist(truth_of(_search(trace, name, search)))
    return raised_error()


@handles("pytest.skip pytest.importorskip pytest.xfail")
def _skip(trace: Trace, name: str, arguments: Arguments) -> Value:
    trace.seen.add(Fact("skip", name, arguments.place))
    return UNKNOWN
