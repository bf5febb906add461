"""One look into a task's container: what the agent can read, and what the oracle changes."""

import os
import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from seatrial._util.files import read_text
from seatrial._util.tree import Entry, is_within
from seatrial.engines.protocol import Change, Services, TimedOutError, Wiring
from seatrial.gate.deliverables import container_files, formats, priorities, system_files
from seatrial.gate.deliverables.excerpts import Excerpt
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH, Priorities, within_budget
from seatrial.task import StepFolder, TaskFolder
from seatrial.trial import artifacts
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.artifacts import Collected
from seatrial.trial.changes import Baseline, agent_changes
from seatrial.trial.containers.container import BETWEEN_PHASES_SECONDS, Container, JobContext
from seatrial.trial.result_cache import ResultCache
from seatrial.trial.step_start import agents_container

Contents = Mapping[str, Entry | Excerpt]

_LONE_VALUE = re.compile(r"""\s*(?:\{\s*"[^"]*"\s*:\s*"?)?([^\s"',;}]{1,201})"?\s*\}?\s*""")
_MAX_LONE_VALUES = 200


@dataclass(frozen=True)
class FileChange:
    path: str
    before: bytes | None
    """None for a new file."""
    after: bytes | None
    """None for a deleted file."""
    mode: int = 0o644
    excerpt: Excerpt | None = None
    """For a large file, of which `after` has only the two ends."""
    was_large: bool = False
    """Whether `before` has only the two ends."""


@dataclass(frozen=True)
class Survey:
    workdir: str
    files: Mapping[str, Entry]
    """What the agent can read at the start, less the base system and what is `unread`."""
    unread: Mapping[str, int]
    """The sizes of the files that were too large or many to read whole."""
    variables: Mapping[str, str]
    programs: frozenset[str]
    git_objects: Mapping[str, bytes]
    """For each repository, the output of ``git cat-file --batch``."""
    untouched: tuple[Collected, ...]
    """The artifacts before any work."""
    solved: tuple[Collected, ...] = ()
    changes: tuple[FileChange, ...] = ()
    leaves_processes: bool = False
    earlier_work: frozenset[str] = frozenset()
    """The files that the oracle wrote in earlier steps, as an agent would have."""
    wiring: Wiring = field(default_factory=Wiring)
    excerpts: Mapping[str, Excerpt] = field(default_factory=dict)
    """Of the first of the unread files."""
    labelled: Mapping[str, bytes] | None = field(default_factory=dict)
    """Where each unread text gives a short answer away. None if the search did not end."""
    unread_histories: tuple[str, ...] = ()
    """The repositories that have more objects than `git_objects` holds."""
    unread_changes: tuple[Change, ...] = ()
    is_listed: bool = True
    """False if the image has no program that can list its files."""
    priorities: str | None = None
    """A hash of what decided which files to read, if some were left."""
    system_files: tuple[Entry, ...] = ()
    """Those of the base system and the installed packages that could hold an answer."""


def cached_survey(context: JobContext, task: TaskFolder, cache: ResultCache) -> Survey:
    script = Oracle().script(task, context) if task.has_solution else None
    key = f"survey-{cache.agent_key(task, script)}"
    survey, order = cache.find(key), Priorities(task)
    if isinstance(survey, Survey) and survey.priorities in (None, order.digest):
        return survey
    survey = context.pauses.undisturbed(lambda: _survey(context, task, order))
    cache.keep(key, survey)
    return survey


def _survey(context: JobContext, task: TaskFolder, order: Priorities) -> Survey:
    earlier: list[Change] = []
    changed: list[Change] = []
    after: Contents = {}
    with agents_container(context, task, [], solved=earlier) as container:
        survey = _look_around(container, task, order)
        survey = replace(survey, earlier_work=frozenset(change.path for change in earlier))
        if task.has_solution:
            changed, stragglers = _run_oracle(context, container, task)
            sizes = {c.path: c.size for c in changed if c.kind != "deleted"}
            after = _read_changed(container, sizes, order)
            solved = tuple(artifacts.collect(container, task, []))
            survey = replace(survey, solved=solved, leaves_processes=stragglers)
        work = {c.path: c.size for c in changed if c.path in after}
        known = {*survey.files, *survey.earlier_work, *(change.path for change in changed)}
        survey = replace(survey, system_files=system_files.read(container, task, work, known))
    before: Contents = {**survey.files, **survey.excerpts}
    sizes = _old_sizes(survey, [c for c in changed if c.path not in before])
    values = _lone_values(after) if survey.unread else []
    if sizes or values:
        with agents_container(context, task, []) as container:
            before = {**before, **_read_changed(container, sizes, order)}
            if values:
                user = task.config.agent.user
                found = container_files.read_labelled(container, [*survey.unread], values, user)
                survey = replace(survey, labelled=found)
    survey = _with_changes(survey, changed, before, after)
    is_partial = survey.unread or survey.unread_changes or any(c.excerpt for c in survey.changes)
    return replace(survey, priorities=order.digest if is_partial else None)


def _look_around(container: Container, task: TaskFolder, order: Priorities) -> Survey:
    user, named = task.config.agent.user, _paths_in_dockerfile(task)
    wiring = container.sandbox.wiring() if isinstance(container.sandbox, Services) else Wiring()
    settings = f"mounts=({shlex.join(wiring.mounts)})\nset -- {shlex.join(named)}\n"
    found = container_files.run_script(container, settings + container_files.script("look"), user)
    rows = (row.split(b" ", 1) for row in found.get("files", b"").split(b"\0")[:-1])
    sizes = {os.fsdecode(path): int(size) for size, path in rows}
    if isinstance(task, StepFolder) and task.earlier:  # Only the oracle leaves this behind.
        sizes = {path: size for path, size in sizes.items() if not is_within(path, "/solution")}
    paths = order.of_inputs(sizes, container.workdir)
    chosen = within_budget(paths, sizes, priorities.MAX_FILES, priorities.MAX_PACKED_BYTES)
    files = container_files.read_whole(container, chosen, user)
    unread = {path: sizes[path] for path in paths if path not in files}
    repositories = (data.partition(b"\n") for name, data in found.items() if name[:4] == "git-")
    programs = os.fsdecode(found.get("programs", b"")).split()
    return Survey(
        workdir=container.workdir,
        files=files,
        unread=unread,
        variables=_public_variables(container, task, found.get("variables", b"")),
        programs=frozenset(map(posixpath.basename, programs)),
        git_objects={os.fsdecode(name): objects for name, _, objects in repositories},
        untouched=tuple(artifacts.collect(container, task, [])),
        wiring=wiring,
        excerpts=container_files.read_ends(container, unread, user),
        unread_histories=tuple(os.fsdecode(found.get("unread-histories", b"")).splitlines()),
        is_listed="listed" in found,
    )


def _public_variables(container: Container, task: TaskFolder, listing: bytes) -> dict[str, str]:
    """The task's own variables may be the host's secrets, and a survey is cached on disk."""
    private = {key for key, value in task.config.environment.env.items() if "${" in value}
    pairs = (variable.partition("=") for variable in os.fsdecode(listing).split("\0") if variable)
    return {
        name: value
        for name, _, value in pairs
        if name not in private and not any(s and s in value for s in container.secrets)
    }


def _run_oracle(
    context: JobContext, container: Container, task: TaskFolder
) -> tuple[list[Change], bool]:
    """The oracle's changes, and whether it left a process running."""
    before = Baseline.of(container) if isinstance(task, StepFolder) else None
    # A baseline knows the rest only by their sizes, which an edit may keep.
    rest = [path for path in before.changes if path not in before.checksums] if before else []
    times = container_files.read_times(container, rest)
    container.expect_running_processes()
    script = Oracle().script(task, context)
    with suppress(TimedOutError):
        script.run(container, task, context.variables.fill(script.env, []))
    stragglers = container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
    changes = {change.path: change for change in agent_changes(container, before)}
    for path, time in container_files.read_times(container, list(times)).items():
        if before and time != times.get(path):
            changes.setdefault(path, replace(before.changes[path], kind="modified"))
    return list(changes.values()), bool(stragglers)


def _paths_in_dockerfile(task: TaskFolder) -> list[str]:
    dockerfile = task.environment.context / "Dockerfile"
    paths = ABSOLUTE_PATH.findall(read_text(dockerfile)) if dockerfile.is_file() else []
    return sorted(
        {p for p in paths if p.startswith(("/etc/", "/usr/local/", "/usr/share/", "/usr/src"))}
    )


def _read_changed(container: Container, sizes: Mapping[str, int], order: Priorities) -> Contents:
    paths = order.of_changes(sizes, container.workdir)
    chosen = within_budget(paths, sizes, priorities.MAX_CHANGES)
    whole = container_files.read_whole(container, chosen, "root")
    rest = {path: sizes[path] for path in paths if path not in whole}
    return {**whole, **container_files.read_ends(container, rest, "root", with_keys=True)}


def _lone_values(files: Contents) -> list[str]:
    """The answers that are short enough to lie in a field of another file."""
    found = (_LONE_VALUE.fullmatch(formats.as_text(file.data) or "") for file in files.values())
    return list(dict.fromkeys(match[1] for match in found if match))[:_MAX_LONE_VALUES]


def _old_sizes(survey: Survey, changed: Sequence[Change]) -> dict[str, int]:
    """Of those that were there before. One among the system's files was not listed."""
    return {
        change.path: survey.unread.get(change.path, change.size)
        for change in changed
        if change.kind == "modified" or change.path in survey.unread
    }


def _with_changes(
    survey: Survey, changed: Sequence[Change], before: Contents, after: Contents
) -> Survey:
    existed, changes, unread = _old_sizes(survey, changed), [], []
    for change in changed:
        old, new = before.get(change.path), after.get(change.path)
        if (change.path in existed and not old) or (change.kind != "deleted" and not new):
            unread.append(change)
        elif found := _file_change(change, old, new):
            changes.append(found)
    return replace(survey, changes=tuple(changes), unread_changes=tuple(unread))


def _file_change(
    change: Change, old: Entry | Excerpt | None, new: Entry | Excerpt | None
) -> FileChange | None:
    if isinstance(new, Entry) and new.kind != "file":
        return None
    if isinstance(old, Entry) and old.kind != "file":
        old = None
    before, after = old.data if old else None, new.data if new else None
    if before == after and not isinstance(new, Excerpt):
        return None
    mode = next((entry.mode for entry in (new, old) if isinstance(entry, Entry)), 0o644)
    excerpt = new if isinstance(new, Excerpt) else None
    return FileChange(change.path, before, after, mode, excerpt, isinstance(old, Excerpt))
