"""What matters to a check and went unseen, so that the check cannot pass."""

import re
from collections.abc import Iterator, Sequence

from seatrial._util.plain_text import first_few
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.results import Evidence

_FINDING = re.compile(r"(step:[^:]*:)?unseen:")


def unseen(name: str, message: str, items: Sequence[str], advice: str) -> list[Evidence]:
    """It leaves the verdict inconclusive until the author, who can look, accepts it."""
    if not items:
        return []
    text = f"{message}: {first_few(items)}."
    return [Evidence("skipped", text, advice=advice, id=f"unseen:{name}")]


def is_unseen(item: Evidence) -> bool:
    return bool(_FINDING.match(item.id or ""))


def unread_work(facts: TaskFacts) -> list[Evidence]:
    advice = "Ask for fewer or smaller files, or try them with cases and accept this finding."
    return unseen("work", "Deliverables were too many to read", facts.unread_work, advice)


def hidden_parts(file: Deliverable) -> Iterator[str]:
    """What the two ends of a large file do not stand for."""
    if file.excerpt is None:
        return
    expected = formats.kind_of(file.path, None)
    if file.before == file.after:
        yield f"what the solution changes in the middle of {file.path}"
    elif formats.kind_of(file.path, file.after) == "sqlite":
        yield f"the rows of {file.path}, which is too large"
    elif expected not in ("text", "yaml", file.kind):
        yield f"the fields of {file.path}, which is too large"
    else:
        yield from (f"the field {key} of {file.path}" for key in file.excerpt.other_keys)
