"""Uncompressed sound."""

import io
import wave
from contextlib import suppress
from dataclasses import dataclass


@dataclass(frozen=True)
class Clip:
    frames: bytes
    channels: int
    width: int
    rate: int

    @property
    def silence(self) -> int:
        return 128 if self.width == 1 else 0

    def write(self, frames: bytes) -> bytes:
        buffer = io.BytesIO()
        with wave.open(buffer, "wb") as file:
            file.setparams((self.channels, self.width, self.rate, 0, "NONE", ""))
            file.writeframes(frames)
        return buffer.getvalue()


def read(data: bytes) -> Clip | None:
    if data[8:12] != b"WAVE":
        return None
    with suppress(wave.Error, EOFError, RuntimeError), wave.open(io.BytesIO(data)) as file:
        frames = file.readframes(len(data))
        clip = Clip(frames, file.getnchannels(), file.getsampwidth(), file.getframerate())
        clip.write(b"")
        return clip
    return None
