"""Carrying out a Dockerfile without Docker. An engine says how it keeps each step's files."""

import os
import posixpath
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from seatrial._util.cancel import Cancel
from seatrial._util.files import read_text
from seatrial._util.hashes import hash_entries, hash_text
from seatrial._util.tree import Entry, join, read_tree, without_repeats
from seatrial.engines.build import copies, plain_steps, platforms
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

_NO_EFFECT_ON_TRIALS = {"CMD", "EXPOSE", "LABEL", "MAINTAINER", "STOPSIGNAL", "VOLUME"}
_NOT_EXPANDED = {"CMD", "ENTRYPOINT", "HEALTHCHECK", "ONBUILD", "SHELL"}
_MAX_LINKS = 40

NO_HEALTHCHECK = "The image's own HEALTHCHECK was not run."


@dataclass
class BuildStage:
    image: LocalImage
    arguments: dict[str, str] = field(default_factory=dict)
    shell: Sequence[str] = ("/bin/sh", "-c")
    triggers: tuple[str, ...] = ()
    """Its ONBUILD steps, for a stage that starts from it."""

    @property
    def variables(self) -> dict[str, str]:
        return {**self.image.env, **self.arguments}

    def update(self, **changes: object) -> None:
        self.image = replace(self.image, **changes)  # type: ignore[arg-type]


class Recipe(ABC):
    """One build."""

    def __init__(self, source: ImageSource, cancel: Cancel) -> None:
        self._source, self._cancel = source, cancel
        self._started = time.monotonic()
        self._stages: dict[str, BuildStage] = {}
        self._globals: dict[str, str] = {}
        self._bases: dict[str, BuildStage] = {}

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
        images = [stage.image for stage in self._bases.values() if stage.image.stand_ins]
        names = tuple(name for image in images for name in image.stand_ins)
        return names, tuple(reason for image in images for reason in image.approximations)

    def _last_stage(self) -> LocalImage:
        if self._source.prebuilt:
            return self._base(self._source.prebuilt).image
        stage, count = None, 0
        for instruction in self._steps():
            with _blaming(instruction):
                if instruction.keyword == "FROM":
                    stage = self._begin(instruction, str(count))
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

    def _steps(self) -> list[Instruction]:
        """Every base is found first, so that a bad one is refused before any stage is built."""
        automatic = platforms.automatic_arguments(platforms.NATIVE, platforms.NATIVE)
        declared = " ".join(f"{name}={value}" for name, value in automatic.items())
        text = read_text(self._source.context / "Dockerfile")
        written = dockerfile.parse_dockerfile(text)
        if dockerfile.escape_of(text) == "`":
            written = [
                step if step.keyword in {"RUN", *_NOT_EXPANDED} else _with_backslashes(step)
                for step in written
            ]
        steps = needed_steps([Instruction("ARG", declared, 0), *written], {})
        self._globals = dockerfile.global_arguments(steps)
        for step in (step for step in steps if step.keyword == "FROM"):
            wanted = dockerfile.expand(step.flags.get("platform", ""), self._globals)
            if wanted and not platforms.is_native(wanted):
                raise platforms.foreign(f"`{step!s:.200}` on line {step.line}", wanted)
        for name, line in dockerfile.base_images(steps).items():
            try:
                self._base(name)
            except BuildError as error:
                error.line = line
                raise
        return plain_steps.lower(steps, self._state_of, {}, self._needs_lowering)

    def _state_of(self, name: str) -> plain_steps.StageState:
        if name not in self._bases:
            return plain_steps.StageState()
        image, shell = self._bases[name].image, self._bases[name].shell
        return plain_steps.StageState(image.user, image.workdir, image.env, shell)

    def _needs_lowering(self, step: Instruction) -> bool:
        # A cache mount is meant only to save time, and the inplace engine could not make one.
        is_exact = not any(base.image.on_host for base in self._bases.values())
        if any(is_exact or mount.get("type") != "cache" for mount in step.mounts):
            return True
        return step.flags.get("network") == "none" or plain_steps.has_no_other_way(step)

    def _begin(self, instruction: Instruction, number: str) -> BuildStage:
        name, alias = dockerfile.split_from(instruction, self._globals)
        if not name:
            raise BuildError("it names no image. Add one, such as python:3.11-slim.")
        stage = self._base(name)
        triggers, stage.triggers = stage.triggers, ()
        for trigger in dockerfile.parse_dockerfile("\n".join(triggers)):
            self._apply(stage, trigger)
        self._stages[number] = self._stages[alias or number] = stage
        return stage

    def _base(self, name: str) -> BuildStage:
        if not (base := self._stages.get(name.lower()) or self._bases.get(name)):
            base = self._bases[name] = self._outside_base(name)
        return replace(base, arguments=dict(base.arguments))

    def _outside_base(self, name: str) -> BuildStage:
        """An engine that can have the real image overrides this."""
        stage = self._stand_in(name)
        stage.update(stand_ins=(name,))
        return stage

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
            stage.update(read_only=instruction.read_only)
            self._run(stage, plain_steps.run_argv(instruction, stage.shell))
            stage.update(read_only=())
        elif keyword not in _NOT_EXPANDED and (
            unset := dockerfile.unmet(instruction.text, variables)
        ):
            raise BuildError(f"it requires {unset[0]}, which has no value. Set it with ARG or ENV.")
        elif keyword in ("COPY", "ADD"):
            self._copy(stage, instruction)
        elif keyword == "WORKDIR":
            folder = join(stage.image.workdir, dockerfile.expand(instruction.text, variables))
            user = stage.image.user
            self._add_layer(stage, (folder, user), lambda box: make_folder(box, folder, user))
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

        image = stage.image
        step = argv, stage.variables, image.user, image.workdir, image.read_only
        self._add_layer(stage, step, run)

    def _copy(self, stage: BuildStage, instruction: Instruction) -> None:
        variables = stage.variables
        flags = {name: dockerfile.expand(v, variables) for name, v in instruction.flags.items()}
        *names, destination = instruction.paths(variables)
        if not names:
            raise BuildError("it needs a source and a destination.")
        sources = self._sources(instruction, names, flags.get("from"), variables)
        target = join(stage.image.workdir, destination)
        owner, mode = flags.get("chown"), _octal(flags["chmod"]) if "chmod" in flags else None

        def copy(sandbox: ServedSandbox) -> None:
            is_folder = destination.endswith(("/", "/.")) or sandbox.is_folder(target)
            unpack, place = instruction.keyword == "ADD", target
            if not is_folder:
                place = _resolved(sandbox, target)[0]
            folder, entries = copies.place(
                sources, place, is_folder=is_folder, unpack=unpack, mode=mode
            )
            # An archive, and a copy that is made as a layer of its own, replace what is there.
            is_merged = not (unpack or "link" in flags)
            if is_merged and (path := sandbox.find_clash([e for e in entries if e.path != folder])):
                raise BuildError(
                    f"only one of {path} and what is copied there is a folder. Remove it first."
                )
            make_folder(sandbox, folder, owner, 0o755 if mode is None else mode)
            sandbox.put(entries, owner)

        content = [
            (hash_entries(without_repeats(source)), [(e.owner, e.link_group) for e in source])
            for source in sources
        ]
        if sources:  # A wildcard may match nothing.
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
            tree = _resolved(sandbox, top)[1]
        return [e._replace(path=join(top, e.path)[1:] or ".") for e in tree]


@contextmanager
def _blaming(instruction: Instruction) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        message = f"`{instruction!s:.200}` failed: {error}"
        raise BuildError(message, instruction.line, error.log) from error


def _with_backslashes(step: Instruction) -> Instruction:
    """A step that was written with the backtick as its escape."""

    def change(found: re.Match[str]) -> str:
        return {"`": "\\" + found[0][1:], "\\": "\\\\"}.get(found[0][0], found[0])

    return (
        step if step.exec_form else replace(step, text=re.sub(r"'[^']*'|`.|\\", change, step.text))
    )


def _configure(stage: BuildStage, instruction: Instruction) -> None:
    """Apply an instruction that changes no file."""
    keyword, text, variables = instruction.keyword, instruction.text, stage.variables
    if keyword == "ENV":
        assigned = dockerfile.assignments(text, variables)
        stage.update(env={**stage.image.env, **assigned})
        # In BuildKit, the later of an ARG and an ENV wins.
        stage.arguments = {k: v for k, v in stage.arguments.items() if k not in assigned}
    elif keyword == "ONBUILD":
        stage.triggers += (text,)
    elif keyword == "USER":
        stage.update(user=dockerfile.expand(text, variables))
    elif keyword == "ENTRYPOINT":
        listed = instruction.exec_form
        stage.update(entrypoint=(*stage.shell, text) if listed is None else tuple(listed))
    elif keyword == "SHELL" and instruction.exec_form:
        stage.shell = instruction.exec_form
    elif keyword == "HEALTHCHECK":
        others = tuple(one for one in stage.image.approximations if one != NO_HEALTHCHECK)
        stage.update(approximations=others if text.upper() == "NONE" else (*others, NO_HEALTHCHECK))
    elif keyword not in _NO_EFFECT_ON_TRIALS:
        raise BuildError("that is not a Dockerfile instruction. Is a \\ missing on the line above?")


def _resolved(sandbox: ServedSandbox, path: str) -> tuple[str, list[Entry]]:
    """Where a path's links lead, and what is there."""
    for _ in range(_MAX_LINKS):
        tree = sandbox.get_exact(path) or []
        if not tree or tree[0].kind != "link":
            return path, tree
        path = posixpath.join(posixpath.dirname(path), os.fsdecode(tree[0].data))
    return path, []


def make_folder(
    sandbox: ServedSandbox, path: str, owner: str | None = None, mode: int = 0o755, links: int = 0
) -> None:
    """Only the folders that are new get the owner and the mode. A link may lead to them."""
    missing: list[Entry] = []
    while path.strip("/") and not sandbox.is_folder(path):
        missing.insert(0, Entry(path, "dir", mode=mode))
        path = posixpath.dirname(path)
    if not missing:
        return
    top = missing[0].path
    match sandbox.get(top):
        case None:
            sandbox.put(missing, owner)
        case [Entry(kind="link", data=data)] if links < _MAX_LINKS:
            target = join(posixpath.dirname(top), os.fsdecode(data))
            make_folder(
                sandbox, target + missing[-1].path.removeprefix(top), owner, mode, links + 1
            )
        case _:
            raise BuildError(f"{top} is a file, and not a folder. Remove it, or use another path.")


def _octal(mode: str) -> int:
    try:
        return int(mode, 8)
    except ValueError:
        raise UnsupportedError("This engine needs --chmod in octal, such as 755.") from None


def layer_key(*parts: object) -> str:
    return hash_text(repr(parts))[:20]
