"""The whole audit, in each of its forms."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from seatrial import __version__
from seatrial._util.errors import SeatrialError
from seatrial.validity import Audit
from seatrial.views import phrases
from seatrial.views.audit import brief, of_each_task, of_the_set
from seatrial.views.audit.actions import action_blocks
from seatrial.views.audit.data import audit_data
from seatrial.views.audit.pieces import Layout
from seatrial.views.document import (
    Block,
    Heading,
    Items,
    Paragraph,
    Style,
    TextSpan,
    as_html,
    as_markdown,
    prose,
)
from seatrial.views.output_files import write_output

# A notebook keeps every byte of a view. A browser slows with some thousands of tables.
_IN_A_NOTEBOOK, _IN_A_FILE = (30, 20), (5_000, 150)


def audit_view(audit: Audit) -> str:
    return as_html(list(_blocks(Layout(audit, *_IN_A_NOTEBOOK))))


def _page(audit: Audit) -> str:
    return as_html(list(_blocks(Layout(audit, *_IN_A_FILE))), f"Audit of {audit.title}")


def _markdown(audit: Audit) -> str:
    return as_markdown(list(_blocks(Layout(audit, *_IN_A_FILE))))


def _json(audit: Audit) -> str:
    return json.dumps(audit_data(audit), indent=2) + "\n"


_FORMS = {".html": _page, ".md": _markdown, ".json": _json}


def form_of(file: Path) -> Callable[[Audit], str]:
    if file.suffix.lower() not in _FORMS:
        raise SeatrialError(
            f"{file} is not a form of audit. End its name with .html, .md or .json."
        )
    if file.is_dir():
        raise SeatrialError(f"{file} is a folder. Name a file.")
    return _FORMS[file.suffix.lower()]


def write_audit(audit: Audit, file: Path) -> None:
    write_output(file, form_of(file)(audit))


def _blocks(layout: Layout) -> Iterator[Block]:
    audit = layout.audit
    yield Heading(f"Validity audit: {audit.title}", 1)
    made = f"Seatrial {__version__}, {audit.made_at:%Y-%m-%d}."
    yield Paragraph(
        [
            _badge(audit.verdict, audit.verdict),
            f" {brief.scope_text(audit)} ",
            TextSpan(made, "quiet"),
        ]
    )
    yield from action_blocks(layout)
    yield Heading("Summary")
    for status, text in brief.points(audit):
        line = prose(text)
        yield Paragraph(line if status == "note" else [_badge(status), " ", *line])
    yield from of_the_set.claims(layout)
    yield from of_the_set.flags(layout)
    yield from of_the_set.checklist(layout)
    yield from of_each_task.measurements(layout)
    yield from of_the_set.patterns(layout)
    yield from of_each_task.suite(layout)
    yield from of_the_set.scores(layout)
    yield Heading("What this audit does not show")
    yield Items([[limit] for limit in audit.limits])
    yield from of_each_task.tasks(layout)


def _badge(status: str, word: str = "") -> TextSpan:
    tones: dict[str, Style] = {"good": "good", "bad": "bad", "doubt": "doubt", "quiet": "neutral"}
    return TextSpan(f"{phrases.MARKS[status]} {word}".strip(), tones[phrases.tone(status)])
