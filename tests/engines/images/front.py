"""A server in front of the real registry, which adds what that lacks: tokens, and faults."""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    authorization: str | None
    body: str


@dataclass
class Reply:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""


class Front:
    """``answer`` takes a `Request` and returns a `Reply`, or None to pass the request on."""

    def __init__(self, host, behind):
        self.host, self._behind, self.seen = host, behind, []
        self.answer = lambda request: None

    def real(self, request):
        connection = HTTPConnection(self._behind, timeout=60)
        accepted = "application/vnd.oci.image.manifest.v1+json"
        connection.request("GET", request.path, headers={"Accept": accepted})
        with connection.getresponse() as reply:
            found = Reply(reply.status, dict(reply.headers), reply.read())
        connection.close()
        return found


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request, front = Request(self.path, self.headers["Authorization"], body), self.server.front
        front.seen.append(request)
        reply = front.answer(request) or front.real(request)
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def do_POST(self):
        self.do_GET()

    def handle(self):
        with suppress(ConnectionError):
            if self.rfile.peek(1)[:1] != b"\x16":  # The client tries TLS first.
                super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def in_front_of(registry, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.front = Front(f"127.0.0.1:{server.server_port}", registry.host)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.front
        finally:
            server.shutdown()
