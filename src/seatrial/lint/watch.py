"""Linting tasks again as their files change."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from seatrial._util.files import absolute
from seatrial._util.hashes import stamp_of
from seatrial.lint.results import Lint
from seatrial.task import find_tasks, seatrial_toml
from seatrial.task.seatrial_toml.file import folders_above

_SETTLE_MS = 200


def watch_tasks(
    paths: Sequence[Path], lint: Callable[[Sequence[Path]], list[Lint]]
) -> Iterator[list[Lint]]:
    """Every task's result, at once and after each change. Only changed tasks are read again."""
    from watchfiles import watch

    results: dict[Path, Lint] = {}
    shared = _shared_files(paths)
    # The first, empty, set of changes shows that the watch has begun, so no save is missed.
    for changes in watch(*paths, debounce=_SETTLE_MS, rust_timeout=100, yield_on_timeout=True):
        before, shared = shared, _shared_files(paths)
        changed = [Path(name).resolve() for _, name in changes]
        changed += [file for file, _ in before ^ shared]
        if results and not changed:
            continue
        tasks = find_tasks(paths)
        stale = [task for task in tasks if task not in results or _is_touched(task, changed)]
        if stale or len(tasks) != len(results):
            results |= zip(stale, lint(stale), strict=True)
            results = {task: results[task] for task in tasks}
            yield list(results.values())


def _shared_files(paths: Sequence[Path]) -> set[tuple[Path, str]]:
    """Each ``seatrial.toml`` above what is watched, with its stamp."""
    files = [folder / seatrial_toml.FILE for p in paths for folder in folders_above(absolute(p))]
    found = set()
    for file in files:
        with suppress(OSError):
            found.add((file, stamp_of(file.stat())))
    return found


def _is_touched(task: Path, changed: Sequence[Path]) -> bool:
    folder = task.resolve()
    return any(file.is_relative_to(folder) or file.name == seatrial_toml.FILE for file in changed)
