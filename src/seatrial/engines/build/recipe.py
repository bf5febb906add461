"""Carrying out a Dockerfile without Docker. An engine says how it keeps each step's files."""

import os
import posixpath
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from seatrial._util.cancel import Cancel
from seatrial._util.files import read_text
from seatrial._util.hashes import hash_entries, hash_text
from seatrial._util.tree import Entry, join, read_tree
from seatrial.engines.build import copies, plain_steps
from seatrial.engines.protocol import (
    BuildError,
    Command,
    ImageSource,
    UnsupportedError,
)
from seatrial.engines.served.sandbox import LocalImage, ServedSandbox
from seatrial.task import dockerfile
from seatrial.task.dockerfile import Instruction, needed_steps
from seatrial.task.ignore import dockerignore

_NO_EFFECT_ON_TRIALS = {"CMD", "EXPOSE", "LABEL", "MAINTAINER", "ONBUILD", "STOPSIGNAL", "VOLUME"}
_MAX_LINKS = 40

NO_HEALTHCHECK = "The image's own HEALTHCHECK was not run."


@dataclass
class BuildStage:
    image: LocalImage
    arguments: dict[str, str] = field(default_factory=dict)
    shell: Sequence[str] = ("/bin/sh", "-c")

    @property
    def variables(self) -> dict[str, str]:
        return {**self.arguments, **self.image.env}

    def update(self, **changes: object) -> None:
        self.image = replace(self.image, **changes)  # type: ignore[arg-type]


class Recipe(ABC):
    """One build."""

    def __init__(self, source: ImageSource, cancel: Cancel) -> None:
        self._source, self._cancel = source, cancel
        self._started = time.monotonic()
        self._stages: dict[str, BuildStage] = {}
        self._globals: dict[str, str] = {}
        self._bases: dict[str, LocalImage] = {}

    def build(self) -> LocalImage:
        try:
            image = self._last_stage()
        except BuildError as error:
            error.stand_ins, error.approximations = self._shortfalls()
            raise
        stand_ins, reasons = self._shortfalls()
        reasons = tuple(dict.fromkeys((*reasons, *image.approximations)))
        return replace(image, stand_ins=stand_ins, approximations=reasons)

    def _shortfalls(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Those of every base, since files may have been copied from any stage."""
        images = self._bases.values()
        names = tuple(name for image in images for name in image.stand_ins)
        return names, tuple(reason for image in images for reason in image.approximations)

    def _last_stage(self) -> LocalImage:
        if self._source.prebuilt:
            return self._base(self._source.prebuilt).image
        instructions = dockerfile.parse_dockerfile(read_text(self._source.context / "Dockerfile"))
        instructions = plain_steps.lower(
            needed_steps(instructions, {}), lambda _: plain_steps.StageState(), {}, _needs_lowering
        )
        for name in dockerfile.base_images(instructions):
            self._require_base(name)  # Refuse at once, not after building the earlier stages.
        self._globals = dockerfile.global_arguments(instructions)
        stage, count = None, 0
        for instruction in instructions:
            with _blaming(instruction):
                if instruction.keyword == "FROM":
                    name, alias = dockerfile.split_from(instruction, self._globals)
                    if not name:
                        raise BuildError("it names no image. Add one, such as python:3.11-slim.")
                    stage = self._base(name)
                    self._stages[str(count)] = self._stages[alias or str(count)] = stage
                    count += 1
                elif stage:
                    self._apply(stage, instruction)
                elif instruction.keyword != "ARG":
                    raise BuildError("it comes before any FROM line.")
        if stage is None:
            raise BuildError(
                "It has no FROM line. Start it with one, such as FROM python:3.11-slim."
            )
        return stage.image

    def _base(self, name: str) -> BuildStage:
        if earlier := self._stages.get(name.lower()):
            return BuildStage(earlier.image, shell=earlier.shell)
        stage = self._stand_in(name)
        stage.update(stand_ins=(name,))
        self._bases[name] = stage.image
        return stage

    @abstractmethod
    def _require_base(self, name: str) -> None:
        """Raise `UnsupportedError` for an image that the engine cannot stand in for."""

    @abstractmethod
    def _stand_in(self, name: str) -> BuildStage: ...

    @abstractmethod
    def _add_layer(
        self, stage: BuildStage, step: object, act: Callable[[ServedSandbox], None]
    ) -> None:
        """Add what ``act`` changes to the stage, from the cache if ``step`` was done before."""

    @abstractmethod
    def _open(self, image: LocalImage) -> AbstractContextManager[ServedSandbox]:
        """A sandbox whose changes are thrown away."""

    def _apply(self, stage: BuildStage, instruction: Instruction) -> None:
        keyword, variables = instruction.keyword, stage.variables
        if keyword == "RUN":
            self._run(stage, plain_steps.run_argv(instruction, stage.shell))
        elif keyword in ("COPY", "ADD"):
            self._copy(stage, instruction)
        elif keyword == "WORKDIR":
            folder = join(stage.image.workdir, dockerfile.expand(instruction.text, variables))
            user = stage.image.user
            self._add_layer(stage, (folder, user), lambda box: _make_folder(box, folder, user))
            stage.update(workdir=folder)
        elif keyword == "ARG":
            for word in dockerfile.words(instruction.text, variables):
                name, has_value, value = word.partition("=")
                if has_value or name in self._globals:
                    stage.arguments[name] = value if has_value else self._globals[name]
        else:
            _configure(stage, instruction)

    def _run(self, stage: BuildStage, argv: Sequence[str]) -> None:
        def run(sandbox: ServedSandbox) -> None:
            limit = self._source.timeout
            left = limit and limit - (time.monotonic() - self._started)
            done = sandbox.run_program(argv, Command("", env=stage.variables, timeout=left))
            if done.code:
                raise BuildError(f"exit code {done.code}.", log=done.output)

        self._add_layer(stage, (argv, stage.variables, stage.image.user, stage.image.workdir), run)

    def _copy(self, stage: BuildStage, instruction: Instruction) -> None:
        variables = stage.variables
        flags = {name: dockerfile.expand(v, variables) for name, v in instruction.flags.items()}
        *names, destination = instruction.paths(variables)
        if not names:
            raise BuildError("it needs a source and a destination.")
        sources = self._sources(instruction, names, flags.get("from"), variables)
        target = join(stage.image.workdir, destination)

        def copy(sandbox: ServedSandbox) -> None:
            owner = flags.get("chown")
            is_folder = destination.endswith(("/", "/.")) or len(sources) > 1
            is_folder = is_folder or _succeeds(sandbox, "test", "-d", target)
            for source in sources:
                if source[0].kind == "dir":
                    _make_folder(sandbox, target, owner)
                unpack = instruction.keyword == "ADD"
                entries = copies.place(source, target, into_folder=is_folder, unpack=unpack)
                if "chmod" in flags:
                    entries = [entry._replace(mode=_octal(flags["chmod"])) for entry in entries]
                sandbox.put(entries, owner)

        content = list(map(hash_entries, sources))
        self._add_layer(stage, (instruction.keyword, destination, target, flags, content), copy)

    def _sources(
        self,
        instruction: Instruction,
        names: list[str],
        stage_name: str | None,
        variables: Mapping[str, str],
    ) -> list[list[Entry]]:
        inline = {heredoc.name: heredoc.text(variables) for heredoc in instruction.heredocs}
        sources = []
        for name in names:
            if name.startswith("<<") and (label := name.lstrip("<-")) in inline:
                sources.append([Entry(label, data=inline[label].encode())])
            elif "://" in name or name.startswith("git@"):
                raise UnsupportedError("This engine cannot ADD from a URL. Use Docker.")
            else:
                tree = self._stage_files(stage_name, name) if stage_name else self._context
                sources += copies.select(tree, name)
        return sources

    @cached_property
    def _context(self) -> list[Entry]:
        return read_tree(self._source.context, dockerignore(self._source.context))

    def _stage_files(self, stage_name: str, pattern: str) -> list[Entry]:
        top = join("/", pattern)
        while copies.has_wildcard(top):
            top = posixpath.dirname(top)
        stage = self._stages.get(stage_name.lower()) or self._base(stage_name)
        with self._open(stage.image) as sandbox:
            tree = _get_following_links(sandbox, top)
        return [e._replace(path=join(top, e.path)[1:] or ".") for e in tree]


@contextmanager
def _blaming(instruction: Instruction) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        message = f"`{instruction!s:.200}` failed: {error}"
        raise BuildError(message, instruction.line, error.log) from error


def _configure(stage: BuildStage, instruction: Instruction) -> None:
    """Apply an instruction that changes no file."""
    keyword, text, variables = instruction.keyword, instruction.text, stage.variables
    if keyword == "ENV":
        stage.update(env={**stage.image.env, **dockerfile.assignments(text, variables)})
    elif keyword == "USER":
        stage.update(user=dockerfile.expand(text, variables))
    elif keyword == "ENTRYPOINT":
        listed = instruction.exec_form
        stage.update(entrypoint=(*stage.shell, text) if listed is None else tuple(listed))
    elif keyword == "SHELL" and instruction.exec_form:
        stage.shell = instruction.exec_form
    elif keyword == "HEALTHCHECK":
        stage.update(approximations=(*stage.image.approximations, NO_HEALTHCHECK))
    elif keyword not in _NO_EFFECT_ON_TRIALS:
        raise BuildError("that is not a Dockerfile instruction. Is a \\ missing on the line above?")


def _needs_lowering(instruction: Instruction) -> bool:
    # A cache mount is meant only to save time, and the inplace engine could not make one.
    return any(mount.get("type") != "cache" for mount in instruction.mounts) or (
        instruction.flags.get("network") == "none"
    )


def _get_following_links(sandbox: ServedSandbox, path: str) -> list[Entry]:
    for _ in range(_MAX_LINKS):
        tree = sandbox.get(path) or []
        if not tree or tree[0].kind != "link":
            return tree
        path = posixpath.join(posixpath.dirname(path), os.fsdecode(tree[0].data))
    return []


def _succeeds(sandbox: ServedSandbox, *argv: str) -> bool:
    return sandbox.run_program(argv, Command("", user="root", cwd="/")).code == 0


def _make_folder(sandbox: ServedSandbox, path: str, owner: str | None) -> None:
    if not _succeeds(sandbox, "test", "-d", path):
        sandbox.put([Entry(path, "dir", mode=0o755)], owner)


def _octal(mode: str) -> int:
    try:
        return int(mode, 8)
    except ValueError:
        raise UnsupportedError("This engine needs --chmod in octal, such as 755.") from None


def layer_key(*parts: object) -> str:
    return hash_text(repr(parts))[:20]
