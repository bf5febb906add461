"""Fail unless the Seatrial that this Python has installed carries everything it should."""

import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
BUILT = (
    "package.json",
    "schemas/seatrial/settings.json",
    "hosting/widget.js",
    "reader/report.js",
    "reader/widget.js",
)
OWNER_MAY_RUN = 0o100


def tracked_files(folder: Path) -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=folder, text=True)
    return listing.split("\0")[:-1]


def problems(package: Path, prefix: Path) -> Iterator[str]:
    source = CHECKOUT / "src" / "seatrial"
    for name in tracked_files(source):
        if not (package / name).is_file():
            yield f"{name} is missing"
        elif ((source / name).stat().st_mode ^ (package / name).stat().st_mode) & OWNER_MAY_RUN:
            yield f"{name} has the wrong run bit"
    for path in (
        package / "py.typed",
        package / "lab" / "tour.ipynb",
        package / "lab" / "course" / "1-anatomy.ipynb",
        package / "lab" / "course" / "coach" / "views.html",
        prefix / "etc/jupyter/jupyter_server_config.d/seatrial.json",
        *(prefix / "share/jupyter/labextensions/seatrial" / name for name in BUILT),
    ):
        if not path.is_file():
            yield f"{path} is missing"


if __name__ == "__main__":
    installed = Path(str(distribution("seatrial").locate_file("seatrial")))
    sys.exit("\n".join(problems(installed, Path(sys.prefix))) or None)
