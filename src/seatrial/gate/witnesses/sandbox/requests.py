"""HTTP requests: reading those that were logged, and writing and reading one exchange."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes

from seatrial._util import pysource
from seatrial.gate.witnesses.layouts import Layout, layout_of
from seatrial.gate.witnesses.sandbox.calls import UNREADABLE
from seatrial.gate.witnesses.sandbox.commands import Logs
from seatrial.gate.witnesses.uses import PORT, Launch, Reply, Request, Step, Use
from seatrial.results import bucket

_HEAD = re.compile(rb"([A-Z]{3,7}) (/[!-~]*) HTTP/1\.[01]\r\n((?:[ -~]+\r\n)*)\r\n")
_OF_THE_CLIENT = re.compile(r"(?i)host|user-agent|accept|connection|content-length|expect")
_HELPERS = ("sh", "bash", "tee", "cat", "curl", "timeout")
_MAX_STEPS = 8


@dataclass(frozen=True)
class _Sent:
    session: tuple[str, int]
    """The test that sent it, if that is known, and the port."""
    method: str
    pieces: tuple[str, ...]
    """Of the target: fixed text, then a value, and so on."""
    headers: tuple[tuple[str, str], ...]
    body: bytes


def request_uses(logs: Logs, *, is_left_running: bool) -> list[Use]:
    sent = [one for name in sorted(logs.files) for one in _read_log(name, logs)]
    launches = {port: _launch(logs, port) for port in {one.session[1] for one in sent}}
    sent = [one for one in sent if launches[one.session[1]]]
    if not sent:
        return []
    port = sent[0].session[1]
    launch = launches[port]
    assert launch
    subject = posixpath.basename(launch.words[logs.program_in(launch.words) or 0])
    base = Request(subject, launch, port, is_left_running, "", (), (), None)
    steps: dict[int, Step] = {}
    for alike in bucket(sent, lambda one: (one.method, one.pieces[::2], one.headers)).values():
        steps.update(zip(map(id, alike), _steps(base, alike), strict=True))
    sessions = bucket(sent, lambda one: one.session).values()
    return [
        Use(tuple(steps[id(one)] for one in session[start : start + _MAX_STEPS]))
        for session in sessions
        for start in range(0, len(session), _MAX_STEPS)
    ]


def request_bytes(form: Request, values: tuple[object, ...]) -> bytes:
    """In HTTP/1.0, so that the reply comes in one piece and then ends."""
    target, body = form.filled(values)
    headers = [("Host", "127.0.0.1"), ("Connection", "close"), *form.headers]
    if body or form.method in ("POST", "PUT", "PATCH"):
        headers.append(("Content-Length", str(len(body))))
    lines = [f"{form.method} {target} HTTP/1.0", *map(": ".join, headers), "", ""]
    return "\r\n".join(lines).encode() + body


def reply_of(data: bytes) -> Reply:
    head, _, body = data.partition(b"\r\n\r\n")
    if not (found := re.match(rb"HTTP/\S+ (\d{3})", head)):
        return Reply("crashed", "no reply")
    if (status := int(found[1])) >= 400:
        return Reply("refused" if status < 500 else "crashed", status)
    text = "" if status in (204, 304) else body.decode(errors="replace")  # No client reads theirs.
    return Reply("output", {"status": str(status), "body": text})


def _steps(base: Request, alike: Sequence[_Sent]) -> Iterator[Step]:
    alike = _with_routes(alike)
    first = alike[0]
    places = range(1, len(first.pieces), 2)
    columns = [[unquote_to_bytes(one.pieces[n]) for one in alike] for n in places]
    layouts = [layout_of(column, is_a_word=True) for column in columns]
    target = [layouts[n // 2] if n % 2 else piece for n, piece in enumerate(first.pieces)]
    body: Layout | None = None
    if any(bodies := [one.body for one in alike]):
        body = layout_of(bodies)
        columns, layouts = [*columns, bodies], [*layouts, body]
    form = replace(
        base, method=first.method, target=tuple(target), headers=first.headers, body=body
    )
    for number in range(len(alike)):
        values = (layout.read(col[number]) for layout, col in zip(layouts, columns, strict=True))
        yield Step(form, tuple(values))


def _with_routes(alike: Sequence[_Sent]) -> Sequence[_Sent]:
    """A word of the path that never varies is a route, even if the code does not spell it out."""
    pieces = alike[0].pieces
    for n in range(len(pieces) - 2, 0, -2):
        is_a_word = "?" not in "".join(pieces[:n]) and not pieces[n].isdecimal()
        if is_a_word and all(one.pieces[n] == pieces[n] for one in alike):
            alike = [replace(one, pieces=_joined_at(one.pieces, n)) for one in alike]
    return alike


def _joined_at(pieces: tuple[str, ...], n: int) -> tuple[str, ...]:
    return (*pieces[: n - 1], "".join(pieces[n - 1 : n + 2]), *pieces[n + 2 :])


def _read_log(name: str, logs: Logs) -> Iterator[_Sent]:
    if not (found := re.fullmatch(r"sent-[\d-]+-(\d+)\.(log|trace)", name)):
        return
    text = logs.files[name].decode(errors="replace")
    streams = _logged_streams(text) if found[2] == "log" else {"": _traced_stream(text)}
    for test, stream in streams.items():
        for head in _HEAD.finditer(stream):
            pairs = [line.partition(":") for line in head[3].decode().splitlines()]
            size = next((v.strip() for k, _, v in pairs if k.lower() == "content-length"), "0")
            length = int(size) if size.isdecimal() and len(size) < 9 else -1
            body = stream[head.end() : head.end() + length]
            if len(body) == length <= 2_000:
                headers = tuple((k, v.strip()) for k, _, v in pairs if not _OF_THE_CLIENT.match(k))
                pieces = _pieces(head[2].decode(), logs.source)
                yield _Sent((test, int(found[1])), head[1].decode(), pieces, headers, body)


def _logged_streams(text: str) -> dict[str, bytes]:
    streams: dict[str, bytes] = {}
    for line in text.split("\n")[:-1]:
        with suppress(*UNREADABLE):
            test, data = pysource.literal(line)
            streams[test] = streams.get(test, b"") + data
    return streams


def _traced_stream(text: str) -> bytes:
    blocks = re.findall(r"(?m)^=> Send (?:header|data).*\n((?:[0-9a-f]{4,}: .*\n)+)", text)
    rows = (line.partition(": ")[2][:48] for block in blocks for line in block.splitlines())
    with suppress(ValueError):
        return bytes.fromhex("".join(rows))
    return b""


def _pieces(target: str, source: str) -> tuple[str, ...]:
    """A part of the path that the service's code names is a route, and any other is data."""
    path, mark, query = target.partition("?")
    path_parts, query_parts = re.split(r"([^/]+)", path), re.split(r"(?<==)([^&]*)", mark + query)
    pieces = [path_parts[0]]
    for part, after in zip(path_parts[1::2], path_parts[2::2], strict=True):
        if re.search(rf"""[/"']{re.escape(part)}\b""", source) and not part.isdecimal():
            pieces[-1] += part + after
        else:
            pieces += [part, after]
    return (*pieces[:-1], pieces[-1] + query_parts[0], *query_parts[1:])


def _launch(logs: Logs, port: int) -> Launch | None:
    """The newest process that runs one of the solution's programs."""
    names = (name for name in logs.files if re.fullmatch(rf"processes-{port}/\d+", name))
    for name in sorted(names, reverse=True):
        folder, *words = logs.words(name) or [""]
        is_a_helper = not words or posixpath.basename(words[0]) in _HELPERS
        if is_a_helper or "/tests/" in " ".join(words) or logs.program_in(words) is None:
            continue
        marked = [re.sub(rf"\b{port}\b", PORT, word) for word in logs.moved(words)]
        given = logs.variables(f"{name}.variables")
        variables = tuple((key, re.sub(rf"\b{port}\b", PORT, text)) for key, text in given)
        lasting = folder if folder and not folder.startswith("/tmp/") else "/"
        return Launch(tuple(marked), lasting, variables)
    return None
