"""The containers of a started project, as a trial sees them."""

from collections.abc import Mapping, Sequence
from typing import Any

from seatrial.engines.docker.client import reporting
from seatrial.engines.docker.compose.model import MAIN
from seatrial.engines.docker.compose.project import Project
from seatrial.engines.docker.sandbox import Daemon, DockerSandbox
from seatrial.engines.protocol import Image, ServiceError, Wiring

# Harbor waits 10 s, but its `sleep` ignores the signal, so nothing comes of that.
_STOP_SECONDS = 1


class Sidecar(DockerSandbox):
    """Its image may be anybody's, and have no bash."""

    shell = "sh"

    def _exited(self, code: int, log: str) -> ServiceError:
        return ServiceError(f"its service had ended with code {code}. {log}".strip())


class MainSandbox(DockerSandbox):
    def __init__(
        self,
        daemon: Daemon,
        containers: Mapping[str, Sequence[Mapping[str, Any]]],
        project: Project,
        *,
        label: str,
        switched: Sequence[str],
        connected: bool,
    ) -> None:
        main = containers[MAIN][0]
        volumes = [mount["Destination"] for mount in main.get("Mounts") or [] if mount["RW"]]
        super().__init__(daemon, main["Id"], project, connected=connected, volumes=volumes)
        self._label, self._project = label, project
        self._switched = [item["Id"] for name in switched for item in containers.get(name, ())]
        self._sidecars = {
            name: Sidecar(daemon, items[0]["Id"], Image(items[0]["ImageID"]), connected=connected)
            for name, items in containers.items()
            if name != MAIN
        }

    def sidecar(self, name: str) -> Sidecar | None:
        return self._sidecars.get(name)

    def wiring(self) -> Wiring:
        return self._project.wiring

    def stop_main(self) -> None:
        is_idle = not self._image.entrypoint and not self.processes()
        with reporting("stop the main service"):
            self._api.stop(self._container, timeout=0 if is_idle else _STOP_SECONDS)

    def kill(self) -> None:
        super().kill()
        for sidecar in self._sidecars.values():
            sidecar.kill()

    def close(self) -> None:
        self.kill()
        self._daemon.remove_labelled(self._label)
