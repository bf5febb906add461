"""What an audit opens with: the few things to do first."""

import shlex
from collections.abc import Iterator

from seatrial._util.files import short_path
from seatrial._util.plain_text import first_few
from seatrial.validity import Audit
from seatrial.validity.results import Action, Basis
from seatrial.views import phrases
from seatrial.views.audit.pieces import Layout, note
from seatrial.views.document import Block, Fold, Heading, Line, Piece, Table, TextSpan, prose
from seatrial.views.terminal import flat

HEADING = "What to do first"

_FIRST, _NAMED, _GIST = 5, 3, 150
_BADGES: dict[Basis, TextSpan] = {
    "proved": TextSpan("✗ proved", "bad"),
    "checklist": TextSpan("! checklist", "doubt"),
    "suspected": TextSpan("? suspected", "doubt"),
}
_HEADER = ("", "Action", "Tasks")


def action_blocks(layout: Layout) -> Iterator[Block]:
    audit = layout.audit
    if not audit.actions:
        return
    rows = [_row(layout, action) for action in layout.first(audit.actions)]
    yield from (Heading(HEADING), Table(_HEADER, rows[:_FIRST]))
    yield from map(note, _reach(audit))
    if more := len(audit.actions[_FIRST:]):
        blocks = [Table(_HEADER, rows[_FIRST:]), *layout.rest(audit.actions)]
        yield Fold([phrases.count(more, "more action")], blocks)


def action_lines(audit: Audit) -> Iterator[str]:
    yield from [f"{HEADING}:"] if audit.actions else []
    for number, action in enumerate(audit.actions[:_FIRST], 1):
        names = first_few(action.tasks, _NAMED)
        how = f"{_BADGES[action.basis].text}, {_tally(audit, action)}"
        yield f"  {number}. {action.title}. {how}: {names}."
        yield from [f"     {_command(audit, action)}"] if action.command else []
    yield from (f"  {text}" for text in _reach(audit))
    if more := len(audit.actions[_FIRST:]):
        yield f"  The document has {phrases.count(more, 'more action')}."


def _row(layout: Layout, action: Action) -> list[Line]:
    audit, example = layout.audit, action.example
    place = f", {phrases.place_text(example)}" if example.file else ""
    gist = flat(f"In {action.tasks[0]}{place}: {example.message}", _GIST).replace("`", "")
    what: list[Piece] = [
        *(TextSpan(p, "strong") if isinstance(p, str) else p for p in prose(action.title)),
        " ",
    ]
    what += [TextSpan(_command(audit, action), "code")] if action.command else []
    tally = TextSpan(_tally(audit, action), "strong")
    names = layout.names(action.tasks, _NAMED)
    return [[_BADGES[action.basis]], [*what, TextSpan(gist, "aside")], [tally, ": ", *names]]


def _tally(audit: Audit, action: Action) -> str:
    also = f" ({len(action.suspected)} more suspected)" if action.suspected else ""
    return f"{len(action.tasks)} of {len(audit.tasks)}{also}"


def _command(audit: Audit, action: Action) -> str:
    path = (
        shlex.quote(short_path(audit[action.tasks[0]].path)) if len(action.tasks) == 1 else "TASK"
    )
    return f"seatrial {action.command} {path}"


def _reach(audit: Audit) -> Iterator[str]:
    """Said only where the first few leave some proved fault."""
    later = {name for one in audit.actions[_FIRST:] if one.basis == "proved" for name in one.tasks}
    faulty = {name for one in audit.actions if one.basis == "proved" for name in one.tasks}
    if later and (done := len(faulty - later)):
        yield f"These {_FIRST} cover all that is proved in {done} of {len(faulty)} faulty tasks."
