"""The containers of a started project, as a trial sees them."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from seatrial.engines.docker.client import reporting
from seatrial.engines.docker.compose.model import MAIN
from seatrial.engines.docker.compose.project import Project
from seatrial.engines.docker.sandbox import OUTSIDE, Daemon, DockerSandbox
from seatrial.engines.protocol import (
    Command,
    Image,
    ServiceError,
    TimedOutError,
    UnsupportedError,
    Wiring,
)

# Harbor waits 10 s, but its `sleep` ignores the signal, so nothing comes of that.
_STOP_SECONDS = 1

_LOOK_UP_SECONDS = 20
_NO_SUCH_HOST = 2
_NO_NAMES = (
    "On this Podman, main cannot find the service {name} by name. Install aardvark-dns, with "
    'network_backend = "netavark", or use Docker. With the backend cni, the dnsname plugin '
    "serves only trials that always have a network."
)


class Sidecar(DockerSandbox):
    """Its image may be anybody's, and have no bash."""

    shell = "sh"

    def failure(self) -> str | None:
        state = self._state()
        if state["Running"] or not state["ExitCode"]:
            return None
        with reporting("read a service's output"):
            log = self._api.logs(self._container, tail=1).decode(errors="replace").strip()
        return f"ended with code {state['ExitCode']} during the trial. {log:.300}".strip()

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
        self._neighbours = [
            name
            for name in self._sidecars
            if containers[name][0]["State"] == "running"
            and _networks(containers[name][0]) & _networks(main)
        ]

    def require_names(self) -> None:
        """Podman may have no DNS, and then a right solution would just earn nothing."""
        for name in self._neighbours[:1] if self._daemon.is_podman else ():
            try:
                look_up = Command(f"getent hosts {shlex.quote(name)}", timeout=_LOOK_UP_SECONDS)
                is_unknown = self.run(look_up).code == _NO_SUCH_HOST
            except TimedOutError:
                is_unknown = True
            if is_unknown and self._sidecars[name]._state()["Running"]:
                raise UnsupportedError(_NO_NAMES.format(name=name))

    def sidecar(self, name: str) -> Sidecar | None:
        return self._sidecars.get(name)

    def failures(self) -> list[str]:
        found = ((name, sidecar.failure()) for name, sidecar in self._sidecars.items())
        return [f"The service {name} {failure}" for name, failure in found if failure]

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


def _networks(container: Mapping[str, Any]) -> set[str]:
    """Those of the project's own, on which names are served."""
    return set(container["NetworkSettings"]["Networks"] or ()) - {OUTSIDE, "podman", "none", "host"}
