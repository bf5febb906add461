"""Messages between the host and a sandbox: JSON, then the bytes of any entries."""

import json
import socket
from collections.abc import Sequence
from typing import Any

from seatrial._util.tree import Entry

Message = dict[str, Any]


def send(channel: socket.socket, message: Message, entries: Sequence[Entry] = ()) -> None:
    listed = [(e.path, e.kind, len(e.data), e.mode, e.mtime, e.owner) for e in entries]
    header = json.dumps([message, listed]).encode()
    channel.sendall(len(header).to_bytes(8) + header)
    for entry in entries:
        if entry.data:
            channel.sendall(entry.data)


def receive(channel: socket.socket) -> tuple[Message, list[Entry]]:
    message, listed = json.loads(_read(channel, int.from_bytes(_read(channel, 8))))
    entries = [
        Entry(path, kind, _read(channel, size), mode, mtime, owner and tuple(owner))
        for path, kind, size, mode, mtime, owner in listed
    ]
    return message, entries


def _read(channel: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        chunk = channel.recv(min(size - len(data), 1 << 20))
        if not chunk:
            raise ConnectionResetError(0, "the other side has gone")
        data += chunk
    return bytes(data)
