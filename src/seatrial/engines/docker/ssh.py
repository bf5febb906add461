"""Reaching a daemon through the user's own ``ssh``, as the ``docker`` command does."""

import shlex
import shutil
import socket
import subprocess
import threading
from typing import IO, Any
from urllib.parse import unquote, urlsplit

import docker
from docker.constants import DEFAULT_DOCKER_API_VERSION
from docker.errors import DockerException
from docker.transport.basehttpadapter import BaseHTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

_LAST_WORDS_SECONDS = 1


def connect(url: str, timeout: int, pool_size: int) -> docker.APIClient:
    """The SDK's own SSH needs paramiko, and its streams can be neither timed nor cancelled."""
    tunnel = _Tunnel(_command(url), pool_size)
    # A stand-in address. Given a version, the SDK does not connect to it.
    api = docker.APIClient("unix:///ssh", version=DEFAULT_DOCKER_API_VERSION, timeout=timeout)
    api.mount("http+docker://", tunnel)
    try:
        api._version = api.version(api_version=False)["ApiVersion"]  # type: ignore[attr-defined]
    except OSError as error:
        api.close()
        raise DockerException(tunnel.last_words() or str(error)) from error
    return api


def _command(url: str) -> list[str]:
    parts = urlsplit(url)
    if not shutil.which("ssh"):
        raise DockerException("ssh is not on PATH")
    argv = ["ssh", "-T", "-o", "BatchMode=yes"]
    argv += ["-l", unquote(parts.username)] if parts.username else []
    argv += ["-p", str(parts.port)] if parts.port else []
    socket_there = [f"--host=unix://{parts.path}"] if parts.path.strip("/") else []
    there = shlex.join(["docker", *socket_there, "system", "dial-stdio"])
    return [*argv, "--", parts.hostname or "", there]


class _Tunnel(BaseHTTPAdapter):
    """Each connection is a pair of sockets, with an ``ssh`` at the far end that ends with it."""

    def __init__(self, argv: list[str], pool_size: int) -> None:
        super().__init__()
        self._argv, self._complaint = argv, ""
        self._has_ended = threading.Event()
        tunnel = self

        class Connection(HTTPConnection):
            def connect(self) -> None:
                self.sock = tunnel.dial()

        # One pool for every URL, since a new connection is slow.
        self._pool = HTTPConnectionPool("localhost", maxsize=pool_size)
        self._pool.ConnectionCls = Connection

    def get_connection(self, *_: Any, **__: Any) -> HTTPConnectionPool:
        return self._pool

    def request_url(self, request: Any, proxies: Any) -> str:
        return str(request.path_url)

    def close(self) -> None:
        super().close()
        self._pool.close()

    def dial(self) -> socket.socket:
        near, far = socket.socketpair()
        with far:
            # In its own session, since containers must still be removed after a Ctrl-C.
            process = subprocess.Popen(
                self._argv,
                stdin=far.fileno(),
                stdout=far.fileno(),
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        threading.Thread(target=self._reap, args=[process, process.stderr], daemon=True).start()
        return near

    def last_words(self) -> str:
        self._has_ended.wait(_LAST_WORDS_SECONDS)
        return self._complaint

    def _reap(self, process: "subprocess.Popen[bytes]", errors: IO[bytes]) -> None:
        with process:
            lines = errors.read().decode(errors="replace").strip().splitlines()
        self._complaint = "".join(lines[-1:]).rstrip(".")
        self._has_ended.set()
