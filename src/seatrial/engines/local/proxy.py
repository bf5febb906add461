"""A trial's or a build's way to the internet.

Each sandbox has a network of its own, so that parallel trials can use the same port and none can
reach a server on the host's loopback. An HTTP proxy, served from the host, is its only way out.
"""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from seatrial.engines.addresses import is_elsewhere
from seatrial.engines.local.inside.init import HOSTNAME, PROXY_PORT

_URL = f"http://127.0.0.1:{PROXY_PORT}"
_LOWER_CASE = {
    "http_proxy": _URL,
    "https_proxy": _URL,
    "no_proxy": f"localhost,127.0.0.1,0.0.0.0,::1,{HOSTNAME}",
}
VARIABLES = _LOWER_CASE | {name.upper(): value for name, value in _LOWER_CASE.items()}

_MAX_CONNECTIONS = 128
_MAX_HEAD_BYTES = 1 << 16
_CONNECT_SECONDS = 30
_REFUSAL = b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


class Proxy:
    def __init__(
        self, listener: socket.socket, *, on: bool, may_reach: Callable[[str], bool] = is_elsewhere
    ) -> None:
        self.on = on
        self._listener = listener
        self._may_reach = may_reach
        self._slots = threading.Semaphore(_MAX_CONNECTIONS)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self.on = False
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while self._slots.acquire():
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            client.settimeout(_CONNECT_SECONDS)
            try:
                server = self._open(client)
            except (OSError, ValueError):
                _refuse(client)
            else:
                with server:
                    self._relay(client, server)
        self._slots.release()

    def _open(self, client: socket.socket) -> socket.socket:
        request = _Request(client)
        is_tunnel = request.command == "CONNECT"
        url = urlsplit(f"//{request.path}" if is_tunnel else request.path)
        server = self._connect(url.hostname or "", url.port or 80)
        if is_tunnel:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            server.sendall(request.passed_on(url._replace(scheme="", netloc="").geturl() or "/"))
        return server

    def _connect(self, host: str, port: int) -> socket.socket:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM) if self.on else []
        for *_, address in found:
            if self._may_reach(str(address[0])):
                with suppress(OSError):
                    return socket.create_connection((str(address[0]), port), _CONNECT_SECONDS)
        raise ConnectionRefusedError

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        other = {client: server, server: client}
        with selectors.DefaultSelector() as selector:
            for end in other:
                selector.register(end, selectors.EVENT_READ, end)
            while self.on:
                for key, _ in selector.select(timeout=0.1):
                    chunk = key.data.recv(1 << 16)
                    if not self.on or (not chunk and key.data is server):
                        return
                    if chunk:
                        other[key.data].sendall(chunk)
                    else:  # The client has said all, and may still want its answer.
                        selector.unregister(client)
                        server.shutdown(socket.SHUT_WR)


class _Request(BaseHTTPRequestHandler):
    """A request's head, or a ``ValueError``. What follows it is left in the socket."""

    def __init__(self, client: socket.socket) -> None:
        with _HeadReader(client, "rb") as reader:
            self.rfile = reader  # type: ignore[assignment]
            self.raw_requestline = reader.readline()
            if not self.parse_request() or not self.request_version.startswith("HTTP/1."):
                raise ValueError("not an HTTP request")

    def send_error(self, *_: object, **__: object) -> None:
        """The proxy sends its own refusal."""

    def passed_on(self, path: str) -> bytes:
        """One request for each connection, since the next might be for another host."""
        kept = [
            f"{name}: {value}"
            for name, value in self.headers.items()
            if not name.lower().startswith("proxy-") and name.lower() != "connection"
        ]
        lines = [f"{self.command} {path} {self.request_version}", *kept, "Connection: close"]
        return "\r\n".join([*lines, "", ""]).encode("latin-1")


class _HeadReader(socket.SocketIO):
    """The library alone would take a head that is cut off, or one of 6 MB."""

    _left = _MAX_HEAD_BYTES

    def readline(self, size: int | None = -1, /) -> bytes:
        line = super().readline(self._left)
        self._left -= len(line)
        if not line.endswith(b"\n"):
            raise ValueError("the head is cut off, or too long")
        return line


def _refuse(client: socket.socket) -> None:
    client.sendall(_REFUSAL)
    client.shutdown(socket.SHUT_WR)
    while client.recv(1 << 16):  # Closing with bytes unread would reset it, and lose the refusal.
        pass
