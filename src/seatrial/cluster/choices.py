"""The settings that follow work into another process."""

from typing import Any

from seatrial.settings import Settings

_OF_ONE_MACHINE = {"cache_dir", "cache_mb", "harbor", "jobs_dir", "scheduler", "templates"}


def portable_choices(settings: Settings) -> dict[str, Any]:
    """Those that the user has set, and that mean the same on any machine."""
    names = {*settings.chosen, "allow_env"} - _OF_ONE_MACHINE
    return {name: getattr(settings, name) for name in names}
