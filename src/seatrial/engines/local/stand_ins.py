"""The host's files, dressed as a base image."""

import platform
import sys
from dataclasses import replace

from seatrial._util.cancel import Cancel
from seatrial.engines.build.bases import family_of
from seatrial.engines.build.recipe import layer_key
from seatrial.engines.local import host
from seatrial.engines.local.store import Store
from seatrial.engines.served.sandbox import LocalImage

# Part of every key: raise it when `host` or a build step writes something else.
_LAYER_FORMAT = 4


def bare_image(store: Store) -> LocalImage:
    key = layer_key(_LAYER_FORMAT, "layout")
    layer = store.layer(key, host.write_layout, Cancel())
    return LocalImage(key, layers=(layer,), env=host.base_environment())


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
