"""Linting tasks again as their files change."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from seatrial.lint.results import Lint
from seatrial.task import expectations
from seatrial.task.loading import find_tasks

_SETTLE_MS = 200


def watch_tasks(
    paths: Sequence[Path], lint: Callable[[Sequence[Path]], list[Lint]]
) -> Iterator[list[Lint]]:
    """Every task's result, at once and after each change. Only changed tasks are read again."""
    from watchfiles import watch

    results: dict[Path, Lint] = {}
    # The first, empty, set of changes shows that the watch has begun, so no save is missed.
    for changes in watch(*paths, debounce=_SETTLE_MS, rust_timeout=100, yield_on_timeout=True):
        if results and not changes:
            continue
        changed = [Path(name).resolve() for _, name in changes]
        tasks = find_tasks(paths)
        stale = [task for task in tasks if task not in results or _is_touched(task, changed)]
        if stale or len(tasks) != len(results):
            results |= zip(stale, lint(stale), strict=True)
            results = {task: results[task] for task in tasks}
            yield list(results.values())


def _is_touched(task: Path, changed: Sequence[Path]) -> bool:
    folder = task.resolve()
    return any(file.is_relative_to(folder) or file.name == expectations.FILE for file in changed)
