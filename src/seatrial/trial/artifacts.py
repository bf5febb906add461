"""Artifacts: copied out after the agent, and restored for a separate verifier."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Self

from seatrial._util.files import write_json
from seatrial._util.hashes import hash_text
from seatrial._util.plain_text import plain
from seatrial._util.tree import Entry, TooLargeError, is_within, join, placed
from seatrial.engines.protocol import Sandbox, ServiceError, Services, TimedOutError
from seatrial.results.diagnosis import last_lines
from seatrial.results.sandbox_files import safe_entries, save_tree
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.config import Artifact, CollectHook
from seatrial.trial.containers.container import Container
from seatrial.trial.faults import Fault
from seatrial.trial.masks import Masks

ALWAYS_COLLECTED = "/logs/artifacts"


@dataclass(frozen=True)
class Collected:
    artifact: Artifact
    entries: tuple[Entry, ...]
    """Only what is safe to keep. Empty if the artifact was missing or skipped."""
    status: str

    @classmethod
    def of(cls, artifact: Artifact, entries: Sequence[Entry]) -> Self:
        return cls(artifact, tuple(entries), "ok" if entries else "failed")

    @property
    def source(self) -> str:
        return join("/", self.artifact.source)

    @property
    def is_folder(self) -> bool:
        return self.entries[0].kind == "dir" if self.entries else not Path(self.source).suffix

    def blanked(self, masks: Masks) -> Self:
        return replace(self, entries=tuple(masks.blank_tree(self.entries)))

    def restored(self, masks: Masks) -> Self:
        return replace(self, entries=tuple(masks.restore_tree(self.entries)))


def declared_artifacts(task: TaskFolder) -> list[Artifact]:
    declared = task.config.artifacts
    if any(join("/", a.source) == ALWAYS_COLLECTED and _is_main(a.service) for a in declared):
        return declared
    return [Artifact(source=ALWAYS_COLLECTED), *declared]


def gather(
    container: Container, task: TaskFolder, notes: list[str], *, stop_main: bool = False
) -> list[Collected]:
    """Run the collect hooks and copy the artifacts out: those of ``main``, then the sidecars'.

    They are not blanked, since a verifier must get what the agent wrote. `save` does that.
    With ``stop_main``, what the agent left running cannot touch a sidecar's evidence.
    """
    if isinstance(container.sandbox, Services):
        notes += map(plain, container.sandbox.failures())
    hooks, declared = task.config.verifier.collect, declared_artifacts(task)
    _run_hooks(container, [hook for hook in hooks if _is_main(hook.service)], notes)
    collected = _collect(container, [a for a in declared if _is_main(a.service)], [], notes)
    later_hooks = [hook for hook in hooks if not _is_main(hook.service)]
    later = [artifact for artifact in declared if not _is_main(artifact.service)]
    if stop_main and (later_hooks or later) and isinstance(container.sandbox, Services):
        container.sandbox.stop_main()
    _run_hooks(container, later_hooks, notes)
    return _collect(container, later, collected, notes)


def collect(container: Container, task: TaskFolder, notes: list[str]) -> list[Collected]:
    """The artifacts as they are now, blanked, with no hook run."""
    declared = sorted(declared_artifacts(task), key=lambda item: not _is_main(item.service))
    return [item.blanked(container.masks) for item in _collect(container, declared, [], notes)]


def hash_hooks(task: TaskFolder) -> str:
    """Of what the collect hooks of every step do."""
    whole = task.whole if isinstance(task, StepFolder) else task
    hooks = [
        (stage.label(""), hook.command, hook.service, hook.user)
        for stage in whole.stages
        for hook in stage.config.verifier.collect
    ]
    return hash_text(ascii(hooks))[:16]


def _run_hooks(container: Container, hooks: Sequence[CollectHook], notes: list[str]) -> None:
    for hook in hooks:
        if failure := _run_hook(container, hook):
            notes.append(f"The collect hook `{hook.command}` failed: {failure}")


def _run_hook(container: Container, hook: CollectHook) -> str | None:
    sandbox = _sandbox_of(container.sandbox, hook.service)
    if sandbox is None:
        return f"there is no service {hook.service}"
    command = container.command(hook.command, hook.user, timeout=hook.timeout_sec)
    try:
        done = sandbox.run(command if _is_main(hook.service) else replace(command, cwd=None))
    except TimedOutError:
        return f"it took more than {hook.timeout_sec:g} s"
    except ServiceError as error:
        return str(error)
    return f"exit code {done.code}. {last_lines(done.output, 1)}" if done.code else None


def _collect(
    container: Container, declared: Sequence[Artifact], before: list[Collected], notes: list[str]
) -> list[Collected]:
    collected = list(before)
    for artifact in declared:
        place = _host_place(artifact)
        claimed = [_host_place(earlier.artifact) for earlier in collected]
        if any(is_within(place, other) or is_within(other, place) for other in claimed):
            collected.append(Collected(artifact, (), "skipped"))
            continue
        found = _download(container, artifact)
        kept, refused = safe_entries(e for e in found if not _is_excluded(e, artifact.exclude))
        if refused:
            paths = container.masks.blank(", ".join(join(artifact.source, p) for p in refused[:3]))
            notes.append(f"Links that lead out of an artifact were left behind: {paths}")
        elif not kept:
            where = "there" if _is_main(artifact.service) else f"in the service {artifact.service}"
            notes.append(f"The artifact {artifact.source} was not {where} after the agent ran.")
        collected.append(Collected.of(artifact, kept))
    return collected


def _is_main(service: str | None) -> bool:
    return service in (None, "main")


def _sandbox_of(main: Sandbox, service: str | None) -> Sandbox | None:
    if service is None or _is_main(service):
        return main
    return main.sidecar(service) if isinstance(main, Services) else None


def save(collected: Sequence[Collected], folder: Path, masks: Masks) -> None:
    manifest = []
    for item in collected:
        place = _host_place(item.artifact).lstrip("/")
        if item.entries:
            save_tree(masks.blank_tree(item.entries), folder / place)
        manifest.append(
            {
                "source": item.artifact.source,
                "destination": f"artifacts/{place}",
                "type": "directory" if item.is_folder else "file",
                "status": item.status,
                "service": item.artifact.service,
                "exclude": item.artifact.exclude,
            }
        )
    write_json(folder / "manifest.json", manifest)


def restore(container: Container, collected: Sequence[Collected]) -> None:
    entries = []
    for item in collected:
        if container.reuse and item.source == ALWAYS_COLLECTED and len(item.entries) == 1:
            continue  # It is there already, and empty.
        if item.entries:
            if item.is_folder:
                container.empty_folder(item.source)
            else:
                container.make_open_folders(posixpath.dirname(item.source))
            entries += placed(item.entries, item.source)
        elif item.status == "skipped" and _is_inside_another(item, collected):
            # Harbor restores it again from the outer copy, which opens its folder to all users.
            folder = item.source if item.is_folder else posixpath.dirname(item.source)
            entries += [e._replace(mode=0o777) for e in entries if e[:2] == (folder, "dir")]
    if entries:
        container.bare.put(entries)


def with_files(item: Collected, files: Mapping[str, Entry | None]) -> Collected:
    """An artifact as it would be collected after writing some files, or deleting those of None."""
    if item.status == "skipped" or not _is_main(item.artifact.service):
        return item
    tree = {entry.path: entry for entry in item.entries}
    for path, file in files.items():
        if is_within(path, item.source):
            relative = PurePosixPath(posixpath.relpath(path, item.source))
            if file is None:
                tree = {k: e for k, e in tree.items() if not is_within(join(item.source, k), path)}
                continue
            for parent in map(str, relative.parents):
                tree.setdefault(parent, Entry(parent, "dir", mode=0o755))
            tree[str(relative)] = file._replace(path=str(relative))
    ordered = sorted(tree.values(), key=lambda entry: PurePosixPath(entry.path).parts)
    kept, _ = safe_entries(e for e in ordered if not _is_excluded(e, item.artifact.exclude))
    return Collected.of(item.artifact, kept)


def _is_inside_another(item: Collected, collected: Sequence[Collected]) -> bool:
    return any(other.entries and is_within(item.source, other.source) for other in collected)


def _host_place(artifact: Artifact) -> str:
    return join("/", artifact.destination or artifact.source)


def _download(container: Container, artifact: Artifact) -> list[Entry]:
    sandbox = _sandbox_of(container.bare, artifact.service)
    if sandbox is None:
        return []
    source = join("/", artifact.source)
    try:
        # This folder is nearly always empty, and the quick way can tell.
        is_usual = source == ALWAYS_COLLECTED and _is_main(artifact.service)
        quick = sandbox.get_contents(source) if is_usual else None
        return quick if quick and len(quick) == 1 else sandbox.get(source) or []
    except TooLargeError as error:
        advice = "Declare a smaller artifact in task.toml, or exclude the large files."
        raise Fault("ArtifactTooLargeError", f"The artifact {error} {advice}") from error


def _is_excluded(entry: Entry, patterns: Sequence[str]) -> bool:
    """As ``tar --exclude``: a pattern may match any run of a path's names."""
    if not patterns or entry.path == ".":
        return False
    names = f"./{entry.path}".split("/")
    runs = ("/".join(names[a:b]) for b in range(2, len(names) + 1) for a in range(b))
    return any(fnmatchcase(run, pattern) for run in runs for pattern in patterns)
