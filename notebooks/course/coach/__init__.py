"""What the lessons need beside Seatrial: a folder to work in, and exercises that check themselves.

It belongs to the course, uses only Seatrial's public interface, and is yours to change.
"""

from coach.lesson import start
from coach.traveller import TRAVELLER, unfold_steps
from coach.views import show, sliders
from coach.writer import WRITER, measure_judge, notes

__all__ = [
    "TRAVELLER",
    "WRITER",
    "measure_judge",
    "notes",
    "show",
    "sliders",
    "start",
    "unfold_steps",
]
