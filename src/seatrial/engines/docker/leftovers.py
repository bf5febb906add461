"""Finding containers, networks and volumes by their labels, and removing them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import docker
from docker.errors import APIError

OWNER_LABEL = "org.seatrial.owner"
PROJECT_LABEL = "org.seatrial.project"


def remove_labelled(
    api: docker.APIClient, label: str, is_unwanted: Callable[[str], bool] = lambda owner: True
) -> list[str]:
    """Remove what has a label (``name`` or ``name=value``) and an unwanted owner. Say what went."""
    wanted = {"label": label}
    kinds: tuple[tuple[str, Callable[[], Any], Callable[[str], object]], ...] = (
        (
            "container",
            lambda: api.containers(all=True, filters=wanted),
            lambda name: api.remove_container(name, v=True, force=True),
        ),
        ("network", lambda: api.networks(filters=wanted), api.remove_network),
        ("volume", lambda: api.volumes(filters=wanted)["Volumes"], api.remove_volume),
    )
    removed = []
    for kind, find, remove in kinds:
        for item in find() or []:
            if is_unwanted(item["Labels"].get(OWNER_LABEL, "")):
                with suppress(APIError):  # Another process is removing it too.
                    remove(item.get("Id") or item["Name"])
                    removed.append(f"{kind} {item.get('Name') or item['Id'][:12]}")
    return removed
