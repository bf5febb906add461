"""What tests in any language have in common."""

import re
from collections.abc import Iterator

from seatrial.gate.strengthening.comparisons import Comparison
from seatrial.gate.strengthening.states import StateTest
from seatrial.gate.witnesses.likeness import Likeness
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.uses import Launch, Reply, Words

Item = Choice | Comparison | StateTest


def outputs_to_compare(choice: Choice, step: int, likeness: Likeness) -> Iterator[tuple[str, str]]:
    """Only those in which a wrong answer differs. The wording of the rest may be free."""
    reply = choice.probe.expected[step]
    others = [got[step] for got in choice.got.values() if len(got) > step]
    for name, text in reply.value.items() if reply.kind == "output" else ():
        alone = Reply("output", {name: text})
        theirs = (Reply("output", {name: o.value.get(name)}) for o in others if o.kind == "output")
        differs = any(not likeness.same(got, alone) for got in theirs)
        if text is not None and name != "status" and (differs or not choice.got):
            yield name, text


def status_of(choice: Choice, step: int) -> int:
    reply = choice.probe.expected[step]
    return int(reply.value.get("status", 0) if reply.kind == "output" else reply.value)


def command_line(launch: Launch, words: Words | list[str]) -> list[str]:
    return [*(["env", *map("=".join, launch.variables)] if launch.variables else []), *words]


def subject_of(item: Item) -> str:
    if isinstance(item, StateTest):
        return "system_state"
    name = item.probe.use.subject if isinstance(item, Choice) else item.path.rpartition("/")[2]
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "work"
