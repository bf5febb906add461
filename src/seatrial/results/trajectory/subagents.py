"""What a trial spent, with each of its subagents counted once.

Harbor's own agents fold their subagents into the totals that they record, and others do not.
Nothing marks which, so the totals are held against the steps.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from seatrial.results.logs import is_file_within, phase_folders
from seatrial.results.records import Trial
from seatrial.results.trajectory.files import read_trajectory
from seatrial.results.trajectory.records import Trajectory
from seatrial.results.usage import Usage

_Stamps = tuple[tuple[Path, int, int], ...]


def with_whole_usage(trial: Trial) -> Trial:
    """For a trial whose ``usage`` is as its result records it."""
    if not trial.steps:
        return replace(trial, usage=_usage_in(trial.path, trial.usage, _stamps(trial.path)))
    steps = tuple(map(with_whole_usage, trial.steps))
    return replace(trial, steps=steps, usage=_most([trial.usage, _sum(s.usage for s in steps)]))


def _stamps(folder: Path) -> _Stamps:
    files = (file for top in phase_folders(folder, "agent") for file in top.glob("*traj*.json"))
    with suppress(OSError):
        found = {file: file.stat() for file in files if is_file_within(file, folder)}
        return tuple((file, info.st_mtime_ns, info.st_size) for file, info in found.items())
    return ()


@lru_cache(maxsize=20_000)  # A running job is read again and again.
def _usage_in(folder: Path, recorded: Usage, stamps: _Stamps) -> Usage:
    if not stamps:
        return recorded
    has_totals = recorded.tokens is not None
    if has_totals and len(stamps) == 1 and not _names_subagents(stamps[0][0]):
        return recorded
    run = read_trajectory(folder)
    return _whole(run, recorded) if not has_totals or any(_subagents(run)) else recorded


def _names_subagents(file: Path) -> bool:
    """Far quicker than parsing it."""
    word, tail = b'"subagent_trajector', b""
    with suppress(OSError), file.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            if word in tail + chunk:
                return True
            tail = chunk[-len(word) :]
    return False


def _whole(run: Trajectory, recorded: Usage) -> Usage:
    stated = _most([recorded, run.totals])
    own = _sum(step.usage for step in run.steps if not step.copied)
    below = _sum(_whole(subagent, Usage()) for subagent in _subagents(run))
    if _leaves_out(stated, own, below):
        return _sum([_most([stated, own]), below])
    return _most([stated, _sum([own, below])])


def _leaves_out(stated: Usage, own: Usage, below: Usage) -> bool:
    """Whether the totals are of the agent alone. Where nothing shows that, they are of all."""
    for total, steps, subagents in (
        (stated.tokens, own.tokens, below.tokens),
        (stated.cost_usd, own.cost_usd, below.cost_usd),
    ):
        if total is not None and subagents:
            return total < subagents if steps is None else total - steps < subagents / 2
    return False


def _subagents(run: Trajectory) -> Iterator[Trajectory]:
    """Of the files that no step names, a copy is not one, nor is a run of the verifier's."""
    results = (result for step in run.steps if not step.copied for result in step.all_results)
    named = [subagent for result in results for subagent in result.subagents]
    yield from named
    seen = set(map(_identity, [run, *named]))
    for other in run.subagents:
        is_the_agents = "agent" in Path(other.file).parts[:3]
        if is_the_agents and _identity(other) not in seen:
            seen.add(_identity(other))
            yield other


def _identity(run: Trajectory) -> object:
    paid = (step for step in run.steps if step.usage != Usage() and not step.copied)
    return run.ids, next(((s.timestamp, s.message, s.usage) for s in paid), run.totals)


def _sum(usages: Iterable[Usage]) -> Usage:
    return Usage.combined(usages, sum)


def _most(usages: Iterable[Usage]) -> Usage:
    return Usage.combined(usages, max)
