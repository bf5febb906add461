"""This machine's platform, as images and Dockerfiles name it."""

import platform

from seatrial.engines.protocol import UnsupportedError

_ALIASES = {"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64"}

ARCHITECTURE = _ALIASES.get(platform.machine(), platform.machine())
NATIVE = f"linux/{ARCHITECTURE}"

_PARTS = {"PLATFORM": NATIVE, "OS": "linux", "OSVERSION": "", "ARCH": ARCHITECTURE, "VARIANT": ""}
ARGUMENTS = {side + name: value for side in ("BUILD", "TARGET") for name, value in _PARTS.items()}
"""What BuildKit declares before a Dockerfile's first line."""


def is_native(name: str) -> bool:
    """For a name such as ``linux/arm64/v8``, which may leave out either end."""
    architecture = name.lower().removeprefix("linux/").partition("/")[0]
    return _ALIASES.get(architecture, architecture) in (ARCHITECTURE, "linux")


def foreign(what: str, platforms: str) -> UnsupportedError:
    return UnsupportedError(
        f"{what} is for {platforms}, and this engine runs only {NATIVE}. "
        "Use Docker, which can emulate other platforms."
    )
