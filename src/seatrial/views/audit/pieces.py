"""What the sections of an audit share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from seatrial._util.files import short_path
from seatrial.analysis.attempts import is_an_agent
from seatrial.gate import Evidence
from seatrial.results import Trial
from seatrial.validity import Audit, TaskAudit
from seatrial.validity.results import RowStatus, TaskFlag
from seatrial.views import phrases
from seatrial.views.document import Block, Line, Paragraph, Quote, TextSpan, prose

T = TypeVar("T")

BADGES: dict[RowStatus, TextSpan] = {
    "measured": TextSpan("✓ measured", "good"),
    "attested": TextSpan("✎ attested", "neutral"),
    "failed": TextSpan("✗ failed", "bad"),
    "not assessed": TextSpan("? not assessed", "doubt"),
}
FOUND, SUSPECTED = TextSpan("✗ found", "bad"), TextSpan("? suspected", "doubt")

_FINDINGS = {"fail": FOUND, "accepted": TextSpan("- accepted", "neutral")}
_SHOWN_FINDINGS = 8


@dataclass(frozen=True)
class Layout:
    """How much of an audit a document has room for."""

    audit: Audit
    n_listed: int
    """The most entries in any list."""
    n_detailed: int
    """The most tasks whose checklists are written out."""

    @cached_property
    def detailed(self) -> list[TaskAudit]:
        """Where there are too many, those with the most to show."""
        by_need = sorted(
            self.audit.tasks,
            key=lambda task: (not task.was_tried, not any(flag.proved for flag in task.flags)),
        )
        chosen = {task.name for task in by_need[: self.n_detailed]}
        return [task for task in self.audit.tasks if task.name in chosen]

    @cached_property
    def anchors(self) -> dict[str, str]:
        return {task.name: f"task-{n}" for n, task in enumerate(self.detailed, 1)}

    def name(self, task: str) -> str | TextSpan:
        return TextSpan(task, "link", self.anchors[task]) if task in self.anchors else task

    def names(self, tasks: Sequence[str], most: int | None = None) -> Line:
        shown = tasks[: most or self.n_listed]
        pieces = [piece for task in shown for piece in (", ", self.name(task))][1:]
        if len(shown) < len(tasks):
            pieces.append(f" and {len(tasks) - len(shown)} more")
        return pieces

    def first(self, things: Sequence[T]) -> Sequence[T]:
        return things[: self.n_listed]

    def rest(self, things: Sequence[object]) -> list[Block]:
        return more_text(len(things) - self.n_listed)


def more_text(number: int) -> list[Block]:
    return [note(f"The JSON has {number} more.")] if number > 0 else []


def note(text: str) -> Paragraph:
    return Paragraph([TextSpan(text, "quiet")])


def say(text: str) -> Paragraph:
    return Paragraph(prose(text))


def flag_badge(flag: TaskFlag) -> TextSpan:
    return FOUND if flag.proved else SUSPECTED


def findings(evidence: Sequence[Evidence], most: int = _SHOWN_FINDINGS) -> Iterator[Block]:
    for item in evidence[:most]:
        place: Line = [TextSpan(phrases.place_text(item), "code"), " "] if item.file else []
        name: Line = [" ", TextSpan(f"[{item.id}]", "quiet")] if item.id else []
        yield Paragraph(
            [_FINDINGS.get(item.status, SUSPECTED), " ", *place, *prose(item.message), *name]
        )
        yield from [Quote(item.quote)] if item.quote.strip() else []
        if item.reason or item.advice:
            yield say(f"The author: {item.reason}" if item.reason else item.advice)
        yield from [Paragraph(proof(item.trials))] if item.trials else []
    yield from more_text(len(evidence) - most)


def proof(trials: Sequence[Trial]) -> Line:
    """A trial of ours can be rerun. One from an agent's job can be opened."""
    first = trials[0]
    more = f", and {phrases.count(len(trials) - 1, 'more trial')}" if trials[1:] else ""
    how = phrases.rerun_command(first) if not is_an_agent(first) else short_path(first.path)
    return [
        TextSpan(f"Proof ({phrases.reward_text(first)}{more}): ", "quiet"),
        TextSpan(how, "code"),
    ]
