"""``seatrial explain``."""

from typing import Annotated

import typer

from seatrial.cli.commands import Topic

TOPIC = Topic.WRITE


def explain(
    rule: Annotated[
        str | None,
        typer.Argument(metavar="[RULE]", help="A rule, a group or ALL. Default: a list."),
    ] = None,
) -> None:
    """Say what a lint rule finds and why, with a bad and a good example."""
    from seatrial.lint import reference
    from seatrial.lint.catalogue import find_rules

    if rule is None:
        print(reference.listing())
    elif rule == "ALL":
        print(reference.reference(), end="")
    else:
        print("\n".join(map(reference.explanation, find_rules(rule))), end="")
