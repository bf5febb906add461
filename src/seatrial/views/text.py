"""Results for a terminal. Built from `Text`, so nothing in them is read as markup."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent

from rich.text import Text

from seatrial._util.files import short_path
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.gate.unseen import is_unseen
from seatrial.results.diagnosis import last_lines
from seatrial.results.logs import plain
from seatrial.results.records import Job, Trial
from seatrial.results.sidecar_files import sidecar_files
from seatrial.views import phrases

_STYLES = {"good": "green", "bad": "red", "doubt": "yellow", "quiet": "dim"}
_SHOWN_ROWS = 20
_DETAILED_LEADS = 3


def gate_lines(gate: Gate) -> Iterator[Text]:
    engine = "; ".join(filter(None, (phrases.engine_text(gate), phrases.cache_text(gate))))
    title = line(short_path(gate.path), style="bold")
    yield Text.assemble(
        title, "  ", _status(gate.verdict), line(engine and f"({engine})", 2, "dim")
    )
    told: set[str] = set()
    for check in gate.checks:
        status = _status(check.status, width=9)
        yield Text.assemble("  ", status, f" {check.name:<9}", line(check.summary))
        yield from _check_lines(check, told)
    for name in gate.pending:
        yield Text.assemble("  ", _status("skipped", width=9), f" {name:<9}It did not finish.")
    yield from _not_tried_lines(gate)
    if hint := phrases.settle_hint(gate):
        yield line(hint, 2, "dim")


def _not_tried_lines(gate: Gate) -> Iterator[Text]:
    if gate.not_tried:
        yield line("Not tried:", 2, "dim")
        yield from (line(text, 4, "dim") for text in gate.not_tried)


def diff_lines(diff: str) -> Iterator[Text]:
    for row in diff.splitlines():
        yield line(row, style={"+": "green", "-": "red", "@": "cyan"}.get(row[:1], ""))


def hardening_lines(hardening: Hardening) -> Iterator[Text]:
    yield from diff_lines(hardening.diff)
    yield Text()
    yield from (line(f"Repair: {repair}") for repair in hardening.repairs)
    if hardening.diff:
        yield Text(f"\n  {'':<9}{'before':<10}after", "bold")
        for before, after in hardening.comparison:
            statuses = (_status(check.status, width=10) for check in (before, after))
            yield Text.assemble(f"  {before.name:<9}", *statuses, line(after.summary))
        yield from _not_tried_lines(hardening.after)
        yield Text()
    yield from (line(note) for note in hardening.notes)
    for finding in hardening.left_open:
        yield line(
            f"Not closed: [{finding.id or finding.status}] {finding.message} {finding.advice}",
            style="yellow",
        )
    yield line(phrases.hardening_summary(hardening), style="bold")


def gates_summary(gates: Sequence[Gate]) -> Text:
    verdicts = Counter(gate.verdict for gate in gates)
    counts = ", ".join(f"{verdicts[name]} {name}" for name in ("pass", "fail", "inconclusive"))
    return line(f"{phrases.count(len(gates), 'task')}: {counts}.", style="bold")


def job_lines(job: Job) -> Iterator[Text]:
    told: set[tuple[object, ...]] = set()
    folders = {trial.task_path for trial in job.trials}
    for trial in job.trials:
        yield _trial_row(trial, with_folder=len(folders) > 1)
        if trial.error and (trial.task_path, trial.error) not in told:
            told.add((trial.task_path, trial.error))
            yield line(str(trial.error), 4, "yellow")
    if len(job.trials) == 1:
        yield from _trial_details(job.trials[0])
    yield Text()
    yield line(phrases.job_summary(job), style="bold")
    if len(means := job.means) > 1:
        yield line(f"By key: {', '.join(f'{key} {mean:.3g}' for key, mean in means.items())}.")
    yield line(f"The job is in {short_path(job.path)}")


def line(text: str, margin: int = 0, style: str = "") -> Text:
    return Text(indent(plain(text), " " * margin), style)


def _status(status: str, word: str | None = None, width: int = 0) -> Text:
    mark = phrases.MARKS[status]
    return line(f"{mark} {word or status}".ljust(width), style=_STYLES[phrases.TONES[mark]])


def _check_lines(check: Check, told: set[str]) -> Iterator[Text]:
    """``told`` holds the errors that an earlier check has shown, such as a failed build."""
    leads = 0
    for evidence in check.evidence:
        leads += evidence.status == "review"
        if evidence.status == "pass":
            if check.name == "oracle" and len(evidence.trials) != 1:
                yield line(evidence.message, 6, "dim")
        elif evidence.status == "review" and evidence.id and leads > _DETAILED_LEADS:
            yield line(f"review [{evidence.id}] {evidence.message}", 6)
        elif evidence.status not in ("error", "skipped") or not _is_told(evidence, told):
            told.add(evidence.message)
            yield from _evidence_lines(evidence)


def _is_told(evidence: Evidence, told: set[str]) -> bool:
    """A failed build, say, stops every check at every step."""
    return evidence.message.endswith(tuple(told))


def _evidence_lines(evidence: Evidence) -> Iterator[Text]:
    if evidence.status == "accepted":
        yield line(f"accepted [{evidence.id}] {evidence.message} {evidence.reason}", 6, "dim")
        return
    place = phrases.place_text(evidence)
    lead = f"{evidence.status} [{evidence.id}] " if evidence.id else ""
    if evidence.status in ("warning", "skipped", "error") and not is_unseen(evidence):
        lead = f"{evidence.status}: "
    repeats_place = not place or place in evidence.message.partition("\n")[0]
    yield line(f"{lead}{'' if repeats_place else f'{place}: '}{evidence.message}", 6)
    if evidence.quote:
        yield line(evidence.quote, 10, "cyan")
    if evidence.advice:
        yield line(evidence.advice, 6)
    if evidence.trials and evidence.status in ("fail", "review"):
        yield line(f"Rerun: {phrases.rerun_command(evidence.trials[0])}", 6, "dim")


def _trial_row(trial: Trial, *, with_folder: bool) -> Text:
    tests, steps = phrases.tests_text(trial), phrases.steps_text(trial)
    result = f"steps: {steps}" if steps else tests and f"tests: {tests}"
    facts = [str(trial.group), result, f"{trial.seconds or 0:.1f} s"]
    facts += ["approximate"] if trial.approximate else []
    status = _status(phrases.trial_status(trial), phrases.reward_text(trial), 12)
    return Text.assemble(
        status,
        " ",
        line(short_path(trial.task_path) if with_folder else trial.name),
        line("  ".join(filter(None, facts)), 2, "dim"),
    )


def _trial_details(trial: Trial) -> Iterator[Text]:
    if not trial.steps:
        yield from _turn_details(trial)
        return
    for step in trial.steps:
        status = _status(phrases.trial_status(step), phrases.reward_text(step))
        yield Text.assemble("\n", line(f"Step {step.step}", style="bold underline"), "  ", status)
        if step.error and step.error.message not in str(trial.error):
            yield line(str(step.error), 2, "yellow")
        for row in _turn_details(step):
            yield Text("\n").join(Text("  ") + part for part in row.split() if part)
    yield from (line(f"\nStep {name} did not run.", style="dim") for name in trial.steps_not_run)
    yield from (line(note) for note in trial.notes)


def _turn_details(trial: Trial) -> Iterator[Text]:
    tests = sorted(trial.tests, key=lambda test: test.status == "passed")
    sections = {
        "Tests": [
            Text.assemble("  ", _status(t.status), line(f"{t.name}  {_first_line(t.message)}", 1))
            for t in tests
        ],
        "Changed files": [line(f"{c.kind:<9}{c.path}", 2) for c in trial.changes or ()],
        "Collected from services": [
            line(f"{file.service}  {file.path}", 2) for file in sidecar_files(trial.path)
        ],
        "End of the agent's output": _tail(trial.agent_output),
        "End of the verifier's output": [] if tests else _tail(trial.verifier_output),
        "Notes": [line(note, 2) for note in trial.notes],
    }
    for title, lines in sections.items():
        if lines:
            yield Text(f"\n{title}", "bold")
            yield from lines[:_SHOWN_ROWS]
            if len(lines) > _SHOWN_ROWS:
                yield line(f"and {len(lines) - _SHOWN_ROWS} more", 2, "dim")


def _first_line(text: str) -> str:
    return text.partition("\n")[0][:200]


def _tail(output: str) -> list[Text]:
    return [line(last_lines(output, 10), 2)] if output.strip() else []
