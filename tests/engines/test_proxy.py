"""The local engine's proxy, between a client and a server that are both this test's own."""

import socket
import threading
from contextlib import ExitStack, closing
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

proxy = pytest.importorskip("seatrial.engines.local.proxy", reason="needs Linux")

LONG = f"A: {'a' * 40_000}\r\n"


class EchoHead(StreamRequestHandler):
    def handle(self):
        head = b""
        while (line := self.rfile.readline()).strip():
            head += line
        self.wfile.write(head)


@pytest.fixture
def server():
    with ThreadingTCPServer(("127.0.0.1", 0), EchoHead) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield "{}:{}".format(*running.server_address)
        running.shutdown()


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def run(**options):
            listener = socket.create_server(("127.0.0.1", 0))
            opened = stack.enter_context(closing(proxy.Proxy(listener, **{"on": True, **options})))
            return opened, stack.enter_context(socket.create_connection(listener.getsockname(), 30))

        yield run


def only_loopback(address):
    return address == "127.0.0.1"


def ask(client, request):
    client.sendall(request.encode())
    client.shutdown(socket.SHUT_WR)
    with client.makefile("rb") as reply:
        return reply.read().decode()


def test_a_request_is_passed_on_without_proxy_headers(server, connect):
    _, client = connect(may_reach=only_loopback)
    request = f"GET http://{server}/a?b=1 HTTP/1.1\r\nHost: h\r\nProxy-Connection: x\r\n\r\n"
    assert ask(client, request) == "GET /a?b=1 HTTP/1.1\r\nHost: h\r\nConnection: close\r\n"


def test_a_tunnel(server, connect):
    _, client = connect(may_reach=only_loopback)
    reply = ask(client, f"CONNECT {server} HTTP/1.1\r\n\r\nanything\n\n")
    assert reply == "HTTP/1.1 200 Connection established\r\n\r\nanything\n"


def test_switching_off_cuts_an_open_tunnel(server, connect):
    opened, client = connect(may_reach=only_loopback)
    client.sendall(f"CONNECT {server} HTTP/1.1\r\n\r\n".encode())
    assert b" 200 " in client.recv(100)
    opened.on = False
    assert client.recv(100) == b""


@pytest.mark.parametrize("options", [{}, {"on": False, "may_reach": only_loopback}])
@pytest.mark.parametrize("line", ["GET http://{}/", "CONNECT {}"])
def test_loopback_is_refused_by_default_and_everything_when_off(server, connect, options, line):
    _, client = connect(**options)
    assert ask(client, f"{line.format(server)} HTTP/1.1\r\n\r\n").startswith("HTTP/1.1 502")


@pytest.mark.parametrize("request_text", ["nonsense\r\n\r\n", "cut off", "\r\n\r\n"])
def test_what_is_not_http_is_refused(connect, request_text):
    _, client = connect(may_reach=only_loopback)
    assert ask(client, request_text).startswith("HTTP/1.1 502")


@pytest.mark.parametrize(
    "rest",
    [
        "\r\n\r\n",
        " HTTP/1.1\r\nHost: h\r\n",
        f" HTTP/1.1\r\n{LONG * 2}\r\n",
    ],
    ids=["no version", "cut off", "too long"],
)
def test_a_bad_head_is_refused_though_its_server_may_be_reached(server, connect, rest):
    _, client = connect(may_reach=only_loopback)
    assert ask(client, f"GET http://{server}/{rest}").startswith("HTTP/1.1 502")


def test_a_body_follows_its_head_untouched(connect):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        _, client = connect(may_reach=only_loopback)
        rest = b" HTTP/1.1\r\nTransfer-Encoding: chunked\r\n%s\r\n2\r\n\xff\0\r\n0\r\n\r\n"
        client.sendall(b"POST http://127.0.0.1:%d/a" % listener.getsockname()[1] + rest % b"")
        client.shutdown(socket.SHUT_WR)
        with listener.accept()[0] as far, far.makefile("rb") as received:
            assert received.read() == b"POST /a" + rest % b"Connection: close\r\n"


def test_address_classes():
    here = "127.8.0.1 ::1 0.0.0.0 :: ::ffff:127.0.0.1 169.254.1.1 fe80::1%eth0 fd00:ec2::254"
    assert [address for address in here.split() if proxy.is_elsewhere(address)] == []
    assert all(map(proxy.is_elsewhere, ["192.0.2.1", "10.0.0.1", "2001:db8::1"]))
