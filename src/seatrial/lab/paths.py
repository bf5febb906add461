"""Keep the paths that a browser sends inside the server's root."""

from pathlib import Path

from seatrial.errors import SeatrialError


def inside(root: Path, path: str | Path) -> Path:
    """Join `path` to `root`, refusing one that leads out of it, through links too."""
    joined = root / path
    try:
        contained = joined.resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError, ValueError) as error:  # A loop of links, or a null byte.
        raise SeatrialError(
            f"{str(path)!r} is not a usable path: {error}. Choose another one."
        ) from error
    if not contained or ".." in Path(path).parts:
        raise SeatrialError(
            f"{path} leads out of the folder that JupyterLab serves. "
            "Choose a path inside it, or start JupyterLab there."
        )
    return joined
