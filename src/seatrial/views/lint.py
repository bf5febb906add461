"""Lint's findings. ``seatrial lint`` imports this, so each form imports what only it needs."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from seatrial import __version__
from seatrial._util.files import short_path
from seatrial._util.plain_text import inert, inert_json, plain
from seatrial.lint import Finding, Lint
from seatrial.lint.catalogue import all_rules
from seatrial.lint.results import tally
from seatrial.lint.rule import Rule
from seatrial.views.json_data import Data, picked

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def text_report(lints: Sequence[Lint]) -> str:
    entries = [entry for lint in lints for entry in _text_entries(lint)]
    return "\n".join(map(_inert_when_plain, [*entries, _summary(lints)]))


def json_report(lints: Sequence[Lint]) -> str:
    """Scripts depend on these fields: add to them, and never rename one."""
    tasks = [
        {
            "path": str(lint.path),
            "findings": [finding_data(finding) for finding in lint.findings],
            "accepted": [finding_data(finding) for finding in lint.accepted],
            "error": lint.error,
        }
        for lint in lints
    ]
    return inert_json(json.dumps({"tasks": tasks}, indent=2))


def sarif_report(lints: Sequence[Lint]) -> str:
    """Accepted findings are left out: GitHub ignores `suppressions`, and would show them open."""
    found = [(lint, finding) for lint in lints for finding in lint.findings]
    names = {f.rule for _, f in found} & all_rules().keys()  # A model's opinion has no rule.
    rules = [_sarif_rule(all_rules()[name]) for name in sorted(names)]
    errors = [{"level": "error", "message": {"text": lint.error}} for lint in lints if lint.error]
    run = {
        "tool": {"driver": {"name": "Seatrial", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": errors}],
        "results": [_sarif_result(lint, finding) for lint, finding in found],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return inert_json(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2))


def github_report(lints: Sequence[Lint]) -> str:
    """Workflow commands, which GitHub shows beside the lines of a pull request."""
    commands = [f"::error::{_escaped(lint.error)}" for lint in lints if lint.error]
    commands += [_annotation(lint, finding) for lint in lints for finding in lint.findings]
    return "\n".join([*commands, inert(_summary(lints))])


REPORTS: dict[str, Callable[[Sequence[Lint]], str]] = {
    "text": text_report,
    "json": json_report,
    "sarif": sarif_report,
    "github": github_report,
}


def finding_data(finding: Finding) -> Data:
    names = "rule group severity file line column end_column message advice id fixable reason"
    parts = [picked(part, "id", "file", "line", "message") for part in finding.parts]
    return {**picked(finding, *names.split()), "parts": parts}


def _path(lint: Lint, finding: Finding) -> str:
    return os.path.normpath(short_path(lint.path / finding.file))


def _whole_message(finding: Finding) -> str:
    return f"{finding.message} {finding.advice}".strip()


def _one_line(text: str) -> str:
    return plain(text).replace("\n", " ")


def _text_entries(lint: Lint) -> Iterator[str]:
    from typer import style

    if lint.error:
        yield f"{style('error', 'red', bold=True)}  {_one_line(lint.error)}\n"
    for finding in lint.findings:
        place = _path(lint, finding) + (f":{finding.line}" if finding.line else "")
        heading = [
            style(_one_line(place), bold=True),
            style(finding.severity, _COLOURS[finding.severity]),
            _one_line(finding.id) + (" (fixable)" if finding.fixable else ""),
        ]
        sentences = [f"  {_one_line(text)}\n" for text in (finding.message, finding.advice) if text]
        yield "  ".join(heading) + "\n" + "".join(sentences)


def _summary(lints: Sequence[Lint]) -> str:
    tasks = [lint for lint in lints if lint.findings or not lint.error]
    if not tasks:
        return "No task was linted."
    fixable = sum(finding.fixable for lint in tasks for finding in lint.findings)
    summary = f"{len(tasks)} {'task' if len(tasks) == 1 else 'tasks'}: {tally(tasks)}".replace(
        "No ", "no "
    )
    return summary + (f" `--fix` mends {fixable}." if fixable else "")


def _sarif_rule(rule: Rule) -> Data:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.group]},
    }


def _sarif_result(lint: Lint, finding: Finding) -> Data:
    path = _path(lint, finding)
    uri = ("file://" if path.startswith("/") else "") + quote(
        os.fsencode(path.replace(os.sep, "/"))
    )
    region = {"startLine": finding.line or 1}
    if finding.column and finding.end_column:
        region |= {"startColumn": finding.column, "endColumn": finding.end_column}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _whole_message(finding)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }


def _annotation(lint: Lint, finding: Finding) -> str:
    properties = {
        "file": _path(lint, finding),
        "line": finding.line,
        "col": finding.column,
        "endColumn": finding.end_column,
        "title": finding.rule,
    }
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    level = "notice" if finding.severity == "note" else finding.severity
    return f"::{level} {listed}::{_escaped(_whole_message(finding))}"


def _inert_when_plain(entry: str) -> str:
    """Colours are dropped for a pipe, and one may stand before a line's `::`."""
    bare = plain(entry)
    return entry if inert(bare) == bare else inert(bare)


def _escaped(text: str) -> str:
    return plain(text).replace("%", "%25").replace("\n", "%0A")


def lint_view(lint: Lint) -> str:
    """The findings, then the matrix."""
    from seatrial.views.jinja import render
    from seatrial.views.matrix import matrix_view

    return render("lint", lint=lint, matrix=matrix_view(lint.matrices, lint.path))
