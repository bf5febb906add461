"""Scripts that the front end's build makes."""

from functools import cache
from importlib.metadata import PackageNotFoundError, files

from seatrial._util.errors import SeatrialError


@cache
def read_bundle(name: str) -> str:
    """They are installed with the JupyterLab extension, which is outside this package."""
    try:
        return next(
            file.read_text()
            for file in files("seatrial") or ()
            if file.match(f"labextensions/seatrial/{name}")
        )
    except (StopIteration, PackageNotFoundError, OSError):
        raise SeatrialError(f"This installation has no {name}. Reinstall Seatrial.") from None
