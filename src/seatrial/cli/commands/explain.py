"""``seatrial explain``."""

from typing import Annotated

import typer

from seatrial.cli.commands import Topic

TOPIC = Topic.WRITE


def explain(
    rule: Annotated[
        str | None,
        typer.Argument(
            metavar="[RULE]",
            help="A finding's ID, a check, a lint rule, a group of rules or ALL. Default: a list.",
        ),
    ] = None,
) -> None:
    """Say what a finding of lint or of the gate means, and what to do about it."""
    from seatrial.lint import reference
    from seatrial.views.explanations import explained, listing

    if rule is None:
        print(listing())
    else:
        print(reference.reference() if rule == "ALL" else explained(rule), end="")
