"""The table of stand-ins for functions from outside the task."""

from collections.abc import Callable

from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import Value

Handler = Callable[[Trace, str, Arguments], Value]
HANDLERS: dict[str, Handler] = {}


def handles(names: str) -> Callable[[Handler], Handler]:
    """Make a function stand in for those with these dotted names."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(names.split(), handler))
        return handler

    return register
