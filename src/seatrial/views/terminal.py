"""Lines for a terminal. They are built from `Text`, so nothing in them is read as markup."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from rich.text import Text

from seatrial._util.plain_text import plain
from seatrial.views import phrases

_STYLES = {"good": "green", "bad": "red", "doubt": "yellow", "quiet": "dim"}


def line(text: str, margin: int = 0, style: str = "") -> Text:
    return Text(indent(plain(text), " " * margin), style)


def status_text(status: str, word: str | None = None, width: int = 0, margin: int = 0) -> Text:
    mark = phrases.MARKS[status]
    return line(f"{mark} {word or status}".ljust(width), margin, _STYLES[phrases.TONES[mark]])


def diff_lines(diff: str) -> Iterator[Text]:
    for row in diff.splitlines():
        yield line(row, style={"+": "green", "-": "red", "@": "cyan"}.get(row[:1], ""))


def warning_lines(warnings: Sequence[str]) -> Iterator[Text]:
    return (line(f"warning: {warning}", style="yellow") for warning in warnings)


def flat(text: str, limit: int = 300) -> str:
    """One line, cut within a word, since one long path may be all that it has to say."""
    words = " ".join(text.split())
    return words if len(words) <= limit else f"{words[:limit]}…"
