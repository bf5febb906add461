"""Running commands through a server of ours that starts them, as `inside.server` does."""

import os
import selectors
import socket
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util.tree import Entry
from seatrial.engines.output import OutputTail
from seatrial.engines.protocol import (
    KEEP_ALIVE,
    Command,
    Completed,
    EngineError,
    Image,
    TimedOutError,
    container_exited,
)
from seatrial.engines.served import terminal
from seatrial.engines.served.inside import wire


@dataclass(frozen=True)
class LocalImage(Image):
    layers: tuple[str, ...] = ()
    """From the bottom up."""
    env: Mapping[str, str] = field(default_factory=dict)
    binds: tuple[tuple[str, str], ...] = ()
    """Host paths that are mounted read-only, each with its place in the sandbox."""
    on_host: bool = True
    """Whether the host's own programs lie below its layers."""
    read_only: tuple[str, ...] = ()
    """Its own paths that a build step must not write."""


class ServedSandbox(ABC):
    _process: subprocess.Popen[bytes]
    _control: socket.socket

    def __init__(self, image: LocalImage, env: Mapping[str, str]) -> None:
        self._image, self._env = image, env
        self._entrypoint: tuple[socket.socket, _Drain] | None = None
        self._exited: EngineError | None = None

    @abstractmethod
    def put(self, entries: Sequence[Entry], owner: str | None = None) -> None: ...

    @abstractmethod
    def get(self, path: str) -> list[Entry] | None: ...

    def get_exact(self, path: str) -> list[Entry] | None:
        """Like `get`, with owners and hard links where the engine can keep them."""
        return self.get(path)

    def is_folder(self, path: str) -> bool:
        return self.run_program(["test", "-d", path], Command("", user="root", cwd="/")).code == 0

    def find_clash(self, entries: Sequence[Entry]) -> str | None:
        """Where a folder and something else would replace each other, if the engine can tell."""
        return None

    def start_entrypoint(self) -> None:
        if self._image.entrypoint:
            argv = [*self._image.entrypoint, *KEEP_ALIVE]
            with self._piped(argv, Command("")) as (channel, reader):
                self._entrypoint = channel.dup(), _Drain(reader)

    def run(self, command: Command) -> Completed:
        return self.run_program(["bash", "-c", command.text], command)

    def run_program(self, argv: Sequence[str], command: Command) -> Completed:
        """Like `run`, with ``argv`` in place of the command's text."""
        with self._piped(argv, command) as (channel, reader):
            try:
                output = _collect(reader, channel, command.timeout)
            except TimedOutError:
                _Drain(reader)  # A closed pipe would kill the command as soon as it prints.
                raise
            code = self._receive(channel, "run a command")[0]["code"]
        self._require_running()
        return Completed(code, output)

    def call(self, command: Command) -> int:
        return self.run(command).code

    def get_contents(self, path: str) -> list[Entry] | None:
        return self.get(path)

    def health(self) -> None:
        return None

    def terminal(self, command: Command) -> int:
        argv = ["bash", "-c", command.text]
        with terminal.attach(lambda *fds: self._start(argv, command, *fds)) as channel:
            return int(self._receive(channel, "run a shell")[0]["code"])

    def kill(self) -> None:
        self._process.terminate()
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)

    def _hang_up(self) -> None:
        self._control.close()
        if self._entrypoint:
            self._entrypoint[0].close()
            self._entrypoint = None

    def _variables(self, command: Command) -> dict[str, str]:
        return {**self._env, **command.env}

    @contextmanager
    def _piped(self, argv: Sequence[str], command: Command) -> Iterator[tuple[socket.socket, int]]:
        """Start a program. Give the channel that reports its end, and the pipe it prints to."""
        reader, writer = os.pipe()
        os.fchmod(writer, 0o666)  # So that any user can open /dev/stdout.
        with os.fdopen(reader, "rb"):
            with Path(os.devnull).open("rb") as nothing, os.fdopen(writer, "wb"):
                channel = self._start(argv, command, nothing.fileno(), writer)
            with channel:
                yield channel, reader

    def _start(self, argv: Sequence[str], command: Command, *fds: int) -> socket.socket:
        request = {
            "op": "run",
            "argv": argv,
            "user": command.user or self._image.user,
            "cwd": command.cwd or self._image.workdir,
            "env": self._variables(command),
        }
        return self._send(request, fds=fds)

    def _send(
        self, request: wire.Message, entries: Sequence[Entry] = (), fds: Sequence[int] = ()
    ) -> socket.socket:
        channel, theirs = socket.socketpair()
        try:
            with theirs, _reporting():
                socket.send_fds(self._control, [b"."], [theirs.fileno(), *fds])
            with _reporting():
                wire.send(channel, request, entries)
        except BaseException:
            channel.close()
            raise
        return channel

    def _receive(self, channel: socket.socket, action: str) -> tuple[wire.Message, list[Entry]]:
        with _reporting():
            reply, entries = wire.receive(channel)
        if reply.get("error"):
            raise EngineError(f"The sandbox could not {action}: {reply['error']}.")
        return reply, entries

    def _require_running(self) -> None:
        """A container ends with its entry point, so this sandbox must too."""
        if self._entrypoint and not self._exited:
            channel, log = self._entrypoint
            with suppress(BlockingIOError):
                channel.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
                code = self._receive(channel, "run the ENTRYPOINT")[0]["code"]
                self._exited = container_exited(code, log.last_words())
        if self._exited:
            raise self._exited


class _Drain:
    """Reads a pipe in the background until its writers end, and keeps only the end."""

    def __init__(self, reader: int) -> None:
        self._tail = b""
        self._thread = threading.Thread(target=self._read, args=[os.dup(reader)], daemon=True)
        self._thread.start()

    def last_words(self) -> str:
        self._thread.join(timeout=0.5)  # A child may hold the pipe open.
        return self._tail.decode(errors="replace").strip()

    def _read(self, reader: int) -> None:
        with os.fdopen(reader, "rb", buffering=0) as pipe:
            while chunk := pipe.read(1 << 16):
                self._tail = (self._tail + chunk)[-500:]


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EngineError("The sandbox was stopped. If you did not stop it, rerun.") from error


def _collect(reader: int, channel: socket.socket, timeout: float | None) -> str:
    """A command's output up to its end. Its children may keep the pipe open for longer."""
    output, started = OutputTail(), time.monotonic()
    with selectors.DefaultSelector() as selector:
        selector.register(reader, selectors.EVENT_READ)
        selector.register(channel, selectors.EVENT_READ)
        while True:
            left = None if timeout is None else timeout - (time.monotonic() - started)
            if left is not None and left <= 0:
                raise TimedOutError
            ready = {key.fd for key, _ in selector.select(left and min(left, 3600))}
            if reader in ready:
                chunk = os.read(reader, 1 << 20)
                output.add(chunk)
                if not chunk:
                    selector.unregister(reader)
            if channel.fileno() in ready:
                return output.text()
