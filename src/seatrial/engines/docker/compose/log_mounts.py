"""Older tasks mount Harbor's log folders themselves, by variables that name paths on its host."""

from seatrial.engines.docker.compose.model import MAIN, NO_HOST, Model
from seatrial.engines.protocol import UnsupportedError
from seatrial.task.compose import LOG_FOLDERS


def replace_log_mounts(model: Model) -> None:
    """``main`` needs no mount to keep its logs. A folder that is shared becomes a volume."""
    main = model["services"][MAIN]
    for folder in LOG_FOLDERS.values():
        source, volume = NO_HOST + folder, folder.strip("/").replace("/", "-")
        own = [mount for mount in main.get("volumes", []) if mount.get("source") == source]
        main["volumes"] = [
            m for m in main.get("volumes", []) if not (m in own and m["target"] == folder)
        ]
        if shared := [mount for mount in _mounts(model) if mount.get("source") == source]:
            model.setdefault("volumes", {})[volume] = {}
            main["volumes"].append({"type": "volume", "source": volume, "target": folder})
            for mount in shared:
                mount.update(type="volume", source=volume)
                mount.pop("bind", None)
    for mount in _mounts(model):
        if mount.get("source", "").startswith(NO_HOST):
            raise UnsupportedError(
                f"Seatrial cannot mount {mount['source'].removeprefix(NO_HOST)}, a part of a log "
                "folder. Mount the whole folder, or use a volume."
            )


def _mounts(model: Model) -> list[Model]:
    return [m for service in model["services"].values() for m in service.get("volumes", [])]
