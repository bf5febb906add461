"""Refusing two values for an option that takes one. Click would keep the last, unsaid."""

import copy
from typing import Any

from typer.core import TyperOption

from seatrial._util.errors import SeatrialError

# These say how the work is done and not what it is, so a script may append one to override.
_SETTINGS = ("at_once", "base_url", "engine", "jobs_dir", "network", "scheduler")


def refuse_repeats(command: Any, words: list[str]) -> None:
    """Parse the words once more, as if each option could be repeated."""
    lenient = copy.copy(command)
    lenient.params = [copy.copy(param) for param in command.params]
    options = [param for param in lenient.params if isinstance(param, TyperOption)]
    single = [option for option in options if not (option.multiple or option.is_flag)]
    for option in single:
        option.multiple = True
    context = lenient.context_class(lenient, resilient_parsing=True, **command.context_settings)
    given = lenient.make_parser(context).parse_args(words)[0]
    for option in single:
        values = given.get(option.name)
        if option.name not in _SETTINGS and isinstance(values, list) and len(set(values)) > 1:
            raise SeatrialError(
                f"{max(option.opts, key=len)} takes one value, and was given "
                f"{' and '.join(map(repr, values))}. Keep one, or run the command once for each."
            )
