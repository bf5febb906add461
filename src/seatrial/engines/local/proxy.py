"""A trial's or a build's way to the internet.

Each sandbox has a network of its own, so that parallel trials can use the same port and none can
reach a server on the host's loopback. An HTTP proxy, served from the host, is its only way out.
"""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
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
                client.sendall(_REFUSAL)
            else:
                with server:
                    self._relay(client, server)
        self._slots.release()

    def _open(self, client: socket.socket) -> socket.socket:
        head, body = _read_head(client)
        request, *headers = head.decode("latin-1").split("\r\n")
        method, target, version = request.split(" ")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        server = self._connect(url.hostname or "", url.port or 80)
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            # One request for each connection, since the next might be for another host.
            kept = [h for h in headers if not h.lower().startswith(("proxy-", "connection:"))]
            path = url._replace(scheme="", netloc="").geturl() or "/"
            lines = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
            body = "\r\n".join(lines).encode("latin-1") + body
        server.sendall(body)
        return server

    def _connect(self, host: str, port: int) -> socket.socket:
        for *_, address in (
            socket.getaddrinfo(host, port, type=socket.SOCK_STREAM) if self.on else []
        ):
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


def _read_head(client: socket.socket) -> tuple[bytes, bytes]:
    received = b""
    while b"\r\n\r\n" not in received:
        chunk = client.recv(4096)
        if not chunk or len(received) > _MAX_HEAD_BYTES:
            raise ValueError("not an HTTP request")
        received += chunk
    head, _, body = received.partition(b"\r\n\r\n")
    return head, body
