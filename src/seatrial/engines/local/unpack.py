"""The host's side of unpacking one layer of an image. It only decompresses."""

import gzip
import socket
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from seatrial.engines.local.launch import launch
from seatrial.engines.local.registry.errors import PullError
from seatrial.engines.local.store import Store
from seatrial.engines.protocol import UnsupportedError
from seatrial.engines.served.inside import wire

# An overlay has at most 500 lower folders, and one of them is always an empty one.
_MAX_LAYERS = 499
_GZIP, _ZSTD, _ZSTD_SKIPPED = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"\x2a\x4d\x18"
_CHUNK_BYTES = 1 << 20


def require_room(layers: int) -> None:
    if layers > _MAX_LAYERS:
        raise UnsupportedError(
            f"The image needs more than the {_MAX_LAYERS} layers that Linux can stack. "
            "Join some of its steps."
        )


def unpack(
    store: Store, below: Sequence[str], archive: BinaryIO, draft: Path, check: Callable[[], None]
) -> None:
    """Apply a tar archive to the layers ``below``, with the changes going to ``draft``."""
    plan = {
        "unpack": True,
        "home": str(store.home),
        "scratch": store.scratch,
        "layers": below,
        "draft": store.relative(draft),
        "storage_mb": 1,
        "switches_users": store.ids.has_other_users,
    }
    process, control = launch(plan, store.ids)
    try:
        with suppress(ConnectionError):  # It has stopped, and its reply says why.
            for chunk in _decompressed(archive):
                check()
                control.sendall(chunk)
            control.shutdown(socket.SHUT_WR)
        if problem := wire.receive(control)[0].get("error"):
            raise PullError(
                f"a layer could not be unpacked ({problem}). Put that right, and rerun."
            )
    finally:
        control.close()
        process.kill()
        process.wait()


def _decompressed(archive: BinaryIO) -> Iterator[bytes]:
    """By its first bytes, as Docker does it, since some images state the wrong type."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    start = archive.read(4)
    archive.seek(0)
    read: Callable[[int], bytes] = archive.read
    if start.startswith(_GZIP):
        read = gzip.GzipFile(fileobj=archive).read
    elif start == _ZSTD or start[1:] == _ZSTD_SKIPPED:
        read = zstd.ZstdFile(archive).read
    try:
        yield from iter(lambda: read(_CHUNK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        raise PullError(f"a layer is damaged ({error}). Push the image again.") from error
