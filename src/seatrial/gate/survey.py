"""One look into a task's container: what the agent can read, and what the oracle changes."""

import io
import os
import posixpath
import re
import shlex
import tarfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from seatrial.engines.archive import read_archive
from seatrial.engines.protocol import Change, Services, TimedOutError, Wiring
from seatrial.files import read_text
from seatrial.task.folder import StepFolder, TaskFolder
from seatrial.tree import Entry, is_within
from seatrial.trials import artifacts
from seatrial.trials.agents import Oracle
from seatrial.trials.artifacts import Collected
from seatrial.trials.cache import ResultCache
from seatrial.trials.changes import Baseline, agent_changes
from seatrial.trials.container import BETWEEN_PHASES_SECONDS, Container, Dock
from seatrial.trials.stepping import agents_container

MAX_FILE_BYTES = 4 << 20
MAX_FILES = 3_000
MAX_TOTAL_BYTES = 64 << 20
MAX_CHANGES = 200

ABSOLUTE_PATH = re.compile(r"(?<![\w/:.<$}~*])(?:/[\w.@+-]*[\w@+-])+")

_SCRATCH = "/tmp/.seatrial-survey"
_SECONDS = 120


@dataclass(frozen=True)
class FileChange:
    path: str
    before: bytes | None
    """None for a new file."""
    after: bytes | None
    """None for a deleted file."""
    mode: int = 0o644


@dataclass(frozen=True)
class Survey:
    workdir: str
    files: Mapping[str, Entry]
    """What the agent can read at the start, less the base system and large files."""
    unread: int
    """How many more there are."""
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


def cached_survey(dock: Dock, task: TaskFolder, cache: ResultCache) -> Survey:
    script = Oracle().script(task, dock) if task.has_solution else None
    key = f"survey-{cache.agent_key(task, script)}"
    survey = cache.find(key)
    # One that other code of this version saved may lack a field.
    if not isinstance(survey, Survey) or len(vars(survey)) != len(fields(Survey)):
        survey = dock.pauses.undisturbed(lambda: _survey(dock, task))
        cache.keep(key, survey)
    return survey


def _survey(dock: Dock, task: TaskFolder) -> Survey:
    earlier: list[Change] = []
    with agents_container(dock, task, [], solved=earlier) as container:
        survey = _look_around(container, task)
        survey = replace(survey, earlier_work=frozenset(change.path for change in earlier))
        if not task.has_solution:
            return survey
        changed, stragglers = _run_oracle(dock, container, task)
        after = _read(container, [c.path for c in changed if c.kind != "deleted"], "root")
        solved = tuple(artifacts.collect(container, task, []))
    before = dict(survey.files)
    if unseen := [c.path for c in changed if c.kind == "modified" and c.path not in before]:
        with agents_container(dock, task, []) as container:
            before |= _read(container, unseen, "root")
    changes = tuple(filter(None, (_file_change(change, before, after) for change in changed)))
    return replace(survey, solved=solved, changes=changes, leaves_processes=stragglers)


def _look_around(container: Container, task: TaskFolder) -> Survey:
    user, named = task.config.agent.user, _paths_in_dockerfile(task)
    script = Path(__file__).with_suffix(".sh").read_text()
    container.make_open_folders(_SCRATCH)
    wiring = container.sandbox.wiring() if isinstance(container.sandbox, Services) else Wiring()
    text = (
        f"mounts=({shlex.join(wiring.mounts)})\nset -- {shlex.join([_SCRATCH, *named])}\n{script}"
    )
    container.sandbox.call(container.command(text, user, timeout=_SECONDS))
    found = {entry.path: entry.data for entry in container.sandbox.get(_SCRATCH) or []}
    rows = (row.split(b" ", 1) for row in found.get("files", b"").split(b"\0")[:-1])
    sizes = {os.fsdecode(path): int(size) for size, path in rows}
    if isinstance(task, StepFolder) and task.earlier:  # Only the oracle leaves this behind.
        sizes = {path: size for path, size in sizes.items() if not is_within(path, "/solution")}
    files = _read(container, _within_budget(sizes, container.workdir), user)
    variables = os.fsdecode(found.get("variables", b"")).split("\0")
    repositories = (data.partition(b"\n") for name, data in found.items() if name[:4] == "git-")
    # The task's own variables may be the host's secrets, and a survey is cached on disk.
    private = {key for key, value in task.config.environment.env.items() if "${" in value}
    pairs = (variable.partition("=") for variable in variables if variable)
    return Survey(
        workdir=container.workdir,
        files=files,
        unread=len(sizes) - len(files),
        variables={
            name: value
            for name, _, value in pairs
            if name not in private and not any(s and s in value for s in container.secrets)
        },
        programs=frozenset(
            map(posixpath.basename, os.fsdecode(found.get("programs", b"")).split())
        ),
        git_objects={os.fsdecode(name): objects for name, _, objects in repositories},
        untouched=tuple(artifacts.collect(container, task, [])),
        wiring=wiring,
    )


def _run_oracle(dock: Dock, container: Container, task: TaskFolder) -> tuple[list[Change], bool]:
    """The oracle's small changes, and whether it left a process running."""
    before = Baseline.of(container) if isinstance(task, StepFolder) else None
    container.expect_running_processes()
    script = Oracle().script(task, dock)
    with suppress(TimedOutError):
        script.run(container, task, dock.variables.fill(script.env, []))
    stragglers = container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
    small = [change for change in agent_changes(container, before) if change.size <= MAX_FILE_BYTES]
    return small[:MAX_CHANGES], bool(stragglers)


def _paths_in_dockerfile(task: TaskFolder) -> list[str]:
    dockerfile = task.environment.context / "Dockerfile"
    paths = ABSOLUTE_PATH.findall(read_text(dockerfile)) if dockerfile.is_file() else []
    return sorted(
        {p for p in paths if p.startswith(("/etc/", "/usr/local/", "/usr/share/", "/usr/src"))}
    )


def _within_budget(sizes: Mapping[str, int], workdir: str) -> list[str]:
    chosen, total = [], 0
    for path in sorted(sizes, key=lambda path: (not is_within(path, workdir), sizes[path])):
        if sizes[path] <= MAX_FILE_BYTES and total + sizes[path] <= MAX_TOTAL_BYTES:
            chosen.append(path)
            total += sizes[path]
    return chosen[:MAX_FILES]


def _read(container: Container, paths: Sequence[str], user: str | int | None) -> dict[str, Entry]:
    """Many regular files at once, which takes one archive and not a call for each."""
    entries: Iterable[Entry] = ()
    if paths:
        container.make_open_folders(_SCRATCH)
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        container.sandbox.put([Entry(f"{_SCRATCH}/names", data=names)])
        text = f"tar --null --no-recursion -T {_SCRATCH}/names -cf {_SCRATCH}/files.tar"
        container.sandbox.call(container.command(text, user, timeout=_SECONDS))
        for archive in container.sandbox.get(f"{_SCRATCH}/files.tar") or []:
            with suppress(tarfile.TarError):
                entries = read_archive(io.BytesIO(archive.data), rooted=False)
    container.as_root(f"rm -rf {_SCRATCH}")
    return {f"/{e.path}": e._replace(path=f"/{e.path}") for e in entries if e.kind == "file"}


def _file_change(
    change: Change, before: Mapping[str, Entry], after: Mapping[str, Entry]
) -> FileChange | None:
    old, new = before.get(change.path), after.get(change.path)
    if change.kind == "deleted":
        return FileChange(change.path, old.data, None, old.mode) if old else None
    if new is None or (old and old.data == new.data):
        return None
    return FileChange(change.path, old.data if old else None, new.data, new.mode)
