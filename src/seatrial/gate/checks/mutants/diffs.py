"""Showing in a few lines how a mutant differs from the solution's work."""

import difflib
import re

from seatrial.gate.deliverables.formats import as_text

_DIFF_LINES = 24
_DIFF_WIDTH = 160
_FIELD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|[^,])+,?""")


def short_diff(path: str, old: bytes | None, new: bytes | None) -> str:
    before, after = as_text(old or b""), as_text(new or b"")
    if before is None or after is None:
        return ""
    lines = difflib.unified_diff(_rows(before), _rows(after), path, path, n=1, lineterm="")
    shown = [line[:_DIFF_WIDTH] for line in list(lines)[2:]]
    more = [f"... {len(shown) - _DIFF_LINES} more lines"] if len(shown) > _DIFF_LINES else []
    return "\n".join(shown[:_DIFF_LINES] + more)


def _rows(text: str) -> list[str]:
    """Lines, with a very long one broken after each comma, so that its change can be seen."""
    return [
        row
        for line in text.removesuffix("\n").split("\n")
        for row in (_FIELD.findall(line) if len(line) > _DIFF_WIDTH else [line])
    ]
