"""The findings that an editor shows in one file."""

from collections.abc import Iterator
from typing import Any

from seatrial.views.standing import Known

_SEVERITIES = {"error": "error", "warning": "warning", "note": "info"}
_OF_THE_GATE = {"fail": "error", "review": "warning", "error": "warning"}


def underlines(known: Known, file: str) -> list[dict[str, Any]]:
    """Those of the task's page, the worst first. Among equals, a trial comes before a suspicion."""
    found = [*_from_trials(known, file), *_from_lint(known, file)]
    return sorted(found, key=lambda one: list(_SEVERITIES.values()).index(one["severity"]))


def _from_lint(known: Known, file: str) -> Iterator[dict[str, Any]]:
    for found in (part for finding in known.unsettled.findings for part in finding.parts):
        if found.file == file:
            yield {
                "severity": _SEVERITIES[found.severity],
                "line": found.line,
                "column": found.column,
                "end_column": found.end_column,
                "source": found.rule,
                "message": found.message,
                "advice": found.advice,
                "fix": found.id if found.fixable else None,
            }


def _from_trials(known: Known, file: str) -> Iterator[dict[str, Any]]:
    for finding in known.findings:
        for item in finding.evidence:
            if finding.check != "lint" and item.file == file and item.status in _OF_THE_GATE:
                yield {
                    "severity": _OF_THE_GATE[item.status],
                    "line": item.line,
                    "source": f"the {finding.check} check",
                    "message": item.message,
                    "quote": item.quote.strip("\n"),
                    "advice": item.advice,
                }
