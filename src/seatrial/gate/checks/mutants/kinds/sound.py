"""Mutations of delivered sound: all of it silent, or a half, or one channel."""

from collections.abc import Iterator
from functools import partial

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Asks
from seatrial.gate.checks.mutants.data.media import Slip, mutations_of
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.media import sound
from seatrial.gate.deliverables.media.sound import Clip


@mutator("sound")
def mutate_sound(facts: TaskFacts) -> Iterator[Mutation]:
    return mutations_of(facts, _slips)


def _slips(file: Deliverable, _: Asks) -> Iterator[Slip]:
    if not (clip := sound.read(file.after or b"")):
        return
    frame = clip.channels * clip.width
    half = len(clip.frames) // frame // 2 * frame
    places = {"the sound": [slice(None)], "the second half": [slice(half, None)]}
    if clip.channels > 1:
        places["the last channel"] = [slice(frame - n - 1, None, frame) for n in range(clip.width)]
    for number, (part, where) in enumerate(places.items()):
        if any(clip.frames[one].strip(bytes([clip.silence])) for one in where):
            kind, make = "wrong region" if number else "no content", partial(_silent, clip, where)
            yield Slip(kind, faults.CONTENT, part, "is silent", make, is_gross=not number)


def _silent(clip: Clip, places: list[slice]) -> bytes:
    frames = bytearray(clip.frames)
    for place in places:
        frames[place] = bytes([clip.silence]) * len(frames[place])
    return clip.write(bytes(frames))
