"""The Docker engine: starting containers, and leaving none behind."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from docker.errors import APIError, ImageNotFound
from docker.types import DeviceRequest, LogConfig

from seatrial._util.cancel import Cancel
from seatrial.cache.owner import Owner
from seatrial.cache.usage import IMAGE_RECORDS
from seatrial.engines.docker.build import build_image
from seatrial.engines.docker.changes import Listings
from seatrial.engines.docker.cli import find_plugin
from seatrial.engines.docker.client import CONNECTION_FAILURES, connect, reporting
from seatrial.engines.docker.compose.launch import Launch
from seatrial.engines.docker.compose.model import MAIN
from seatrial.engines.docker.compose.project import Project, build_project
from seatrial.engines.docker.compose.sandbox import MainSandbox
from seatrial.engines.docker.leftovers import OWNER_LABEL, remove_labelled
from seatrial.engines.docker.sandbox import LOG_OPTIONS, OUTSIDE, Daemon, DockerSandbox
from seatrial.engines.docker.store import REPOSITORY, Store
from seatrial.engines.docker.watch import MAX_PROCESSES, Watch
from seatrial.engines.protocol import (
    KEEP_ALIVE,
    Image,
    ImageSource,
    ProjectSource,
    SandboxOptions,
    UnsupportedError,
)
from seatrial.settings import Settings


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
        self._store = Store(self._api, self._info, settings)
        self.activities, is_podman = self._store.activities, self._store.is_podman
        maker = "Podman" if is_podman else "version"
        self.description = f"{maker} {self._info['ServerVersion']}, {self._info['NCPU']} CPUs"
        # A rootless daemon often has no cpu controller, and then refuses any limit.
        self._limits_cpus = is_podman or self._info.get("CpuCfsQuota", True)
        if not self._limits_cpus:
            self.description += ", which it cannot limit"
        self._owner = Owner(settings.cache_dir)
        # Removal takes as long as a short trial, so the next trial does not wait for it.
        self._remover = ThreadPoolExecutor(settings.at_once, "seatrial-remove")
        self._daemon = Daemon(
            self._api,
            Listings(settings.cache_dir / "listings"),
            Watch(self._api),
            on_overlayfs="overlay" in self._info.get("Driver", ""),
            is_podman=is_podman,
            remove=lambda container: self._remover.submit(self._remove, container),
            remove_labelled=lambda label: self._remover.submit(self._remove_labelled, label),
        )
        self._abandoned: list[str] = []
        self._pids_limit = MAX_PROCESSES if self._info.get("PidsLimit") else None

    def build(self, source: ImageSource, cancel: Cancel) -> Image:
        return build_image(self._store, source, cancel)

    def start(self, image: Image, options: SandboxOptions) -> DockerSandbox:
        if options.gpus and self._daemon.is_podman:
            raise UnsupportedError("Seatrial cannot ask Podman for a GPU. Use Docker.")
        with reporting("create the container"):
            container = self._create(image, options)
        connected = options.network or options.network_later
        sandbox = DockerSandbox(self._daemon, container, image, connected=connected)
        try:
            sandbox.set_network(options.network)
            with reporting("start the container"):
                self._api.start(container)
            sandbox.watch(options.storage_mb)
            sandbox.note_contents()
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def build_project(self, source: ProjectSource, cancel: Cancel) -> Image:
        source = replace(source, options=replace(source.options, cpus=self._cpus(source.options)))
        allowed = self._settings.allow_compose
        return build_project(
            self._compose, source, allowed, lambda part: self.build(part, cancel), cancel
        )

    def start_project(self, project: Image, options: SandboxOptions, cancel: Cancel) -> MainSandbox:
        assert isinstance(project, Project)
        launch = Launch(self._api, self._compose, project, options, self._owner.name)
        launch.limit_processes(self._pids_limit)
        if not self._limits_cpus:
            launch.lift_cpu_limits()
        try:
            containers = launch.up(cancel)
            sandbox = MainSandbox(
                self._daemon,
                containers,
                project,
                label=launch.label,
                switched=launch.switched,
                connected=options.network,
            )
            sandbox.note_contents()
            sandbox.require_names()
        except BaseException:
            self._daemon.remove_labelled(launch.label)
            self._abandoned.append(launch.label)
            raise
        others = [item["Id"] for name in containers if name != MAIN for item in containers[name]]
        sandbox.watch(options.storage_mb, others)
        return sandbox

    def clean(self, *, images: bool) -> list[str]:
        with reporting("clean up"):
            removed = remove_labelled(self._api, OWNER_LABEL, self._owner.is_dead)
            return removed + self._remove_images() if images else removed

    def discard_image(self, tag: str) -> bool:
        """For the cache's size limit. The daemon refuses while a container uses the image."""
        try:
            with suppress(ImageNotFound):
                self._api.remove_image(tag)
        except CONNECTION_FAILURES:
            return False
        return True

    def close(self) -> None:
        self._daemon.watch.close()
        self._remover.shutdown()
        for label in self._abandoned:  # The daemon may have finished what a killed Compose began.
            self._remove_labelled(label)
        self._api.close()
        self._owner.close()

    @cached_property
    def _compose(self) -> list[str]:
        if program := find_plugin("compose"):
            return program
        raise UnsupportedError(
            "A Compose task needs `docker compose`, which is not installed. "
            "Install Docker's Compose plugin."
        )

    def _cpus(self, options: SandboxOptions) -> float | None:
        # The daemon refuses a limit above what it has, and such a limit could never bind.
        return options.cpus and min(options.cpus, float(self._info["NCPU"]))

    def _create(self, image: Image, options: SandboxOptions) -> str:
        cpus = self._cpus(options) if self._limits_cpus else None
        gpu = DeviceRequest(driver="nvidia", count=options.gpus or 0, capabilities=[["gpu"]])
        host_config = self._api.create_host_config(
            network_mode=OUTSIDE if options.network or options.network_later else "none",
            nano_cpus=int(cpus * 1e9) if cpus else None,
            mem_limit=(options.memory_mb or 0) * 2**20 or None,
            device_requests=[gpu] if options.gpus else None,
            pids_limit=self._pids_limit,
            log_config=LogConfig(type="json-file", config=LOG_OPTIONS),
        )
        created = self._api.create_container(
            image.id,
            list(KEEP_ALIVE),
            environment=dict(options.env),
            labels={OWNER_LABEL: self._owner.name},
            host_config=host_config,
            platform=image.platform,
            stop_signal="SIGKILL",  # Podman stops a container politely even to force its removal.
            use_config_proxy=False,  # These are host variables, and may hold a password.
        )
        return str(created["Id"])

    def _remove(self, container: str) -> None:
        with suppress(*CONNECTION_FAILURES):  # If the daemon is down, `clean` finds it later.
            self._api.remove_container(container, v=True, force=True)

    def _remove_labelled(self, label: str) -> None:
        with suppress(*CONNECTION_FAILURES):
            remove_labelled(self._api, label)

    def _remove_images(self) -> list[str]:
        removed = []
        for image in self._api.images(name=REPOSITORY):
            for tag in image.get("RepoTags") or []:
                if tag.rpartition("/")[2].startswith(f"{REPOSITORY}:"):
                    with suppress(APIError):  # A running trial is using it.
                        self._api.remove_image(tag)
                        removed.append(f"image {tag}")
        for folder in (self._daemon.listings.folder, self._settings.cache_dir / IMAGE_RECORDS):
            shutil.rmtree(folder, ignore_errors=True)
        return removed
