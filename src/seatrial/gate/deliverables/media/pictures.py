"""A picture as an array of pixels, through Pillow."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

# Only these decoders are offered a file. Others start programs, as that of PostScript does.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8|GIF8|BM|II\*\0|MM\0\*|RIFF....WEBP|P[456]\s", re.DOTALL)
_MAX_PIXELS = 16_000_000
_AS_THEY_ARE = ("L", "LA", "RGB", "RGBA", "I;16")
SUFFIXES = ("png", "bmp", "tif", "tiff", "webp")
"""Of the formats that can keep each pixel."""


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Any
    """By row, column and channel."""
    bands: str
    original: Any

    @property
    def colours(self) -> int:
        """How many of the channels are not alpha."""
        return len(self.bands.removesuffix("A"))

    def write(self, pixels: Any) -> bytes:
        from PIL import Image

        old, buffer = self.original, io.BytesIO()
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        if old.mode == "P" and image.mode == "L":  # Its values are places in a palette.
            image.putpalette(old.getpalette() or [])
        elif old.mode in ("1", "CMYK"):
            image = image.convert(old.mode)
        kept = {key: old.info[key] for key in ("dpi", "exif", "icc_profile") if key in old.info}
        image.save(buffer, old.format, quality=95, lossless=True, **kept)
        return buffer.getvalue()


@lru_cache(maxsize=4)
def read(data: bytes) -> Picture | None:
    """None for anything but one still picture of a moderate size."""
    if not _SIGNATURE.match(data):
        return None
    import numpy as np
    from PIL import Image

    with suppress(Exception):  # A decoder may raise anything on a damaged file.
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > _MAX_PIXELS or getattr(image, "n_frames", 1) > 1:
            return None
        mode = {"1": "L", "CMYK": "RGB"}.get(image.mode, image.mode)
        if mode in (*_AS_THEY_ARE, "P"):
            pixels = np.atleast_3d(np.asarray(image if mode == image.mode else image.convert(mode)))
            picture = Picture(pixels, mode if pixels.shape[2] > 1 else "L", image)
            picture.write(pixels[:1, :1])  # Not all that can be read can be written.
            return picture
    return None
