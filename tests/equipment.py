"""What a test may need that a newcomer lacks, by the marker that says so."""

import os
import shutil
from contextlib import closing
from functools import cache
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.engines.choice import choose_engine
from seatrial.settings import Settings

from .lab.harness import find_chromium

MARKERS = ("actionlint", "browser", "docker", "harbor", "model", "registry")


def find_program(name: str) -> str | None:
    return shutil.which(os.environ.get(f"SEATRIAL_{name.upper()}", name))


@cache
def engine_problem(name: str, cache_dir: Path) -> str | None:
    """Why an engine does not work here."""
    try:
        with closing(choose_engine(Settings(engine=name, cache_dir=cache_dir)).engine):
            return None
    except SeatrialError as error:
        return str(error)


def lack(marker: str, cache_dir: Path) -> str | None:
    """What a test with this marker needs, if this machine does not have it."""
    match marker:
        case "docker" | "local" if problem := engine_problem(marker, cache_dir):
            return f"the {marker} engine. {problem}"
        case "browser" if not find_chromium():
            return "Chromium, on PATH or in SEATRIAL_CHROMIUM"
        case "harbor" if not find_program(marker):
            return "Harbor's command, on PATH or in SEATRIAL_HARBOR"
        case "actionlint" if not find_program(marker):
            return "actionlint, on PATH or in SEATRIAL_ACTIONLINT"
        case "registry" if not (shutil.which("docker-registry") and shutil.which("busybox")):
            return "docker-registry and busybox on PATH"
        case "model" if not (shutil.which("llama-server") and os.getenv("SEATRIAL_TEST_MODEL")):
            return "llama-server on PATH, and a GGUF file in SEATRIAL_TEST_MODEL"
    return None
