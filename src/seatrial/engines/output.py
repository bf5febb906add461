"""Keeping a bounded amount of what a command prints."""

from seatrial.engines.protocol import MAX_OUTPUT_BYTES


class OutputTail:
    """The end of a stream that may never stop."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        excess = max(0, len(self._kept) - MAX_OUTPUT_BYTES)
        self._dropped += excess
        del self._kept[:excess]

    def text(self) -> str:
        notice = f"[{self._dropped} earlier bytes left out]\n" if self._dropped else ""
        return notice + self._kept.decode(errors="replace")
