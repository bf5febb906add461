"""Starting one trial's own copy of a project."""

import copy
import json
import os
import re
import secrets
import tempfile
from collections.abc import Sequence
from typing import Any

import docker
from docker.utils.config import load_general_config

from seatrial._util.cancel import Cancel
from seatrial._util.tree import placed
from seatrial.engines import archive
from seatrial.engines.docker import cli
from seatrial.engines.docker.client import advised, reporting
from seatrial.engines.docker.compose.model import MAIN, Model, escaped, last_words
from seatrial.engines.docker.compose.project import COPIED, Project, mounts_of
from seatrial.engines.docker.leftovers import OWNER_LABEL, PROJECT_LABEL
from seatrial.engines.docker.sandbox import LOG_OPTIONS, OUTSIDE
from seatrial.engines.protocol import SandboxOptions, ServiceError, UnsupportedError

# `internal` alone leaves the host an address on the bridge, where its servers can be reached.
_SEALED = {
    "internal": True,
    "enable_ipv6": False,
    "driver_opts": {"com.docker.network.bridge.inhibit_ipv4": "true"},
}
_FOR_THE_CLIENT = re.compile(r"DOCKER_\w+|HOME|PATH|SSH_AUTH_SOCK|SYSTEMROOT|USERPROFILE")
_PROXIES = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "no", "all")]
_SERVICE_LABEL = "com.docker.compose.service"


class Launch:
    def __init__(
        self,
        api: docker.APIClient,
        program: Sequence[str],
        project: Project,
        options: SandboxOptions,
        owner: str,
    ) -> None:
        self._api, self._program, self._project, self._options = api, program, project, options
        self._name = f"seatrial-{secrets.token_hex(6)}"
        self._labels = {OWNER_LABEL: owner, PROJECT_LABEL: self._name}
        self._model = copy.deepcopy(project.model)
        self.label = f"{PROJECT_LABEL}={self._name}"
        self.switched: list[str] = []
        """The services that the trial's phases connect to the outside, and cut off."""

    def limit_processes(self, limit: int | None) -> None:
        for service in self._model["services"].values() if limit else ():
            # Compose refuses two limits that differ, and takes an absent one in a table for 0.
            limits = service.get("deploy", {}).get("resources", {}).get("limits")
            chosen = service.get("pids_limit") or (limits or {}).get("pids") or limit
            service["pids_limit"] = chosen
            if limits:
                limits["pids"] = chosen

    def lift_cpu_limits(self) -> None:
        for service in self._model["services"].values():
            for key in ("cpus", "cpu_period", "cpu_quota"):
                service.pop(key, None)
            service.get("deploy", {}).get("resources", {}).get("limits", {}).pop("cpus", None)

    def up(self, cancel: Cancel) -> dict[str, list[dict[str, Any]]]:
        """Start every service and wait for it. Return the containers of each."""
        if not self._options.network_always:
            self.switched = _seal(self._model)
        self._configure()
        if self._project.copies:
            self._copy_files()
        if self._options.network and self.switched:
            self._compose(cancel, "--no-start")
            with reporting("connect the services"):
                for name, containers in self._containers().items():
                    for container in containers if name in self.switched else ():
                        self._api.connect_container_to_network(container["Id"], OUTSIDE)
        self._compose(cancel, "--detach", "--wait", "--no-recreate")
        return self._containers()

    def _configure(self) -> None:
        model, main = self._model, self._model["services"][MAIN]
        own = {name: escaped(value) for name, value in self._options.env.items()}
        main["environment"] = {**main.get("environment", {}), **own}
        if self._options.gpus and not _has_gpus(main):
            resources = main.setdefault("deploy", {}).setdefault("resources", {})
            resources.setdefault("reservations", {}).setdefault("devices", []).append(
                {"driver": "nvidia", "count": self._options.gpus, "capabilities": ["gpu"]}
            )
        # Compose would add the proxies in the user's Docker settings, which may hold a password.
        has_proxies = load_general_config().get("proxies")
        unset = dict.fromkeys([*_PROXIES, *map(str.upper, _PROXIES)] if has_proxies else [])
        for service in model["services"].values():
            given = {k: v for k, v in service.get("environment", {}).items() if v is not None}
            service["environment"] = unset | given
            service["logging"] = {"driver": "json-file", "options": LOG_OPTIONS}
        for kind in ("services", "networks", "volumes"):
            for item in model.get(kind, {}).values():
                if not item.get("external"):
                    item["labels"] = {**item.get("labels", {}), **self._labels}

    def _copy_files(self) -> None:
        """Put the task's mounted files in a volume, and mount them from where that lies."""
        api, main = self._api, self._model["services"][MAIN]
        with reporting("copy the files that the services mount"):
            volume = api.create_volume(f"{self._name}-files", labels=self._labels)
            config = api.create_host_config(binds=[f"{volume['Name']}:/.copy"], network_mode="none")
            holder = api.create_container(
                main["image"],
                ["true"],
                labels=self._labels,
                host_config=config,
                platform=main.get("platform"),
            )
            api.put_archive(holder["Id"], "/.copy", archive.pack(placed(self._project.copies, "/")))
        for table, key in mounts_of(self._model):
            if table[key].startswith(COPIED):
                table[key] = f"{escaped(volume['Mountpoint'])}/{table[key].removeprefix(COPIED)}"

    def _compose(self, cancel: Cancel, *flags: str) -> None:
        env = {name: v for name, v in os.environ.items() if _FOR_THE_CLIENT.fullmatch(name)}
        env.pop("DOCKER_DEFAULT_PLATFORM", None)  # Each service has that of its image by now.
        with (
            tempfile.TemporaryDirectory(prefix="seatrial-") as empty,
            tempfile.TemporaryFile() as f,
        ):
            f.write(json.dumps(self._model, ensure_ascii=False).encode(errors="replace"))
            f.seek(0)
            argv = [*self._program, f"--project-name={self._name}", "--file=-", "--ansi=never"]
            argv += [f"--project-directory={empty}", "up", "--no-build", *flags]
            env |= self._project.secrets
            ran = cli.run(argv, cancel, self._project.timeout, env=env, stdin=f)
        if ran.code:
            cause = re.sub(rf"{self._name}[-_](\S+?)(-1)?\b(?![-\w])", r"\1", last_words(ran.log))
            raise ServiceError(
                f"Its services did not start: {advised(cause)}.{self._last_output()}"
            )

    def _containers(self) -> dict[str, list[dict[str, Any]]]:
        found: dict[str, list[dict[str, Any]]] = {}
        with reporting("list the services"):
            listed = self._api.containers(all=True, filters={"label": self.label})
        for container in sorted(listed, key=lambda container: container["Names"]):
            if service := container["Labels"].get(_SERVICE_LABEL):
                found.setdefault(service, []).append(container)
        return found

    def _last_output(self) -> str:
        """What the services that ended or are unhealthy last printed."""
        text = ""
        for name, (container, *_) in self._containers().items():
            with reporting("read a service's output"):
                state = self._api.inspect_container(container["Id"])["State"]
                health = state.get("Health") or {}
                if state["Status"] != "exited" and health.get("Status") != "unhealthy":
                    continue
                log = self._api.logs(container["Id"], tail=5).decode(errors="replace")
            checked = (health.get("Log") or [{}])[-1].get("Output", "")
            for who, printed in ((name, log), (f"The healthcheck of {name}", checked)):
                if lines := printed.strip().splitlines()[-5:]:
                    text += f"\n{who} last printed:" + "".join(f"\n    {x:.300}" for x in lines)
        return f"{text}\nCorrect that service, and rerun."


def _has_gpus(service: Model) -> bool:
    reserved = service.get("deploy", {}).get("resources", {}).get("reservations", {})
    return bool(service.get("gpus") or reserved.get("devices"))


def _seal(model: Model) -> list[str]:
    """Cut every network off from the outside. Return the services that had a way out."""
    networks, had_a_way_out = model.setdefault("networks", {}), []
    for name, service in model["services"].items():
        mode = service.get("network_mode", "")
        if mode in ("bridge", "default"):
            del service["network_mode"]
            service["networks"], networks[f"only-{name}"] = {f"only-{name}": None}, {}
        elif mode and not re.fullmatch(r"none|service:.*", mode):
            raise _cannot_cut_off(f"{name} has network_mode: {mode}")
        if any(not networks[joined].get("internal") for joined in service.get("networks", {})):
            had_a_way_out.append(name)
    for name, network in networks.items():
        if network.get("external") or network.get("driver", "bridge") != "bridge":
            raise _cannot_cut_off(f"the network {name} is not a bridge of its own")
        network.update(_SEALED)
    return had_a_way_out


def _cannot_cut_off(cause: str) -> UnsupportedError:
    return UnsupportedError(
        f"A phase of this trial must have no network, but in its Compose file {cause}. "
        "Remove that, or let every phase have the network."
    )
