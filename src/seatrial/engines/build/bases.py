"""The base images for which the host can stand in."""

import platform
import re
import sys
from dataclasses import replace

from seatrial._util.cancel import Cancel
from seatrial.engines.local import host
from seatrial.engines.local.store import Store, layer_key
from seatrial.engines.protocol import UnsupportedError
from seatrial.engines.served.sandbox import LocalImage

# Part of every key: raise it when `host` or a build step writes something else.
_LAYER_FORMAT = 4

_OFFICIAL = re.compile(r"(?:(?:index\.)?docker\.io/)?(?:library/)?([a-z]+)(?::([^@]+))?(?:@.+)?")


def bare_image(store: Store) -> LocalImage:
    key = layer_key(_LAYER_FORMAT, "layout")
    layer = store.layer(key, host.write_layout, Cancel())
    return LocalImage(key, layers=(layer,), env=host.base_environment())


def family_of(name: str) -> str:
    """``python`` or ``debian``, or an `UnsupportedError` when the host is no stand-in."""
    official = _OFFICIAL.fullmatch(name)
    family, tag = (official[1], official[2] or "") if official else ("", "")
    if family == "python" and not re.search(r"^2|alpine|windows", tag):
        return "python"
    if family in ("debian", "ubuntu") and host.is_debian_like():
        return "debian"
    raise UnsupportedError(
        f"The local engine cannot stand in for the image {name}. It runs the host's own programs, "
        "which pass only for python:3 and, on a Debian-like host, debian and ubuntu. Use Docker."
    )


def stand_in(store: Store, name: str, cancel: Cancel) -> LocalImage:
    """The host dressed as the image ``name``. A Python image still lacks pip."""
    family, bare = family_of(name), bare_image(store)
    key = layer_key(bare.id, host.host_state(), store.ids)
    image = replace(
        bare, id=key, layers=(*bare.layers, store.layer(key, host.write_system, cancel))
    )
    if family == "debian":
        return replace(image, notes=(f"The host's system stood in for {name}.",))
    key, empty = layer_key(key, sys.base_prefix, sys.version), f"{bare.layers[0]}/root/mnt"
    return replace(
        image,
        id=key,
        layers=(*image.layers, store.layer(key, host.write_python, cancel)),
        env={**image.env, "LANG": "C.UTF-8"},
        binds=(*host.python_binds(), *((empty, folder) for folder in host.package_folders())),
        notes=(f"The host's system and Python {platform.python_version()} stood in for {name}.",),
    )
