"""What each finding of the gate means. They are the ``### ID`` sections of the pages here.

A page's name begins with the question that its findings bear on, or is ``checks.md``. The section
``leak`` serves every ID such as ``leak:/app/x``, unless a longer name fits.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Concern = Literal["soundness", "tampering"]

CONCERNS: dict[Concern, str] = {
    "soundness": "Does it grade honest work rightly?",
    "tampering": "Can an agent win by attacking the grader?",
}

_SECTION = re.compile(r"^### (\S+)\n", re.MULTILINE)


@dataclass(frozen=True)
class Explanation:
    name: str
    concern: Concern | None
    """None for a check, which explains those of its findings that have no ID."""
    text: str

    @property
    def summary(self) -> str:
        return " ".join(self.text.partition("\n\n")[0].split())

    @property
    def markdown(self) -> str:
        kind = f"finding of the gate, {self.concern}" if self.concern else "check of the gate"
        return f"### {self.name}\n\n*{kind}*\n\n{self.text}\n"


@cache
def all_explanations() -> Mapping[str, Explanation]:
    found = {}
    for page in sorted(Path(__file__).parent.glob("*.md")):
        concern = next((name for name in CONCERNS if page.name.startswith(name)), None)
        _, *parts = _SECTION.split(page.read_text(encoding="utf-8"))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            found[name] = Explanation(name, concern, text.strip())
    return found


def explanation_of(finding: str) -> Explanation | None:
    """For a finding's ID as the gate prints it, or for the name of a check."""
    words = without_step(finding).split(":")
    names = (":".join(words[:length]) for length in range(len(words), 0, -1))
    return next(filter(None, map(all_explanations().get, names)), None)


def without_step(finding: str) -> str:
    """The ID by which a finding is accepted at every step."""
    return finding.split(":", 2)[-1] if finding.startswith("step:") else finding
