"""What the agent finds in its container, as far as the Dockerfile and Compose show."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from seatrial._util.errors import SeatrialError
from seatrial._util.tree import is_within
from seatrial.lint.facts.commands import script_of
from seatrial.lint.facts.compose import ComposeFile, Service, read_compose
from seatrial.lint.facts.indexes import Paths, Texts
from seatrial.lint.facts.observations import resolve
from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import ShellCommand, commands_in
from seatrial.lint.facts.sources import Place, Sources
from seatrial.task import dockerfile
from seatrial.task.dockerfile import Instruction
from seatrial.task.folder import COMPOSE_FILE
from seatrial.task.ignore import dockerignore

_CLONES = re.compile(r"(?m)^[^#\n]*\bgit clone ")


class Copied(NamedTuple):
    name: str
    """The task's file."""
    place: Place
    """The line that copies it."""


@dataclass
class ImageFacts:
    sources: Sources
    context: str
    dockerfile: str
    folder: str = "/"
    """The working folder."""
    instructions: list[Instruction] = field(default_factory=list)
    files: dict[str, Copied] = field(default_factory=dict)
    """By their paths in the container."""
    variables: dict[str, str] = field(default_factory=dict)
    commands: list[ShellCommand] = field(default_factory=list)
    missing: list[tuple[str, Place]] = field(default_factory=list)
    """What a COPY names and the context lacks."""
    is_prebuilt: bool = False
    last_stage_line: int = 0
    """What is copied above this line reaches the agent only if a later stage takes it."""
    served: list[str] = field(default_factory=list)
    """The task's files that a sidecar may show to the agent."""

    @cached_property
    def hides_code(self) -> bool:
        """Whether it holds a project that lint cannot see: a checkout, an archive or an image."""
        unpacks = any(
            c.program in ("tar", "unzip") or c.words[:2] == ["git", "clone"] for c in self.commands
        ) or any(map(_CLONES.search, self._scripts_run()))
        adds = any(
            i.keyword == "ADD" and re.search(r"://|\.t(ar|gz)", i.text) for i in self.instructions
        )
        return self.is_prebuilt or unpacks or adds

    def _scripts_run(self) -> Iterator[str]:
        """The text of each copied script that the build names. It may be in an unknown folder."""
        named = {posixpath.basename(word) for command in self.commands for word in command.words}
        for path, copied in self.files.items():
            if path.endswith(".sh") and posixpath.basename(path) in named:
                yield self.texts.get(copied.name, "")

    @cached_property
    def is_opaque(self) -> bool:
        """Whether the build may make files that the Dockerfile does not name."""
        runs = any(script_of(c.words) or c.program == "make" or c.heredoc for c in self.commands)
        stages = any("from" in step.flags for step in self.instructions)
        return self.hides_code or runs or stages

    @cached_property
    def hides_folder(self) -> bool:
        """Whether the working folder is left to a base image that may well set one."""
        is_custom = any("/" in name for name in dockerfile.base_images(self.instructions))
        return self.folder == "/" and (self.is_prebuilt or is_custom)

    def has(self, path: str) -> bool:
        """Whether a file, or a folder with files, is copied to this path."""
        return self._paths.any_within(path)

    def takes_from_a_stage(self, path: str) -> bool:
        """Whether ``COPY --from`` fills the path or a folder of it, less the working folder."""
        copies = (i for i in self.instructions if i.keyword == "COPY" and "from" in i.flags)
        words = (i.exec_form or dockerfile.words(i.text, self.variables) for i in copies)
        targets = (resolve(each[-1], self.folder) for each in words if each)
        return any(is_within(path, t) and not is_within(self.folder, t) for t in targets)

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.files)

    @cached_property
    def base_names(self) -> set[str]:
        return {posixpath.basename(path.rstrip("/")) for path in self.files}

    @cached_property
    def first_names(self) -> set[str]:
        """Each file's name, up to its first dot."""
        return {name.partition(".")[0] for name in self.base_names}

    @cached_property
    def paths_less_suffixes(self) -> set[str]:
        return {posixpath.splitext(path)[0] for path in self.files}

    @cached_property
    def paths_by_source(self) -> dict[str, str]:
        return {copied.name: path for path, copied in self.files.items()}

    def where(self, word: str) -> list[str]:
        """The task's files in which the agent could come across a word."""
        return list(self._searched.having(word))

    @cached_property
    def _searched(self) -> Texts[str]:
        return Texts(self.texts)

    @cached_property
    def texts(self) -> dict[str, str]:
        """The starter files, and the lines of the Dockerfile that leave something behind."""
        names = {copied.name for copied in self.files.values()}
        names |= set(self.served) - {self.dockerfile}
        steps = [
            i.text + "".join(h.body for h in i.heredocs)
            for i in self.instructions
            if i.keyword != "COPY" or i.heredocs
        ]
        return self.sources.searchable(sorted(names)) | {self.dockerfile: "\n".join(steps)}

    def add_folder(self, folder: str, target: str, place: Place) -> None:
        for name in self.sources.sizes if folder == "." else self.sources.below(folder):
            self.files[resolve(name.removeprefix(f"{folder}/"), target)] = Copied(name, place)

    def run_as(self, service: Service) -> None:
        """Add what a Compose file gives a service."""
        self.variables |= service.variables
        self.folder = str(service.settings.get("working_dir") or self.folder)
        for mount in sorted(service.mounts(), key=lambda mount: mount.target):
            if name := mount.is_bind and service.in_task(mount.source):
                self.files = {p: c for p, c in self.files.items() if not is_within(p, mount.target)}
                if name in self.sources:
                    self.files[mount.target] = Copied(name, service.place(mount.source))
                self.add_folder(name, mount.target, service.place(mount.source))

    def build(self, text: str) -> None:
        self.instructions = dockerfile.parse_dockerfile(text)
        for step in self.instructions:
            self._apply(step)
        names = (f"{self.context}/{stem}.dockerignore" for stem in ("", "Dockerfile"))
        if any(name.removeprefix("./") in self.sources for name in names):
            self._drop_ignored()

    def _apply(self, step: Instruction) -> None:
        if step.keyword == "FROM":
            self._begin_stage(step)
        elif step.keyword == "WORKDIR":
            self.folder = resolve(dockerfile.expand(step.text, self.variables), self.folder)
        elif step.keyword == "ENV" or (step.keyword == "ARG" and "=" in step.text):
            self.variables |= dockerfile.assignments(step.text, self.variables)
        elif step.keyword in ("COPY", "ADD") and "from" not in step.flags and not step.heredocs:
            self._copy(step)
        elif step.keyword == "RUN":
            self.commands += self._commands(step)

    def _begin_stage(self, step: Instruction) -> None:
        earlier = (i for i in self.instructions if i.keyword == "FROM" and i.line < step.line)
        aliases = {dockerfile.split_from(stage, self.variables)[1] for stage in earlier}
        if dockerfile.split_from(step, self.variables)[0].lower() not in aliases:
            self.folder, self.last_stage_line = "/", step.line

    def _commands(self, step: Instruction) -> list[ShellCommand]:
        if step.exec_form:
            return [ShellCommand(step.exec_form, step.line, step.text, self.folder)]
        text, line = "\n".join([step.text, *(h.source for h in step.heredocs)]), step.line
        if step.heredocs and step.text.startswith("<<"):  # The heredoc is the script.
            text, line = step.heredocs[0].body, line + 1
        script = parse_script(text, self.folder, self.variables, line)
        return [command for command in commands_in(script.body) if command.words]

    def _copy(self, step: Instruction) -> None:
        *patterns, written = step.exec_form or dockerfile.words(step.text, self.variables) or [""]
        place, target = Place(self.dockerfile, step.line), resolve(written, self.folder)
        is_folder = written.endswith(("/", ".")) or target == self.folder or self._is_made(target)
        for pattern in patterns:
            matches = list(self._matching(pattern))
            if not matches and "://" not in pattern and "$" not in step.text:
                self.missing.append((pattern, place))
            for name in matches:
                if name not in self.sources:
                    self.add_folder(name, target, place)
                elif is_folder or len(patterns) > 1:
                    self.files[resolve(posixpath.basename(name), target)] = Copied(name, place)
                else:
                    self.files[target] = Copied(name, place)

    def _is_made(self, folder: str) -> bool:
        return any(c.program == "mkdir" and folder in c.words for c in self.commands)

    def _matching(self, pattern: str) -> Iterator[str]:
        name = f"{self.context}{resolve(pattern, '/')}".rstrip("/").removeprefix("./")
        if os.path.lexists(self.sources.root / name):
            yield name
        elif re.search(r"[*?\[]", name):
            known = (*self.sources.sizes, *self.sources.folders)
            yield from (
                k for k in known if k.count("/") == name.count("/") and fnmatchcase(k, name)
            )

    def _drop_ignored(self) -> None:
        with suppress(SeatrialError):
            skips = dockerignore(self.sources.root / self.context)
            start = len(f"{self.context}/".removeprefix("./"))
            self.files = {p: c for p, c in self.files.items() if not skips(c.name[start:], "file")}


def read_image(
    sources: Sources, context: str, workdir: str | None, prebuilt: str | None
) -> ImageFacts:
    """``context`` is the task's folder that the image is built from."""
    compose = read_compose(sources, context)
    built = (compose.main and compose.main.build) or (context, f"{context}/Dockerfile")
    image = ImageFacts(sources, *built, is_prebuilt=bool(prebuilt))
    source = sources.read(image.dockerfile)
    image.build(source.text if source else "")
    if compose.main:
        image.run_as(compose.main)
    image.folder = workdir or image.folder
    if f"{context}/{COMPOSE_FILE}" in sources:
        image.served = sources.below(context)
    elif source is None:  # Harbor copies the folder into the prebuilt image.
        image.add_folder(context, image.folder, Place("task.toml", 1))
    return image


def sidecar_images(sources: Sources, compose: ComposeFile) -> Iterator[ImageFacts]:
    for built in filter(None, (service.build for service in compose.sidecars)):
        image = ImageFacts(sources, *built)
        if source := sources.read(image.dockerfile):
            image.build(source.text)
            yield image
