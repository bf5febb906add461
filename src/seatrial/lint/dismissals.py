"""What an author has turned off or accepted, in ``seatrial.toml`` or in a comment."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from seatrial._util.errors import SeatrialError
from seatrial.lint.catalogue import all_rules, chosen_rules
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Finding
from seatrial.task.seatrial_toml.file import load_expectations, load_selections
from seatrial.task.seatrial_toml.tables import Expectations, Selection


class Dismissals:
    def __init__(self, stage: Stage) -> None:
        self._comments_in = cache(stage.sources.dismissals)
        self._expectations = Expectations()
        self.selections = [_ignored_for_harbor(stage)]
        with suppress(SeatrialError):  # The rule invalid-seatrial-toml says why.
            self._expectations = load_expectations(stage.task.path)
            own = list(load_selections(stage.task.path).values())
            chosen_rules(own)
            self.selections += own

    def apply(self, finding: Finding) -> Finding:
        """The finding, with the author's reason if it is dismissed."""
        comments = self._comments_in(finding.file)
        inline = (
            comment.reason
            for comment in comments
            if {finding.rule, finding.id} & set(comment.rules) and comment.covers(finding.line)
        )
        reason = next(inline, None) or self._expectations.reason_for(finding.id)
        reason = reason or self._expectations.reason_for(finding.rule)
        return replace(finding, reason=reason) if reason else finding


def _ignored_for_harbor(stage: Stage) -> Selection:
    """Rules that `harbor lint` also has keep its names, so what it ignores carries over."""
    value = stage.task.config.metadata
    for key in ("harbor", "lint", "ignore"):
        value = value.get(key, {}) if isinstance(value, dict) else {}
    return Selection(
        ignore=[name for name in all_rules() if isinstance(value, list) and name in value]
    )
