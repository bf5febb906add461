"""Taking the closing ``COPY . /tests`` off a verifier's Dockerfile.

The rest builds an image that an edit to the tests does not change, so its containers can be
started beforehand. The tests are then put into each, as that line would have put them.
"""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.files import read_text, write_atomic
from seatrial._util.tree import Entry, placed, read_tree
from seatrial.engines.protocol import ImageSource
from seatrial.task.dockerfile import Instruction, parse_dockerfile
from seatrial.task.ignore import dockerignore

_WHOLE_CONTEXT = re.compile(r"\./?\s+(/[\w./-]+)")


@dataclass(frozen=True)
class LastCopy:
    rest: ImageSource
    files: tuple[Entry, ...]


def split_last_copy(source: ImageSource, scratch: Path) -> LastCopy | None:
    """None unless that line is the last, and the only one that can read the build context."""
    if source.prebuilt:
        return None
    text = read_text(source.context / "Dockerfile")
    instructions = parse_dockerfile(text)
    if not instructions or list(filter(_reads_context, instructions)) != instructions[-1:]:
        return None
    last = instructions[-1]
    found = _WHOLE_CONTEXT.fullmatch(last.text.strip())
    if not found or last.keyword != "COPY" or last.flags:
        return None
    rest = "\n".join(text.split("\n")[: last.line - 1]) + "\n"
    # The folder keeps its name and the lines their numbers, since build errors quote both.
    context = scratch / hashlib.sha256(rest.encode()).hexdigest()[:32] / source.context.name
    if not (context / "Dockerfile").exists():
        context.mkdir(parents=True, exist_ok=True)
        write_atomic(context / "Dockerfile", rest)
    files = placed(read_tree(source.context, dockerignore(source.context)), found[1])
    return LastCopy(replace(source, context=context), tuple(files))


def _reads_context(instruction: Instruction) -> bool:
    return instruction.keyword in ("COPY", "ADD", "ONBUILD") or "mount" in instruction.flags
