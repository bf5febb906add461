"""Which processor an image is for, and which one a build asks for."""

import os
import platform as host
from collections.abc import Mapping
from typing import Any, NamedTuple

from seatrial.engines.protocol import UnsupportedError

_USUAL_NAMES = {
    "x86_64": "amd64",
    "x86-64": "amd64",
    "aarch64": "arm64",
    "i386": "386",
    "i686": "386",
    "armv7l": "arm",
}
_PLAIN_VARIANTS = {("amd64", "v1"), ("arm64", "v8")}


class Platform(NamedTuple):
    system: str
    architecture: str
    variant: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, self))

    def suits(self, details: Mapping[str, Any]) -> bool:
        """Whether an image, as the daemon describes it, is for this platform."""
        its = platform_of(details)
        return its[:2] == self[:2] and (
            its.variant == self.variant or "" in (its.variant, self.variant)
        )


def parse_platform(text: str, default: Platform | None = None) -> Platform:
    """Docker also takes a system alone, or an architecture alone."""
    parts = text.lower().split("/")
    if parts == ["linux"] and default:
        return default
    system, architecture, variant = [*(["linux", *parts] if len(parts) == 1 else parts), ""][:3]
    architecture = _USUAL_NAMES.get(architecture, architecture)
    is_plain = (architecture, variant) in _PLAIN_VARIANTS
    return Platform(system, architecture, "" if is_plain else variant)


def platform_of(details: Mapping[str, Any]) -> Platform:
    parts = (details.get(key) or "" for key in ("Os", "Architecture", "Variant"))
    return parse_platform("/".join(parts))


def asked_platform(given: str | None, native: Platform) -> Platform | None:
    """What the task or the user's environment asks for, if either does."""
    text = given or os.environ.get("DOCKER_DEFAULT_PLATFORM")
    return parse_platform(text, native) if text else None


def automatic_arguments(native: Platform, target: Platform) -> dict[str, str]:
    """The arguments that BuildKit declares before a Dockerfile's first line."""
    names = ("OS", "ARCH", "VARIANT", "PLATFORM", "OSVERSION")
    return {
        side + name: value
        for side, platform in (("BUILD", native), ("TARGET", target))
        for name, value in zip(names, (*platform, str(platform), ""), strict=True)
    }


NATIVE = parse_platform(host.machine())
"""This machine's, which need not be its Docker daemon's."""


def is_native(name: str) -> bool:
    return parse_platform(name, NATIVE)[:2] == NATIVE[:2]


def foreign(what: str, platforms: str) -> UnsupportedError:
    return UnsupportedError(
        f"{what} is for {platforms}, and this engine runs only {NATIVE}. "
        "Use Docker, which can emulate other platforms."
    )
