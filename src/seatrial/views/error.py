"""An error, in the place of a result."""

from seatrial._util.errors import SeatrialError
from seatrial.views.jinja import render


def error_view(error: SeatrialError) -> str:
    return render("error", message=str(error))
