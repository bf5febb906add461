"""NumPy's files of one array, or of several. Pickles are never read."""

import io
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from seatrial.gate.deliverables.media.limits import open_zip

_MAGIC = b"\x93NUMPY"


@dataclass(frozen=True, eq=False)
class Arrays:
    by_name: Mapping[str, Any]
    """A file of one array has it under the empty name."""

    def write(self, changed: Mapping[str, Any]) -> bytes:
        """An array that is None is left out."""
        import numpy as np

        arrays = {name: a for name, a in {**self.by_name, **changed}.items() if a is not None}
        buffer = io.BytesIO()
        if "" in arrays:
            np.save(buffer, arrays[""], allow_pickle=False)
        else:
            np.savez_compressed(buffer, **arrays)
        return buffer.getvalue()


@lru_cache(maxsize=4)
def read(data: bytes) -> Arrays | None:
    with suppress(Exception):  # A reader may raise anything on a damaged file.
        if data.startswith(_MAGIC):
            return Arrays({"": _array(data)})
        if data.startswith(b"PK"):
            archive = open_zip(data)
            names = archive.namelist()
            if names and all(name.endswith(".npy") and name != "file.npy" for name in names):
                return Arrays({name[:-4]: _array(archive.read(name)) for name in names})
    return None


def zeros(array: Any) -> Any:
    import numpy as np

    return np.zeros_like(array)


def _array(data: bytes) -> Any:
    """NumPy makes room for whatever shape a header claims, so that is checked first."""
    from numpy.lib import format as npy

    stream = io.BytesIO(data)
    is_first = npy.read_magic(stream) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)
    if math.prod(shape) * max(1, kind.itemsize) > len(data):
        raise ValueError("Its header claims more than it holds.")
    return npy.read_array(io.BytesIO(data), allow_pickle=False)
