"""A patch for tests that reject a right answer."""

from collections.abc import Iterator

from rich.text import Text

from seatrial.gate.repairs.loosen import Loosening
from seatrial.views.gate import evidence_data
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.terminal import diff_lines, line


def loosening_view(loosening: Loosening) -> str:
    return render("loosen", loosening_summary, loosening=loosening)


def loosening_data(loosening: Loosening) -> Data:
    return {
        "path": str(loosening.path),
        **picked(loosening, "diff", "loosened", "stated", "oracle_passes", "written"),
        "left_open": [evidence_data(item) for item in loosening.left_open],
    }


def loosening_lines(loosening: Loosening) -> Iterator[Text]:
    yield from diff_lines(loosening.diff)
    yield from (line(f"Loosened: {name}") for name in loosening.loosened)
    yield from (line(f"Stated: {name}") for name in loosening.stated)
    for finding in loosening.left_open:
        yield line(f"Not closed: [{finding.id}] {finding.message}", style="yellow")
    yield line(loosening_summary(loosening), style="bold")


def loosening_summary(loosening: Loosening) -> str:
    if not loosening.edits:
        return f"There is no patch. {loosening.before.summary}"
    if not loosening.oracle_passes:
        return "The solution does not pass with this patch, so it cannot be written."
    how = "Nothing was written. To apply it, use --write, or write=True in Python."
    done = "The patch was written." if loosening.written else how
    return f"With it: {loosening.after.summary} {done}"
