"""The sections of an audit that are about the whole set."""

from collections import Counter
from collections.abc import Iterator, Sequence

from seatrial.results import bucket
from seatrial.task.seatrial_toml.checklist import GRADERS, ROWS
from seatrial.task.seatrial_toml.tables import Marks
from seatrial.validity import ChecklistRow, TaskAudit
from seatrial.validity.patterns import FEWEST_TASKS
from seatrial.validity.results import FLAG_KINDS, STATUSES, AgentScore, Shift
from seatrial.views import figures
from seatrial.views.audit.brief import PATTERNS, by_cause, by_row
from seatrial.views.audit.pieces import Layout, findings, flag_badge, note, say
from seatrial.views.document import Block, Fold, Heading, Items, Line, Table, TextSpan, prose
from seatrial.views.phrases import count
from seatrial.views.terminal import flat

_FLAGS = {
    "underspecified": "The tests demand something that the agent is never told.",
    "unsolvable": "Even right work cannot pass.",
    "leaky": "The agent can get at the answer, the tests or the solution.",
}
_FEW, _GIST = 4, 160


def claims(layout: Layout) -> Iterator[Block]:
    yield Heading("What it claims to measure")
    tasks = [task for task in layout.audit.tasks if task.marks]
    groups = list(bucket(tasks, lambda t: (t.capability, t.success, _marks_text(t.marks))).items())
    unstated = [TextSpan("Not stated", "doubt")]
    rows = [
        [
            [capability] if capability else unstated,
            [f"{success} " if success else "", marks],
            layout.names([task.name for task in own], _FEW),
        ]
        for (capability, success, marks), own in layout.first(groups)
    ]
    yield Table(("Capability", "What counts as success", "Tasks"), rows)
    yield from layout.rest(groups)
    if not all(task.capability and task.success for task in tasks):
        yield say("State `capability` and `success` in `seatrial.toml`, for a task or a folder.")


def flags(layout: Layout) -> Iterator[Block]:
    yield Heading("Flagged tasks")
    yield note(
        "Found: a trial or a lint error shows it. Suspected: a warning or a job points to it."
    )
    untried = sum(not task.was_tried and not task.error for task in layout.audit.tasks)
    unread = sum(bool(task.error) for task in layout.audit.tasks)
    gaps = f" For {count(untried, 'task')}, only lint has looked." if untried else ""
    gaps += f" {count(unread, 'task')} could not be read." if unread else ""
    for kind in FLAG_KINDS:
        flagged = [(t, flag) for t in layout.audit.tasks for flag in t.flags if flag.kind == kind]
        flagged.sort(key=lambda pair: not pair[1].proved)
        yield Heading(f"{kind.title()}: {len(flagged)} of {len(layout.audit.tasks)}", 3)
        meaning = _FLAGS[kind] if flagged else "Nothing points to this."
        yield note(meaning + gaps)
        for task, flag in layout.first(flagged):
            passes = (
                [note("Agents passed {} of {} tries.".format(*task.agents))] if task.agents else []
            )
            gist = TextSpan(f" {flat(flag.evidence[0].message, _GIST)}", "quiet")
            is_open = len(flagged) <= _FEW
            summary: Line = [
                flag_badge(flag),
                " ",
                TextSpan(task.name, "strong"),
                "" if is_open else gist,
            ]
            blocks = [*findings(flag.evidence), *passes]
            yield Fold(summary, blocks, is_open=is_open)
        yield from layout.rest(flagged)


def checklist(layout: Layout) -> Iterator[Block]:
    tasks = layout.audit.tasks
    yield Heading("Graders and the checklist")
    kinds = {
        title: [t.name for t in tasks if kind in t.graders] for kind, (_, title) in GRADERS.items()
    }
    kinds["Not classified"] = [task.name for task in tasks if not task.graders and not task.error]
    rows = [
        [[name], [str(len(own))], layout.names(own, _FEW)] for name, own in kinds.items() if own
    ]
    yield Table(("Output and grader", "Tasks", "Such as"), rows)
    if kinds["Not classified"]:
        yield say("Those not classified get only the T rows. Set `graders` in `seatrial.toml`.")
    yield note(
        "The rows are those of the Agentic Benchmark Checklist (Zhu et al., 2025). Each figure "
        "counts tasks. Measured: a trial, or a reading of the files, bears the row out. Attested: "
        "it rests on the author's word."
    )
    header = ("Row", "", *(status.capitalize() for status in STATUSES), "To assess the rest")
    pairs = by_row(layout.audit)
    yield Table(header, [_counts(row, [one for _, one in own]) for row, own in pairs.items()])
    for row, own in pairs.items():
        if failed := [(task, one) for task, one in own if one.status == "failed"]:
            summary: Line = [
                TextSpan(f"✗ {row}", "bad"),
                f" fails for {count(len(failed), 'task')}",
            ]
            yield Fold(summary, list(_by_cause(layout, failed)))


def patterns(layout: Layout) -> Iterator[Block]:
    audit = layout.audit
    yield Heading("Across the set")
    known = f"Answers were compared for {audit.n_answers} of {len(audit.tasks)} tasks"
    yield note(f"{known}. Copies count once, and what chance could explain is left out.")
    if any(not task.was_tried and not task.error for task in audit.tasks):
        yield note("With no trial, an answer is known only where it is a literal in the files.")
    if audit.commonest_answer and audit.commonest_answer[1] > 1:
        answer, number = audit.commonest_answer
        yield say(f"The commonest answer, {answer}, is right for {number} of {audit.n_answers}.")
    found = bucket(audit.patterns, lambda pattern: str(pattern.kind))
    for kind, title in PATTERNS.items():
        own = found.get(kind, [])
        is_blind = kind != "near-duplicates" and audit.n_answers < FEWEST_TASKS
        result = count(len(own), "group") if own else "not assessed" if is_blind else "none found"
        yield Heading(f"{title}: {result}", 3)
        lines = [
            [*layout.names(p.tasks), ". ", TextSpan(p.message + _chance(p.p_value), "quiet")]
            for p in layout.first(own)
        ]
        yield from [Items(lines), *layout.rest(own)] if own else []


def scores(layout: Layout) -> Iterator[Block]:
    yield Heading("How repairs and filtering moved the scores")
    shifts = bucket(layout.audit.shifts, lambda shift: shift.kind)
    yield Heading("Repairs", 3)
    if repairs := shifts.get("repair"):
        header = ("Agent", "Before", "After", "Change, on the tasks of both")
        yield Table(header, [_shift(shift) for shift in repairs])
        if warnings := [[f"{s.agent}: {warning}"] for s in repairs for warning in s.warnings]:
            yield Items(warnings)
    else:
        yield say("Not assessed. Give the same agent's jobs with `--before OLD --job NEW`.")
    yield Heading("Leaving out the tasks with a flaw found", 3)
    if filters := shifts.get("filter"):
        header = ("Agent", "All tasks", "Without those", "Kept tasks less dropped ones")
        yield Table(header, [_shift(shift) for shift in filters])
    else:
        yield say("Not assessed. Give a job on these tasks with `--job`.")
    if shifts:
        yield note("Mean rewards, with 95% intervals that allow for tries of one task being alike.")


def _marks_text(marks: Marks | None) -> str:
    full = marks.full if marks else 1
    named = full if isinstance(full, dict) else {"a reward": full}
    return f"The tests give {' and '.join(f'{key} of {value:g}' for key, value in named.items())}."


def _counts(row: str, own: Sequence[ChecklistRow]) -> list[Line]:
    statuses = Counter(one.status for one in own)
    cells: list[Line] = [
        [TextSpan(str(n), "bad") if status == "failed" else str(n)]
        if (n := statuses[status])
        else []
        for status in STATUSES
    ]
    advice = Counter(one.advice for one in own if one.status == "not assessed").most_common(1)
    return [[row], [ROWS[row]], *cells, prose(advice[0][0]) if advice else []]


def _by_cause(layout: Layout, failed: Sequence[tuple[TaskAudit, ChecklistRow]]) -> Iterator[Block]:
    causes = by_cause(failed)
    yield Items(
        [
            [*prose(cause), " In: ", *layout.names(names), "."]
            for cause, names in layout.first(causes)
        ]
    )
    yield from layout.rest(causes)


def _chance(p_value: float | None) -> str:
    return "" if p_value is None else " p < 0.001." if p_value < 0.001 else f" p = {p_value:.3f}."


def _shift(shift: Shift) -> list[Line]:
    gap, dropped = shift.difference, f"{count(len(shift.dropped), 'task')} dropped"
    sizes = (
        f"{count(shift.n_paired, 'task')} paired, {dropped}" if shift.kind == "repair" else dropped
    )
    change = f"{figures.gap_text(gap)}; {figures.significance_text(gap)}. " if gap else ""
    return [
        [shift.agent],
        _score(shift.before),
        _score(shift.after),
        [change, TextSpan(sizes, "quiet")],
    ]


def _score(score: AgentScore) -> Line:
    tasks = count(score.mean.n_tasks if score.mean else 0, "task")
    errors = f", and {score.n_errors} with no reward" if score.n_errors else ""
    sizes = f"{count(score.n_trials, 'trial')} of {tasks}{errors}"
    return [f"{figures.with_interval(score.mean)} ", TextSpan(sizes, "quiet")]
