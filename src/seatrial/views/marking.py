"""A mark, as its student reads it."""

from seatrial.marking.results import Marking
from seatrial.views.gate import gate_view
from seatrial.views.jinja import render


def marking_view(marking: Marking) -> str:
    return render("marking", marking=marking, gate=gate_view(marking.gate, may_settle=False))
