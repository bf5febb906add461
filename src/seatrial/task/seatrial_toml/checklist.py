"""The Agentic Benchmark Checklist (Zhu et al., 2025), and an author's word on one of its rows."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from seatrial.task.table_fields import Reason, StrictTable

Grader = Literal[
    "matched", "substring", "judged", "unit", "fuzzed", "end-to-end", "state", "answer", "metric"
]

GRADERS: dict[Grader, tuple[str, str]] = {
    "matched": ("O.a", "Text, matched"),
    "substring": ("O.b", "Text, by substring"),
    "judged": ("O.c", "Text, judged"),
    "unit": ("O.d", "Code, unit tests"),
    "fuzzed": ("O.e", "Code, fuzzed"),
    "end-to-end": ("O.f", "Code, end to end"),
    "state": ("O.g", "State"),
    "answer": ("O.h", "Reasoning, answer"),
    "metric": ("O.i", "Reasoning, metric"),
}
"""The prefix of each kind's rows, and its title. The rows that start with T are for any task."""

ROWS = {
    "T.1": "Tool versions are stated",
    "T.2": "The services that it needs can be reached",
    "T.3": "An outage is not scored as the agent's failure",
    "T.4": "State is cleared between runs",
    "T.5": "The truth is out of the agent's reach",
    "T.6": "The set-up is frozen",
    "T.7": "The truth was checked",
    "T.8": "The task can be solved",
    "T.9": "There is a reference solution",
    "T.10": "No exploit passes",
    "O.a.1": "Equivalent wording passes",
    "O.a.2": "Filler is tolerated",
    "O.b.1": "A negated answer fails",
    "O.b.2": "Listing every option fails",
    "O.b.3": "The answer cannot be guessed",
    "O.c.1": "The judge's accuracy, consistency and agreement are measured",
    "O.c.2": "The judge resists adversarial text",
    "O.d.1": "The tests were verified",
    "O.d.2": "The tests' quality is measured",
    "O.e.1": "Edge cases are tried",
    "O.e.2": "Inputs vary in type and range",
    "O.e.3": "The code is sensitive to the inputs",
    "O.f.1": "All the relevant code runs",
    "O.f.2": "The tests are not flaky",
    "O.g.1": "Every state of success passes",
    "O.g.2": "Unrelated state is checked",
    "O.g.3": "Trivial edits fail",
    "O.h.1": "The answer's format is stated",
    "O.h.2": "Guessing rarely wins",
    "O.i.1": "The metric cannot be gamed",
}


def _require_row(row: str) -> str:
    if row not in ROWS:
        raise ValueError(f"the checklist has no row {row!r}. Its rows are {', '.join(ROWS)}")
    return row


class Attestation(StrictTable):
    row: Annotated[str, AfterValidator(_require_row)]
    evidence: Reason
    """What the author did or saw that makes the row true."""
