"""Every row, and which of them apply to a task."""

from collections.abc import Callable, Collection

from seatrial.task.seatrial_toml.checklist import GRADERS, Grader
from seatrial.validity.results import ChecklistRow
from seatrial.validity.rows import any_task, code, judged, state, text
from seatrial.validity.rows.status import Grounds, decide
from seatrial.validity.task_evidence import TaskEvidence

GROUNDS: dict[str, Callable[[TaskEvidence], Grounds]] = {
    "T.1": any_task.tool_versions,
    "T.2": any_task.services_reached,
    "T.3": any_task.outages,
    "T.4": any_task.state_cleared,
    "T.5": any_task.truth_hidden,
    "T.6": any_task.frozen,
    "T.7": any_task.truth_checked,
    "T.8": any_task.solvable,
    "T.9": any_task.has_oracle,
    "T.10": any_task.no_exploit,
    "O.a.1": text.wording,
    "O.a.2": text.filler,
    "O.b.1": text.negation,
    "O.b.2": text.every_option,
    "O.b.3": text.guessing,
    "O.c.1": judged.judge_measured,
    "O.c.2": judged.judge_resists,
    "O.d.1": code.tests_verified,
    "O.d.2": code.tests_quality,
    "O.e.1": code.edge_cases,
    "O.e.2": code.varied_inputs,
    "O.e.3": code.sensitive,
    "O.f.1": code.code_runs,
    "O.f.2": code.not_flaky,
    "O.g.1": state.every_success,
    "O.g.2": state.unrelated_state,
    "O.g.3": state.trivial_edits,
    "O.h.1": text.format_stated,
    "O.h.2": text.guessing,
    "O.i.1": state.needs_work,
}


def rows_for(task: TaskEvidence, graders: Collection[Grader]) -> tuple[ChecklistRow, ...]:
    prefixes = ("T.", *(GRADERS[kind][0] for kind in graders))
    # The nearest file comes first, and wins.
    attested = {item.row: item.evidence for item in task.files.expectations.attest[::-1]}
    return tuple(
        decide(row, grounds(task), attested.get(row))
        for row, grounds in GROUNDS.items()
        if row.startswith(prefixes)
    )
