"""Give a folder its own copy of the tour notebook."""

from pathlib import Path

from seatrial._util.errors import SeatrialError

NAME = "tour.ipynb"
_PACKAGE = Path(__file__).parent
# A wheel carries the notebooks beside this file. An editable install leaves them in the checkout.
_HOMES = (_PACKAGE, _PACKAGE.parent.parent.parent / "notebooks")


def shipped(name: str) -> Path:
    """Return a file or folder of ``notebooks/``, as it came with this installation."""
    for home in _HOMES:
        if (home / name).exists():
            return home / name
    raise SeatrialError(f"{_PACKAGE / name} is missing from this installation. Reinstall Seatrial.")


def ensure_tour(folder: Path) -> Path:
    """Return the folder's tour, copying one in if it has none. Never overwrites a file."""
    target = folder / NAME
    try:
        for path in (folder / "notebooks" / NAME, target):
            if path.is_file():
                return path
        write_new(target, shipped(NAME).read_bytes())
    except FileExistsError:
        if not target.is_file():  # Otherwise another request has just made the copy.
            raise SeatrialError(
                f"{target} is in the way of the tour: it is a folder or a broken link. "
                "Move it, or choose another folder."
            ) from None
    except OSError as error:
        raise SeatrialError(
            f"Could not copy the tour to {target}: {error.strerror}. "
            "Choose a folder that you can write to."
        ) from error
    return target


def write_new(path: Path, content: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()  # Half a notebook would later be kept as the user's edited copy.
        raise
