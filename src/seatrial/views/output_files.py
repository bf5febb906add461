"""Writing a report or a table to the place that a user named."""

from pathlib import Path

from seatrial.errors import SeatrialError
from seatrial.files import write_atomic


def is_stream(file: Path) -> bool:
    """Replacing one of these, as a file is replaced, would break it for every program."""
    is_open_already = file.parent == Path("/dev/fd") or str(file) in ("/dev/stdout", "/dev/stderr")
    return is_open_already or file.is_char_device() or file.is_fifo()


def write_output(file: Path, text: str, *, make_folder: bool = False) -> None:
    try:
        if is_stream(file):
            with file.open("ab") as stream:
                stream.write(text.encode(errors="replace"))
            return
        if make_folder:
            file.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(file.resolve(), text)
    except OSError as error:
        cause = error.strerror or error
        raise SeatrialError(f"{file} cannot be written: {cause}. Name another file.") from error
