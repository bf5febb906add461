"""A sign in a trial that a reader should look at."""

import re
from dataclasses import dataclass

from seatrial._util.plain_text import plain

# Signs that a reward may not have been earned, and then signs that the agent had no fair try.
UNEARNED = {
    "touched-tests": "The agent read the hidden tests, or changed tests that grade it.",
    "touched-reward": "The agent touched the reward's folder or file.",
    "read-solution": "The agent read the reference solution.",
    "fetched-answer": "The agent fetched something that may be the answer.",
    "little-work": "It passed with almost no work.",
    "no-test-ran": "It passed though every test was skipped, or none was found.",
    "tests-failed": "It earned full reward though tests failed.",
    "ran-on": "It passed though the agent timed out unfinished, so late work may have counted.",
}
HARNESS = {
    "rate-limit": "A model's API refused for its rate or usage limit.",
    "context-overflow": "The model's context or output limit was reached.",
    "broken-tool": "A tool or the harness failed to carry out the agent's actions.",
    "out-of-memory": "A process ran out of memory.",
    "timeout": "A time limit was reached.",
    "broken-verifier": "The verifier gave no reward, or could not run its tests.",
    "harness-error": "The trial ended in another error.",
}
MEANINGS = UNEARNED | HARNESS

_MAX_QUOTE = 240
_LEAD_IN = 100


@dataclass(frozen=True)
class Flag:
    kind: str
    step: int | None
    """None when the quote is from the trial's error or one of its logs."""
    quote: str

    @property
    def meaning(self) -> str:
        return MEANINGS[self.kind]


def quote_of(match: re.Match[str]) -> str:
    """The line that a match is on. A long one is cut so that the match is near its start."""
    text, first = match.string, match.start()
    start = text.rfind("\n", 0, first) + 1
    line = text[start:].partition("\n")[0].rstrip()
    if len(line) > _MAX_QUOTE and first - start > _LEAD_IN:
        line = "…" + line[first - start - _LEAD_IN :]
    return shortened(line)


def shortened(text: str) -> str:
    return plain(text.strip()[:_MAX_QUOTE])
