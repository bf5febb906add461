"""Putting tasks through the rules."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial.lint.alignment.matrix import build_matrix
from seatrial.lint.catalogue import all_rules, chosen_rules
from seatrial.lint.dismissals import Dismissals
from seatrial.lint.facts.lone_rubric import LoneRubric, is_rubric_file, read_lone_rubric
from seatrial.lint.facts.stage import Stage, read_stages
from seatrial.lint.merging import merged
from seatrial.lint.results import SEVERITIES, Finding, Lint
from seatrial.lint.rule import Hit, Rule
from seatrial.lint.rules import rubrics
from seatrial.lint.settled import Settled, recall, with_results
from seatrial.task.loader import require_task
from seatrial.task.seatrial_toml.tables import Selection

T = TypeVar("T")

# With fewer tasks than this for each, a process costs more to start than it saves.
_TASKS_PER_PROCESS = 40
_MAX_PROCESSES = 6  # Each takes about 60 MB.


def lint_task(path: Path, selection: Selection | None = None, *, matrix: bool = True) -> Lint:
    """Lint one task. Whatever is wrong with it is a finding; only a bad selection raises."""
    chosen_rules([selection] if selection else [])
    try:
        require_task(path)
    except SeatrialError as error:
        return Lint(path, error=str(error))
    stages = read_stages(absolute(path))
    return lint_stages(path, stages, selection, matrix=matrix, settled=recall(path))


def lint_stages(
    path: Path,
    stages: Sequence[Stage],
    selection: Selection | None,
    *,
    matrix: bool,
    settled: Sequence[Settled] = (),
) -> Lint:
    dismissals = Dismissals(stages[0])
    rules = chosen_rules([*dismissals.selections, *([selection] if selection else [])])
    if isinstance(stages[0], LoneRubric):
        rules = [rule for rule in rules if rule in vars(rubrics).values()]

    suspected = (finding for rule in rules for finding in _findings(rule, stages))
    names = {rule.name for rule in rules}
    found = [dismissals.apply(one) for one in with_results(path, suspected, settled, names)]
    found.sort(key=lambda f: (SEVERITIES.index(f.severity), f.file, f.line or 0, f.id))
    # Each part is dismissed on its own first, so that its ID keeps its effect in any company.
    said = [
        dismissals.apply(finding) if finding.merged else finding
        for finding in merged(finding for finding in found if not finding.reason)
    ]
    findings = tuple(finding for finding in said if not finding.reason)
    accepted = tuple(finding for finding in (*found, *said) if finding.reason)
    parts = [part for finding in findings for part in finding.parts]
    matrices = tuple(build_matrix(stage, parts) for stage in stages) if matrix else ()
    return Lint(path, findings, accepted, matrices)


def lint_tasks(paths: Sequence[Path], selection: Selection, processes: int) -> Iterator[Lint]:
    """Findings alone, in the order of ``paths``. Each is a task, or a rubric's file."""
    chosen_rules([selection])
    yield from read_each(partial(_lint_path, selection=selection), paths, processes)


def _lint_path(path: Path, selection: Selection) -> Lint:
    if is_rubric_file(path):
        return lint_stages(path.parent, [read_lone_rubric(absolute(path))], selection, matrix=False)
    return lint_task(path, selection, matrix=False)


def read_each(read: Callable[[Path], T], paths: Sequence[Path], processes: int) -> Iterator[T]:
    """In the order of ``paths``, and in several processes where there are enough to pay."""
    processes = min(processes, _MAX_PROCESSES, len(paths) // _TASKS_PER_PROCESS)
    if processes < 2:
        yield from map(read, paths)
        return
    import signal
    from concurrent.futures import ProcessPoolExecutor

    # Ctrl-C is for this process to handle.
    pool = ProcessPoolExecutor(processes, None, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield from pool.map(read, paths, chunksize=8)
    finally:
        pool.shutdown(cancel_futures=True)


def _findings(rule: Rule, stages: Sequence[Stage]) -> Iterator[Finding]:
    seen = set()
    for stage in stages:
        if rule.group == "alignment" and not stage.has_instruction:
            continue  # Everything would be unstated.
        try:
            hits = list(rule.check(stage))
        except Exception as error:  # One rule, perhaps another package's, must not end a batch.
            yield _failure(rule, error)
            return
        for hit in hits:
            if (key := (hit.place.file, hit.subject or hit)) not in seen:
                seen.add(key)
                yield _finding(rule, hit, stage)


def _finding(rule: Rule, hit: Hit, stage: Stage) -> Finding:
    column, end_column = stage.sources.columns(hit.place, hit.subject)
    return Finding(
        rule.name,
        rule.group,
        hit.severity or rule.severity,
        hit.place.file,
        hit.place.line,
        hit.message,
        hit.advice,
        hit.subject,
        column,
        end_column,
        hit.fix,
    )


def _failure(failed: Rule, error: Exception) -> Finding:
    rule = all_rules()["not-analysed"]
    message = f"The rule {failed.name} failed on this task: {type(error).__name__}: {error}."
    advice = f"Report this to the rule's makers. `--ignore {failed.name}` turns it off."
    return Finding(
        rule.name, rule.group, "warning", "task.toml", None, message, advice, failed.name
    )
