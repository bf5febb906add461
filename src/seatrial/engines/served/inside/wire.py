"""Messages between the host and a sandbox: JSON, then the bytes of any entries."""

import json
import socket
from collections.abc import Sequence
from typing import Any

from seatrial._util.tree import Entry, without_repeats

Message = dict[str, Any]


def send(channel: socket.socket, message: Message, entries: Sequence[Entry] = ()) -> None:
    entries = list(without_repeats(entries))
    listed = [
        (e.path, e.kind, len(e.data), e.mode, e.mtime, e.owner, e.link_group) for e in entries
    ]
    header = json.dumps([message, listed]).encode()
    channel.sendall(len(header).to_bytes(8) + header)
    for entry in entries:
        if entry.data:
            channel.sendall(entry.data)


def receive(channel: socket.socket) -> tuple[Message, list[Entry]]:
    message, listed = json.loads(_read(channel, int.from_bytes(_read(channel, 8))))
    entries, linked = [], dict[str, bytes]()
    for path, kind, size, mode, mtime, owner, group in listed:
        data = _read(channel, size)
        data = linked.setdefault(group, data) if group else data
        entries.append(Entry(path, kind, data, mode, mtime, owner and tuple(owner), group))
    return message, entries


def _read(channel: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        chunk = channel.recv(min(size - len(data), 1 << 20))
        if not chunk:
            raise ConnectionResetError(0, "the other side has gone")
        data += chunk
    return bytes(data)
