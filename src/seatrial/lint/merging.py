"""Saying once what a rule found several times."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from seatrial.lint.catalogue import all_rules
from seatrial.lint.results import Finding

# Rules whose findings have one cause and one remedy.
_SAID_WITH = {"verifier-network-download": "verifier-runtime-install"}
_MAX_LISTED = 12
_MAX_ADVICE = 3


def merged(findings: Iterable[Finding]) -> Iterator[Finding]:
    """In the same order. One that has a fix stays apart, so that the fix can be chosen."""
    groups: dict[object, list[Finding]] = {}
    for number, finding in enumerate(findings):
        merges = all_rules()[finding.rule].merges and not finding.fixable
        cause = _SAID_WITH.get(finding.rule, finding.rule), finding.severity
        groups.setdefault(cause if merges else number, []).append(finding)
    return (_as_one(parts) if parts[1:] else parts[0] for parts in groups.values())


def _as_one(parts: Sequence[Finding]) -> Finding:
    first, *others = parts
    listed = ", ".join(_name(other, first.file) for other in others[:_MAX_LISTED])
    if len(others) > _MAX_LISTED:
        listed += f" and {len(others) - _MAX_LISTED} more"
    advice = list(dict.fromkeys(part.advice for part in parts if part.advice))[:_MAX_ADVICE]
    message = f"{first.message} Likewise: {listed}."
    return replace(first, message=message, advice=" ".join(advice), merged=tuple(parts))


def _name(finding: Finding, first_file: str) -> str:
    place = f"{finding.file}:{finding.line}" if finding.line else finding.file
    if finding.line and finding.file == first_file:
        place = f"line {finding.line}"
    return f"{finding.subject} ({place})" if finding.subject else place
