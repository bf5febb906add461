"""The inplace engine."""

import os
import shutil
from contextlib import closing
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial.cache.owner import Owner
from seatrial.engines.inplace import own_folders
from seatrial.engines.inplace.build import CAVEAT, InplaceBuilder
from seatrial.engines.inplace.layers import Layers
from seatrial.engines.inplace.sandbox import InplaceSandbox
from seatrial.engines.protocol import (
    EngineError,
    Image,
    ImageSource,
    SandboxOptions,
    UnsupportedError,
)
from seatrial.engines.reach import Reach
from seatrial.engines.served.sandbox import LocalImage
from seatrial.settings import Settings


class InplaceEngine:
    name = "inplace"
    approximate = True
    enforces_users = False
    description = "no isolation, one trial at a time; enforces no users, network or resource limits"
    reach = Reach(
        own_folders.FOLDERS,
        enforces_limits=False,
        one_at_a_time=True,
        is_shared=own_folders.is_open,
        caveat=CAVEAT,
    )

    def __init__(self, settings: Settings) -> None:
        own_folders.require_opted_in()
        if "none" in (settings.network, settings.build_network):
            raise EngineError(
                "The inplace engine cannot cut off the network, as the settings ask. "
                "Leave that setting out, or use Docker."
            )
        for folder in filter(None, (settings.cache_dir, settings.jobs_dir, Path.cwd())):
            if own_folders.is_ours(os.path.realpath(folder)):
                raise EngineError(f"Each trial would empty {folder}. Work in another folder.")
        self._owner = Owner(settings.cache_dir)
        self._store = Layers(settings.cache_dir)

    def build(self, source: ImageSource, cancel: Cancel) -> LocalImage:
        return InplaceBuilder(self._store, source, cancel).build()

    def start(self, image: Image, options: SandboxOptions) -> InplaceSandbox:
        assert isinstance(image, LocalImage)
        if options.gpus:
            raise UnsupportedError("The inplace engine gives a task no GPU. Use Docker.")
        return InplaceSandbox(self._store, image, options.env)

    def clean(self, *, images: bool) -> list[str]:
        if self._owner.live_others():
            return []
        removed = []
        if os.path.lexists(own_folders.IN_USE):
            with closing(InplaceSandbox(self._store, LocalImage(""), {})) as sandbox:
                sandbox.open()
            removed.append(f"what a trial left in {', '.join(own_folders.FOLDERS)}")
        if images and self._store.folder.exists():
            shutil.rmtree(self._store.folder)
            removed.append("the inplace layers")
        return removed

    def close(self) -> None:
        self._owner.close()
