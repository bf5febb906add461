"""The host's side of one local sandbox."""

import os
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

from seatrial._util.tree import Entry, TooLargeError
from seatrial.engines.local import proxy
from seatrial.engines.local.inside.init import HOSTNAME
from seatrial.engines.local.launch import launch
from seatrial.engines.local.store import Store
from seatrial.engines.protocol import (
    IDLE_PROCESSES,
    Change,
    Command,
    SandboxOptions,
)
from seatrial.engines.served.inside import wire
from seatrial.engines.served.sandbox import LocalImage, ServedSandbox

RESOLVER = "/etc/resolv.conf"
NETWORK_FILES = {
    "/etc/hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
    "/etc/hostname": f"{HOSTNAME}\n",
    RESOLVER: "",
}

_FIXED_IN_A_BUILD = {"/etc/hosts", RESOLVER}
_DEFAULT_STORAGE_MB = 10_240


class LocalSandbox(ServedSandbox):
    def __init__(
        self,
        store: Store,
        image: LocalImage,
        options: SandboxOptions,
        *,
        draft: Path | None = None,
        building: bool = False,
        host_network: bool = False,
        cores: Sequence[int] = (),
        on_close: Callable[[], None] = lambda: None,
    ) -> None:
        """Start a sandbox. It writes to ``draft`` if that is given, and else to memory."""
        super().__init__(image, {"HOSTNAME": HOSTNAME, **image.env, **options.env})
        self._on_close = on_close
        proxied = options.network or options.network_later
        files = _network_files(image, host_network=host_network)
        fixed = sorted(files.keys() & _FIXED_IN_A_BUILD) if building else []
        plan = {
            "home": str(store.home),
            "scratch": store.scratch,
            "layers": image.layers,
            "binds": image.binds,
            "on_host": image.on_host,
            "files": files,
            "read_only": [*image.read_only, *fixed],
            "building": building,
            "draft": draft and store.relative(draft),
            "storage_mb": min(options.storage_mb or _DEFAULT_STORAGE_MB, _memory_mb() // 4),
            "memory_mb": options.memory_mb,
            "cores": list(cores),
            "host_network": host_network,
            "proxy": proxied,
            "switches_users": store.ids.has_other_users,
            "ignore_chown": building and not store.ids.has_other_users,
        }
        self._process, self._control = launch(plan, store.ids)
        self._proxy = None
        if proxied:
            listener = socket.socket(fileno=socket.recv_fds(self._control, 1, 1)[1][0])
            listener.set_inheritable(False)
            self._proxy = proxy.Proxy(listener, on=options.network)

    def put(self, entries: Sequence[Entry], owner: str | None = None) -> None:
        self._ask("copy files in", {"op": "put", "owner": owner}, entries)

    def get(self, path: str) -> list[Entry] | None:
        return self._get("get", path)

    def get_exact(self, path: str) -> list[Entry] | None:
        return self._get("get_exact", path)

    def is_folder(self, path: str) -> bool:
        return bool(self._ask(f"look at {path}", {"op": "is_folder", "path": path})[0]["is_folder"])

    def find_clash(self, entries: Sequence[Entry]) -> str | None:
        request = {
            "op": "find_clash",
            "folders": [entry.path for entry in entries if entry.kind == "dir"],
            "others": [entry.path for entry in entries if entry.kind != "dir"],
        }
        path: str | None = self._ask("look at its files", request)[0]["path"]
        return path

    def _get(self, op: str, path: str) -> list[Entry] | None:
        reply, entries = self._ask(f"copy {path} out", {"op": op, "path": path})
        if reply.get("too_large"):
            raise TooLargeError(path, reply["too_large"])
        return entries or None

    def changes(self) -> list[Change]:
        reply, _ = self._ask("list the changed files", {"op": "changes"})
        return [Change(*row) for row in reply["changes"]]

    def processes(self) -> list[str]:
        return [line for line in self._status()["processes"] if line not in IDLE_PROCESSES]

    def ran_out_of_memory(self) -> bool:
        return bool(self._status()["oom"])

    def peak_memory_mb(self) -> int | None:
        return int(self._status()["peak"]) >> 20 or None

    def set_network(self, connected: bool) -> None:
        if self._proxy:
            self._proxy.on = connected

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._hang_up()
        if self._proxy:
            self._proxy.close()
        self._on_close()

    def _variables(self, command: Command) -> dict[str, str]:
        route = proxy.VARIABLES if self._proxy and self._proxy.on else {}
        return {**route, **super()._variables(command)}

    def _status(self) -> wire.Message:
        return self._ask("report its state", {"op": "status"})[0]

    def _ask(
        self, action: str, request: wire.Message, entries: Sequence[Entry] = ()
    ) -> tuple[wire.Message, list[Entry]]:
        with self._send(request, entries) as channel:
            return self._receive(channel, action)


def _network_files(image: LocalImage, *, host_network: bool) -> dict[str, str]:
    files = {} if image.on_host else dict(NETWORK_FILES)
    if host_network and Path(RESOLVER).exists():
        files[RESOLVER] = Path(RESOLVER).read_text(errors="replace")
    return files


def _memory_mb() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
