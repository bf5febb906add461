"""What an author has turned off or accepted, in ``seatrial.toml`` or in a comment."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.lint.catalogue import all_rules, chosen_rules
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Finding
from seatrial.task.seatrial_toml.file import load_expectations, load_selections
from seatrial.task.seatrial_toml.requirements import Requirements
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
        self._required = required_rules(stage.requirements)
        self.selections.append(Selection(extend_select=list(self._required)))

    def apply(self, finding: Finding) -> Finding:
        """The finding, with the author's reason if it is dismissed."""
        if file := self._required.get(finding.rule):
            return _as_required(finding, file)
        comments = self._comments_in(finding.file)
        inline = (
            comment.reason
            for comment in comments
            if {finding.rule, finding.id} & set(comment.rules) and comment.covers(finding.line)
        )
        reason = next(inline, None) or self._expectations.reason_for(finding.id)
        reason = reason or self._expectations.reason_for(finding.rule)
        return replace(finding, reason=reason) if reason else finding


def required_rules(requirements: Mapping[Path, Requirements]) -> dict[str, Path]:
    """The rules that a task cannot switch off, each with the outermost file that says so."""
    required: dict[str, Path] = {}
    for file, wanted in requirements.items():
        names = ["benchmark-rule", "invalid-seatrial-toml"]
        with suppress(SeatrialError):  # The rule invalid-seatrial-toml says why.
            names += [rule.name for rule in chosen_rules([Selection(select=names + wanted.rules)])]
        required = dict.fromkeys(names, file) | required
    return required


def _as_required(finding: Finding, file: Path) -> Finding:
    """It is an error, unless the rule itself is unsure. Only the benchmark can accept it."""
    if finding.severity != "note" or all_rules()[finding.rule].severity == "note":
        finding = replace(finding, severity="error")
    with suppress(SeatrialError):
        settled = load_expectations(file.parent)
        reason = settled.reason_for(finding.id) or settled.reason_for(finding.rule)
        return replace(finding, reason=reason)
    return finding


def _ignored_for_harbor(stage: Stage) -> Selection:
    """Rules that `harbor lint` also has keep its names, so what it ignores carries over."""
    value = stage.task.config.metadata
    for key in ("harbor", "lint", "ignore"):
        value = value.get(key, {}) if isinstance(value, dict) else {}
    return Selection(
        ignore=[name for name in all_rules() if isinstance(value, list) and name in value]
    )
