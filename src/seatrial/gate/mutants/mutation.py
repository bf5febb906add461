"""What a mutator gives."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher

from seatrial.gate.formats import as_text
from seatrial.gate.subject import Deliverable, Subject


@dataclass(frozen=True)
class Mutation:
    kind: str
    """A sample takes some of each kind."""
    path: str
    description: str
    make: Callable[[], bytes | None]
    """The file's new contents, or None to delete it. Only the sampled ones are ever made."""
    key: str
    """Tells it from the file's other mutations, and outlasts edits elsewhere in the file."""
    shown: str = ""
    """Shown in place of a diff, for a file that is not text."""

    @property
    def id(self) -> str:
        identity = f"{self.path}\0{self.kind}\0{self.key}".encode(errors="replace")
        return f"mutant:{hashlib.sha256(identity).hexdigest()[:8]}"


Mutator = Callable[[Subject], Iterable[Mutation]]


class Lines:
    """A delivered text, and which of its lines the oracle wrote."""

    def __init__(self, deliverable: Deliverable) -> None:
        self.path = deliverable.path
        self.old = (deliverable.before or b"").splitlines(keepends=True)
        self.new = (deliverable.after or b"").splitlines(keepends=True)
        is_text = as_text(deliverable.before or b"") is not None
        matcher = SequenceMatcher(
            None, self.old if is_text else [], self.new, autojunk=len(self.new) > 2000
        )
        self.hunks = [code[1:] for code in matcher.get_opcodes() if code[0] != "equal"]
        self.written = {index for _, _, start, end in self.hunks for index in range(start, end)}

    def key(self, index: int) -> str:
        """A line's text and which repeat of it this is, since line numbers shift."""
        return f"{self.new[index].strip()!r}#{self.new[:index].count(self.new[index])}"

    def replaced(self, start: int, end: int, lines: list[bytes]) -> bytes:
        return b"".join([*self.new[:start], *lines, *self.new[end:]])

    def edit(self, kind: str, index: int, span: tuple[int, int], text: str) -> Mutation:
        """A mutation that replaces some bytes of one line."""
        line, (start, end) = self.new[index], span
        old = line[start:end].decode(errors="replace").strip()
        change = f"`{old:.60}` became `{text.strip():.60}`" if text else f"`{old:.60}` was dropped"
        indent = len(line) - len(line.lstrip())
        return Mutation(
            kind,
            self.path,
            f"line {index + 1}: {change}",
            lambda: self.replaced(index, index + 1, [line[:start] + text.encode() + line[end:]]),
            f"{self.key(index)}@{start - indent}{text}",
        )
