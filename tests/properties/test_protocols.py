"""What the engines read from a daemon, a container and a sandbox, however it is cut up."""

import io
import os
import shutil
import socket
import struct
import subprocess
import tempfile
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from itertools import cycle
from pathlib import Path
from socketserver import UnixStreamServer

import docker
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from seatrial._util.tree import Entry
from seatrial.engines.archive import pack, unpack
from seatrial.engines.docker.changes import Listings, changes_from_scan
from seatrial.engines.docker.exec_helper import ExecHelper, enclose, records
from seatrial.engines.docker.stream import ExecStream, deadline_in
from seatrial.engines.local.proxy import Proxy
from seatrial.engines.served.inside import accounts, wire

from .inputs import JSON, NAMES, TEXT, jumbles

pytestmark = pytest.mark.slow

SIZES = st.lists(st.integers(1, 40), min_size=1, max_size=4)
BYTES = st.binary(max_size=20) | jumbles("\0", "\\c", "\\0", "%s", "\r").map(str.encode)
FILE_NAMES = st.builds(lambda text: f"a{text.replace('/', '')}", TEXT | st.just("\udcff"))


def pieces(data, sizes):
    stream = io.BytesIO(data)
    return iter(lambda: stream.read(next(sizes)), b"")


def frame(data, channel=1):
    return struct.pack(">BxxxL", channel, len(data)) + data


class Daemon(BaseHTTPRequestHandler):
    """Answers the two requests that start an exec, and then lets the test speak for it."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.close_connection = True
        if self.path.endswith("/exec"):
            self.wfile.write(b'HTTP/1.1 201 OK\r\nConnection: close\r\n\r\n{"Id": "a"}')
        else:
            with suppress(OSError):
                self.server.speak(b"HTTP/1.1 101 UPGRADED\r\n\r\n", self.connection)


@contextmanager
def daemon_that(speak):
    with tempfile.TemporaryDirectory() as folder, UnixStreamServer(f"{folder}/s", Daemon) as server:
        server.speak = speak
        thread = threading.Thread(target=lambda: [server.handle_request() for _ in range(2)])
        thread.daemon = True
        thread.start()
        with docker.APIClient(f"unix://{folder}/s", version="1.41") as api:
            yield api


@given(st.lists(st.tuples(BYTES, st.sampled_from([1, 2])), max_size=5), SIZES, st.integers(0, 30))
def test_frames_give_their_output_in_order_up_to_wherever_they_end(frames, sizes, lost):
    sent = b"".join(frame(*one) for one in frames)
    # For each byte sent, whether it is output.
    is_output = [flag for data, _ in frames for flag in [False] * 8 + [True] * len(data)]
    sent = sent[: max(0, len(sent) - lost)]

    def speak(head, connection):
        for piece in pieces(head + sent, cycle(sizes)):
            connection.sendall(piece)

    with daemon_that(speak) as api, closing(ExecStream(api, "a", ["a"], user=None)) as stream:
        output = b"".join(iter(lambda: stream.read(deadline_in(60)), b""))
    assert output == bytes(byte for byte, flag in zip(sent, is_output, strict=False) if flag)


@pytest.fixture(scope="module")
def exec_helper():
    """The real script in a real bash, whose replies come in frames of a few bytes."""
    if not shutil.which("bash"):
        pytest.skip("needs bash")

    def speak(head, connection):
        connection.sendall(head)
        options = {"stdin": connection, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen(["bash", "--posix"], **options) as bash:
            for size in cycle([1, 7, 19, 300]):
                if not (chunk := bash.stdout.read(size)):
                    break
                connection.sendall(frame(chunk))

    with daemon_that(speak) as api, closing(ExecHelper(api, "a")) as exec_helper:
        yield exec_helper


@given(st.dictionaries(FILE_NAMES, BYTES, max_size=3))
def test_the_exec_helper_reads_files_exactly_or_leaves_them_to_the_daemon(
    exec_helper, folder_of, files
):
    with folder_of(files) as folder:
        status, reply = exec_helper.ask("st_read", str(folder), timeout=60)
    assert bool(status) == any(b"\0" in data for data in files.values())
    found = {Path(os.fsdecode(path)).name: data for _, path, data in records(reply, 3)[1:]}
    assert status or found == files


@given(BYTES, TEXT)
def test_what_is_enclosed_arrives_whole_and_is_never_run(exec_helper, data, word):
    line = enclose(data)
    echo = f'(LC_ALL=C; read -r -N {len(line)} text; printf %b "${{text:1}}")'
    assert exec_helper.ask("eval", echo, enclosed=line, timeout=60) == (0, data)
    assert exec_helper.ask("false", enclosed=line, timeout=60) == (1, b"")
    assert exec_helper.ask("printf", "%s", word, timeout=60) == (0, word.encode())


@given(st.sets(FILE_NAMES, max_size=4), st.sets(FILE_NAMES, max_size=4), st.data())
def test_a_scan_tells_added_modified_and_deleted_apart(folder_of, old, written, data):
    kept = {name for name in sorted(old - written) if data.draw(st.booleans())}
    listing = "d\0/app\0" + "".join(f"f\0/app/{name}\0" for name in old)
    rows = [("new", "d", "0", "/app"), *(("old", "f", "1", f"/app/{name}") for name in kept)]
    rows += [("new", "f", "2", f"/app/{name}") for name in written]
    with folder_of({}) as folder:
        Listings(folder).record("a", lambda: os.fsencode(listing))
        before = Listings(folder).get("a")
    reply = os.fsencode("".join(f"{field}\0" for row in rows for field in row))
    expected = dict.fromkeys(old - kept, "deleted") | dict.fromkeys(written, "added")
    expected |= dict.fromkeys(written & old, "modified")
    assert {one.path[5:]: one.kind for one in changes_from_scan(reply, before)} == expected


@given(st.dictionaries(FILE_NAMES, BYTES, max_size=3), SIZES)
def test_the_daemons_archive_is_the_same_in_any_chunks(files, sizes):
    tree = [Entry(".", "dir", mtime=7), *(Entry(n, data=d, mtime=7) for n, d in files.items())]
    packed = pack(entry._replace(path=f"app/{entry.path}".removesuffix("/.")) for entry in tree)
    assert unpack(pieces(packed, cycle(size * 37 for size in sizes)), "/app") == tree


@example(
    {}, [Entry("a", data=b"same", link_group="1"), Entry("b", data=b"same", link_group="1")], 1
)
@given(
    st.dictionaries(TEXT, JSON.filter(lambda value: "nan" not in repr(value)), max_size=2),
    st.lists(
        st.builds(Entry, FILE_NAMES, data=BYTES, mtime=st.integers(), link_group=st.none()),
        max_size=3,
    ),
    st.integers(1, 60),
)
def test_a_sandboxs_message_arrives_whole_or_not_at_all(message, entries, lost):
    near, far = socket.socketpair()
    with near, far:
        wire.send(near, message, entries)
        sent = far.recv(1 << 16)
        near.sendall(sent + sent[:-lost])
        near.shutdown(socket.SHUT_WR)
        assert wire.receive(far) == (message, entries)
        with pytest.raises(ConnectionResetError):
            wire.receive(far)


@example("a:x:b:1::/:/\n", "", "a")
@given(
    jumbles("a:x:1:1::/a:/bin/sh\n", "a:x:", "::/:/\n"),
    jumbles("b:x:2:a\n", "b:x:", ":a\n"),
    NAMES | st.sampled_from(["a", "1", "a:b", "1:2", "²"]),
)
def test_any_list_of_users_gives_an_account_or_a_message(folder_of, users, groups, spec):
    read = accounts._rows
    with (
        folder_of({"etc/passwd": users, "etc/group": groups}) as root,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(accounts, "_rows", lambda path, width: read(f"{root}{path}", width))
        try:
            account = accounts.find_account(spec)
            is_sound = account.uid >= 0 and account.gid == account.groups[0]
        except LookupError as error:
            is_sound = "the image has no" in str(error)
    assert is_sound


@given(jumbles("GET ", "CONNECT ", "http://", "a.invalid", ":99999", " HTTP/1.1", "\r\n"), SIZES)
def test_a_proxy_that_is_off_refuses_any_request(request_text, sizes):
    listener = socket.create_server(("127.0.0.1", 0))
    address = listener.getsockname()
    with closing(Proxy(listener, on=False)), socket.create_connection(address, 60) as client:
        head = request_text.encode().partition(b"\r\n\r\n")[0].rstrip()
        for piece in pieces(head + b"\r\n\r\n", cycle(sizes)):
            client.sendall(piece)
        assert client.recv(100).startswith(b"HTTP/1.1 502 ")
