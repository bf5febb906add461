"""The Docker engine: starting containers, and leaving none behind."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from docker.errors import APIError
from docker.types import DeviceRequest

from seatrial.cancel import Cancel
from seatrial.engines.docker.build import REPOSITORY, build_image
from seatrial.engines.docker.changes import Listings
from seatrial.engines.docker.client import CONNECTION_FAILURES, connect, reporting
from seatrial.engines.docker.sandbox import DockerSandbox
from seatrial.engines.owner import Owner
from seatrial.engines.protocol import (
    KEEP_ALIVE,
    Image,
    ImageSource,
    SandboxOptions,
    UnsupportedError,
)
from seatrial.settings import Settings

OWNER_LABEL = "org.seatrial.owner"


class DockerEngine:
    name = "docker"
    approximate = False
    enforces_users = True

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._api = connect(pool_size=4 * settings.at_once + 4)
        with reporting("describe itself"):
            self._info: dict[str, Any] = self._api.info()
        if self._info.get("OSType", "linux") != "linux":
            raise UnsupportedError("Docker runs Windows containers. Switch it to Linux containers.")
        self.description = f"version {self._info['ServerVersion']}, {self._info['NCPU']} CPUs"
        self._owner = Owner(settings.cache_dir)
        self._listings = Listings(settings.cache_dir / "listings")
        # Removal takes as long as a short trial, so the next trial does not wait for it.
        self._remover = ThreadPoolExecutor(settings.at_once, "seatrial-remove")

    def build(self, source: ImageSource, cancel: Cancel) -> Image:
        return build_image(self._api, source, self._settings, cancel)

    def start(self, image: Image, options: SandboxOptions) -> DockerSandbox:
        with reporting("create the container"):
            container = self._create(image, options)
        sandbox = DockerSandbox(
            self._api,
            container,
            image,
            listings=self._listings,
            on_overlayfs="overlay" in self._info.get("Driver", ""),
            connected=options.network or options.network_later,
            remove=lambda container: self._remover.submit(self._remove, container),
        )
        try:
            sandbox.set_network(options.network)
            with reporting("start the container"):
                self._api.start(container)
            sandbox.note_contents()
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def clean(self, *, images: bool) -> list[str]:
        removed = []
        with reporting("clean up"):
            for container in self._api.containers(all=True, filters={"label": OWNER_LABEL}):
                if self._owner.is_dead(container["Labels"][OWNER_LABEL]):
                    self._api.remove_container(container["Id"], v=True, force=True)
                    removed.append(f"container {container['Id'][:12]}")
            if images:
                removed += self._remove_images()
        return removed

    def close(self) -> None:
        self._remover.shutdown()
        self._api.close()
        self._owner.close()

    def _create(self, image: Image, options: SandboxOptions) -> str:
        # The daemon refuses a limit above what it has, and such a limit could never bind.
        cpus = min(options.cpus or 0, self._info["NCPU"])
        gpus = [DeviceRequest(count=options.gpus, capabilities=[["gpu"]])] if options.gpus else None
        host_config = self._api.create_host_config(
            network_mode="bridge" if options.network or options.network_later else "none",
            nano_cpus=int(cpus * 1e9) or None,
            mem_limit=(options.memory_mb or 0) * 2**20 or None,
            device_requests=gpus,
        )
        created = self._api.create_container(
            image.id,
            list(KEEP_ALIVE),
            environment=dict(options.env),
            labels={OWNER_LABEL: self._owner.name},
            host_config=host_config,
            use_config_proxy=False,  # These are host variables, and may hold a password.
        )
        return str(created["Id"])

    def _remove(self, container: str) -> None:
        with suppress(*CONNECTION_FAILURES):  # If the daemon is down, `clean` finds it later.
            self._api.remove_container(container, v=True, force=True)

    def _remove_images(self) -> list[str]:
        removed = []
        for image in self._api.images(name=REPOSITORY):
            for tag in image.get("RepoTags") or []:
                if tag.rpartition("/")[2].startswith(f"{REPOSITORY}:"):
                    with suppress(APIError):  # A running trial is using it.
                        self._api.remove_image(tag)
                        removed.append(f"image {tag}")
        shutil.rmtree(self._listings.folder, ignore_errors=True)
        return removed
