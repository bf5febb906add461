"""One Docker container."""

import os
import posixpath
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import docker
from docker.errors import APIError, NotFound

from seatrial._util.tree import Entry
from seatrial.engines import archive
from seatrial.engines.docker.changes import Listings, changes_from_diff, changes_from_scan
from seatrial.engines.docker.client import reporting
from seatrial.engines.docker.exec_helper import ExecHelper, ExecHelperGoneError, enclose, records
from seatrial.engines.docker.stream import ExecStream, deadline_in
from seatrial.engines.docker.watch import Watch, Watched
from seatrial.engines.output import OutputTail
from seatrial.engines.protocol import (
    IDLE_PROCESSES,
    Change,
    Command,
    Completed,
    EngineError,
    Image,
    TimedOutError,
    container_exited,
)

OUTSIDE = "bridge"
"""The network that leads out."""

LOG_OPTIONS = {"max-size": "1m"}
"""The daemon keeps what a main process prints, and by default keeps it all."""

_ROOT = ("root", "0")
_EXPORTABLE = re.compile(r"(?!(E?UID|PPID|SHELLOPTS|BASH\w*)$)[A-Za-z_]\w*", re.ASCII)
_KILLED = 137
_CHORE_SECONDS = 30
_SMALL_ARCHIVE_BYTES = 256 << 10


@dataclass(frozen=True)
class Daemon:
    """What the sandboxes of one engine share. Removal goes on in the background."""

    api: docker.APIClient
    listings: Listings
    watch: Watch
    on_overlayfs: bool
    is_podman: bool
    remove: Callable[[str], object]
    remove_labelled: Callable[[str], object]


class DockerSandbox:
    """Small steps go through the helper; the daemon does the rest, and all when it is gone."""

    shell = "bash"

    def __init__(
        self,
        daemon: Daemon,
        container: str,
        image: Image,
        *,
        connected: bool,
        volumes: Sequence[str] = (),
    ) -> None:
        self._daemon, self._api, self._listings = daemon, daemon.api, daemon.listings
        self._container, self._image, self._volumes = container, image, volumes
        # In containerd's store, one ID stands for an image's every platform.
        self._listed_as = image.id + (image.platform or "").replace("/", "-")
        self._connected, self._switched = connected, [container]
        self._exec_helper: ExecHelper | None = None
        self._exec: ExecStream | None = None
        self._killed = False
        self._why_killed = "The sandbox was stopped."
        self._unwatch: Callable[[], None] = lambda: None

    def watch(self, storage_mb: int | None, others: Sequence[str] = ()) -> None:
        def abort(why: str) -> None:
            self._why_killed = why
            self.kill()

        self._unwatch = self._daemon.watch.add(
            Watched([self._container, *others], storage_mb, abort)
        )

    def note_contents(self) -> None:
        """Record what the image holds, before anything has changed it."""
        self._listings.record(self._listed_as, lambda: self._chore("st_list_all", *self._volumes))

    def health(self) -> str | None:
        if not self._image.has_healthcheck:
            return None
        health: dict[str, str] = self._state().get("Health") or {}
        return health.get("Status")

    def run(self, command: Command) -> Completed:
        self._require_alive()
        deadline, output = deadline_in(command.timeout), OutputTail()
        with self._running_a_command():
            self._exec = stream = ExecStream(
                self._api,
                self._container,
                [self.shell, "-c", command.text],
                user=command.user,
                cwd=command.cwd,
                env=command.env,
            )
            try:
                self._require_alive()
                while chunk := stream.read(deadline):
                    output.add(chunk)
            finally:
                stream.close()
            self._require_alive()
            return Completed(self._exit_code(stream.id, deadline), output.text())

    def call(self, command: Command) -> int:
        as_root = (command.user or self._image.user or "root") in _ROOT
        if not as_root or not all(map(_EXPORTABLE.fullmatch, command.env)):
            return self.run(command).code
        variables = [f"{name}={value}" for name, value in command.env.items()]
        cwd = command.cwd or self._image.workdir
        if self._chore("true") is None:  # A process left running may have killed it meanwhile.
            return self.run(command).code
        try:
            return self._ask("st_call", cwd, command.text, *variables, timeout=command.timeout)[0]
        except ExecHelperGoneError:
            self._require_running()
            return _KILLED

    def put(self, entries: Sequence[Entry]) -> None:
        self._require_alive()
        packed = archive.pack(entries)
        if len(packed) > _SMALL_ARCHIVE_BYTES or not self._put_quickly(entries, packed):
            with reporting("copy files into the container"):
                self._api.put_archive(self._container, "/", packed)

    def get(self, path: str) -> list[Entry] | None:
        entries = self._download(path)
        if self._daemon.is_podman and not (entries and entries[0].kind == "dir"):
            target = self._chore("readlink", "-n", "--", path)  # Podman has followed it.
            return [Entry(".", "link", target, 0o777)] if target else entries
        if entries and entries[0].kind == "link":
            try:
                return self._download(f"{path}/.") or entries
            except EngineError:
                return entries  # It leads to a file, not to a folder.
        return entries

    def get_contents(self, path: str) -> list[Entry] | None:
        reply = self._chore("st_read", path)
        if not reply:
            return self.get(path)
        return [
            Entry(posixpath.relpath(os.fsdecode(name), path), "dir", mode=0o755)
            if kind == b"d"
            else Entry(posixpath.relpath(os.fsdecode(name), path), data=data)
            for kind, name, data in records(reply, 3)
        ]

    def changes(self) -> list[Change]:
        before = self._listings.get(self._listed_as)
        prune = "-prune" if self._daemon.on_overlayfs else "-true"
        if before and (reply := self._chore("st_list_changed", prune, *self._volumes)):
            return changes_from_scan(reply, before)
        with reporting("list the changed files"):
            return changes_from_diff(self._api.diff(self._container))

    def processes(self) -> list[str]:
        lines = (self._chore("st_processes") or b"").decode(errors="replace").split("\0")
        return [line for line in lines if line and line not in IDLE_PROCESSES]

    def ran_out_of_memory(self) -> bool:
        count = self._chore("st_oom_kills")
        return count != b"0" if count else bool(self._state().get("OOMKilled"))

    def peak_memory_mb(self) -> int | None:
        peak = self._chore("st_peak_memory")
        return int(peak) >> 20 if peak and peak.isdigit() else None

    def set_network(self, connected: bool) -> None:
        if connected != self._connected:
            with reporting("switch the container's network"):
                for container in self._switched:
                    if connected:
                        self._api.connect_container_to_network(container, OUTSIDE)
                    else:
                        self._api.disconnect_container_from_network(container, OUTSIDE)
            self._connected = connected

    def terminal(self, command: Command) -> int:
        # The command-line client already handles raw terminals on every system.
        program = shutil.which("docker") or shutil.which("podman")
        if not program:
            raise EngineError("A shell needs the docker or podman command. Put one on PATH.")
        argv = [program, "exec", "-it" if sys.stdin.isatty() else "-i"]
        argv += [f"--user={command.user}"] if command.user else []
        argv += [f"--workdir={command.cwd}"] if command.cwd else []
        argv += [f"--env={name}={value}" for name, value in command.env.items()]
        return subprocess.call([*argv, self._container, "bash", "-c", command.text])

    def kill(self) -> None:
        self._killed = True
        self._unwatch()
        for stream in (self._exec_helper, self._exec):
            if stream:
                stream.close()

    def close(self) -> None:
        self.kill()
        self._daemon.remove(self._container)

    def _put_quickly(self, entries: Sequence[Entry], packed: bytes) -> bool:
        """The daemon starts a large program for each copy, which costs a quarter of a container."""
        if any(entry.kind == "link" for entry in entries):
            return False
        paths, line = {entry.path for entry in entries}, enclose(packed)
        roots = sorted(path for path in paths if path.rpartition("/")[0] not in paths)
        return self._chore("st_put", str(len(line)), *roots, enclosed=line) is not None

    def _ask(self, *words: str, timeout: float | None, enclosed: bytes = b"") -> tuple[int, bytes]:
        self._require_alive()
        if self._exec_helper is None:
            with self._running_a_command():
                self._exec_helper = ExecHelper(self._api, self._container)
        try:
            self._require_alive()
            return self._exec_helper.ask(*words, timeout=timeout, enclosed=enclosed)
        except (ExecHelperGoneError, TimedOutError):
            self._exec_helper.close()
            self._exec_helper = None
            raise

    def _chore(self, *words: str, enclosed: bytes = b"") -> bytes | None:
        """The output of one of the helper's functions, or None if it could not do the job."""
        try:
            status, output = self._ask(*words, timeout=_CHORE_SECONDS, enclosed=enclosed)
        except (ExecHelperGoneError, TimedOutError, EngineError):
            self._require_alive()
            return None
        return output if status == 0 else None

    @contextmanager
    def _running_a_command(self) -> Iterator[None]:
        try:
            with reporting("run a command"):
                yield
        except EngineError:
            self._require_running()
            raise

    def _download(self, path: str) -> list[Entry] | None:
        self._require_alive()
        with reporting(f"copy {path} out of the container"):
            try:
                chunks = self._api.get_archive(self._container, path)[0]
            except APIError as error:
                if isinstance(error, NotFound) or "not a directory" in str(error.explanation):
                    return None
                raise
            return archive.unpack(chunks, path) or None

    def _exit_code(self, exec_id: str, deadline: float | None) -> int:
        # The stream also ends when a command that is still running closes its output.
        while (state := self._api.exec_inspect(exec_id))["Running"]:
            self._require_alive()
            if deadline and time.monotonic() > deadline:
                raise TimedOutError
            time.sleep(0.01)
        return int(state["ExitCode"])

    def _state(self) -> dict[str, Any]:
        with reporting("inspect the container"):
            state: dict[str, Any] = self._api.inspect_container(self._container)["State"]
        return state

    def _require_alive(self) -> None:
        if self._killed:
            raise EngineError(self._why_killed)

    def _require_running(self) -> None:
        self._require_alive()
        state = self._state()
        if not state["Running"]:
            with reporting("read the container's output"):
                log = self._api.logs(self._container, tail=5).decode(errors="replace").strip()
            raise self._exited(state["ExitCode"], log)

    def _exited(self, code: int, log: str) -> EngineError:
        return container_exited(code, log)
