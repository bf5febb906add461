"""Mutations of a delivered picture: no content, or one channel or region wrong."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import invert
from typing import Any

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Asks
from seatrial.gate.checks.mutants.data.media import Slip, mutations_of
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.media import pictures
from seatrial.gate.deliverables.media.pictures import Picture

_CHART = r"\b(plot|chart|graph|diagram|figure|histogram|heat ?map|visuali[sz]|screenshot)"
_ALPHA = r"transparen|alpha|opa(que|city)"
_CHANNELS = ("red", "green", "blue")
_ALL = slice(None)
_FAINT, _NEARLY_OPAQUE = 100, 155


@mutator("pictures")
def mutate_pictures(facts: TaskFacts) -> Iterator[Mutation]:
    return mutations_of(facts, _slips)


def _slips(file: Deliverable, asks: Asks) -> Iterator[Slip]:
    if not (picture := pictures.read(file.after or b"")):
        return
    pixels, colours = picture.pixels, slice(picture.colours)
    shift = partial(_shifted, picture)
    if pixels[..., colours].any():
        make = partial(_changed, picture, (_ALL, _ALL, colours), lambda part: part * 0)
        yield Slip("no content", faults.CONTENT, "every pixel", "is black", make, is_gross=True)
    if asks.says(_CHART) and not asks.says(r"pixel"):  # Its look is the agent's to choose.
        return
    for number, name in enumerate(_CHANNELS if picture.colours == 3 else ()):
        make = partial(_changed, picture, (_ALL, _ALL, number), shift)
        yield Slip("wrong channel", faults.CONTENT, f"the {name} channel", "is wrong", make)
    height, width = (size // 2 for size in pixels.shape[:2])
    for name, rows, columns in (
        ("top left", slice(height), slice(width)),
        ("bottom right", slice(height, None), slice(width, None)),
    ):
        if _is_seen(picture, pixels[rows, columns]):
            make = partial(_changed, picture, (rows, columns, colours), shift)
            yield Slip("wrong region", faults.CONTENT, f"the {name} quarter", "is wrong", make)
    if picture.bands.endswith("A") and asks.says(_ALPHA):
        yield from _of_alpha(picture)


def _of_alpha(picture: Picture) -> Iterator[Slip]:
    alpha = picture.pixels[..., -1]
    inverted = partial(_changed, picture, (_ALL, _ALL, -1), invert)
    for is_there, part, what, limits in (
        (alpha.min() == 0, "what is transparent", "is 40% opaque", (_FAINT, 255)),
        (alpha.max() == 255, "what is opaque", "is 40% transparent", (0, _NEARLY_OPAQUE)),
    ):
        if is_there:
            make = partial(_changed, picture, (_ALL, _ALL, -1), partial(_clipped, limits))
            yield Slip(
                "wrong alpha", faults.TRANSPARENCY, part, what, make, "the alpha", control=inverted
            )


def _is_seen(picture: Picture, region: Any) -> bool:
    return bool(region.size and (picture.bands[-1] != "A" or region[..., -1].mean() > 10))


def _shifted(picture: Picture, part: Any) -> Any:
    """By half the range, since to invert leaves a middle grey as it was. A mask is inverted."""
    top = int(picture.pixels[..., : picture.colours].max())
    if picture.colours == 1 and ((part == 0) | (part == top)).all():
        return (part == 0) * (top or 1)
    size = top + 1 if picture.colours == 1 else 256
    return (part.astype(int) + size // 2) % size


def _clipped(limits: tuple[int, int], part: Any) -> Any:
    return part.clip(*limits)


def _changed(picture: Picture, where: tuple[Any, ...], change: Callable[[Any], Any]) -> bytes:
    pixels = picture.pixels.copy()
    pixels[where] = change(pixels[where])
    return picture.write(pixels)
