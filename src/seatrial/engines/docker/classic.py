"""Building with the daemon's classic builder, which needs nothing installed."""

import io
import re
import tarfile
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import docker
from docker.utils import create_archive

from seatrial._util.cancel import Cancel
from seatrial._util.files import read_text
from seatrial._util.tree import walk
from seatrial.engines.docker.events import Events, follow
from seatrial.engines.protocol import BuildError, ImageSource
from seatrial.task.dockerfile import Instruction, parse_dockerfile
from seatrial.task.ignore import dockerignore

_REWRITTEN = ".seatrial.Dockerfile"
_IGNORE_FILE = ".dockerignore"
_STAGE_NAME = re.compile(r"[\w.-]+")
_BEGUN = re.compile(r"(?m)^(\[(?P<stage>\d+)/\d+\] )?(?P<word>Step|STEP) (?P<step>\d+)/\d+ ?:.*\n")


def with_platform(source: ImageSource, steps: Sequence[Instruction], arch: str) -> ImageSource:
    """BuildKit gives these arguments to any stage that declares them."""
    values = {"OS": "linux", "ARCH": arch, "PLATFORM": f"linux/{arch}"}
    declared = " ".join(step.text for step in steps if step.keyword == "ARG").split()
    known = {f"{side}{k}": value for side in ("BUILD", "TARGET") for k, value in values.items()}
    automatic = {name: value for name, value in known.items() if name in declared}
    return replace(source, arguments=tuple((automatic | dict(source.arguments)).items()))


def build(source: ImageSource, steps: Sequence[Instruction], tag: str, cancel: Cancel) -> None:
    def start(own: docker.APIClient) -> Events:
        events: Events = own.build(
            fileobj=context,
            custom_context=True,
            dockerfile=_REWRITTEN if text else None,
            buildargs=dict(source.arguments),
            tag=tag,
            rm=True,
            forcerm=True,
            decode=True,
            network_mode=source.network,
            use_config_proxy=True,
        )
        return events

    steps = [_plainer(step) for step in steps]
    text = _rewritten(source, steps)
    with tempfile.TemporaryFile() as context:
        _pack_context(source.context, text, context)
        log, failure = follow(start, source, cancel)
    if failure:
        raise _build_error(failure, log, steps, is_rewritten=bool(text))


def _plainer(step: Instruction) -> Instruction:
    """Without BuildKit's name for this platform, and with stages in lower case, for Podman."""
    flags, text = dict(step.flags), step.text
    if re.fullmatch(r"\$\{?(BUILD|TARGET)PLATFORM\}?", flags.get("platform", "")):
        del flags["platform"]
    if _STAGE_NAME.fullmatch(flags.get("from", "")):
        flags["from"] = flags["from"].lower()
    if step.keyword == "FROM" and len(words := text.split()) in (1, 3):
        words[::2] = [word.lower() if _STAGE_NAME.fullmatch(word) else word for word in words[::2]]
        text = text if words == text.split() else " ".join(words)
    return replace(step, flags=flags, text=text)


def _rewritten(source: ImageSource, steps: Sequence[Instruction]) -> str | None:
    """The steps, one on each line after the first. None if the context's Dockerfile has them."""
    file = source.context / "Dockerfile"
    if file.is_file() and not file.is_symlink() and parse_dockerfile(read_text(file)) == steps:
        return None
    escape = re.match(r"(?:#.*\n)*?(#\s*escape\s*=.*)", source.dockerfile or "", re.IGNORECASE)
    lines = [
        " ".join([step.keyword, *(f"--{k}={v}" for k, v in step.flags.items()), step.text])
        for step in steps
    ]
    return "\n".join([escape[1] if escape else "", *lines, ""])


def _pack_context(folder: Path, dockerfile: str | None, file: IO[bytes]) -> None:
    """Pack the files that were hashed. The SDK's own choice misreads some ignore files."""
    names = {relative for relative, *_ in walk(folder, dockerignore(folder))} - {"."}
    if dockerfile is None:
        names |= {name for name in ("Dockerfile", _IGNORE_FILE) if (folder / name).exists()}
    create_archive(str(folder), sorted(names), file)
    if dockerfile is not None:
        # The daemon drops a Dockerfile that the ignore file lists, so `COPY .` never sees ours.
        own = read_text(folder / _IGNORE_FILE) if _IGNORE_FILE in names else _IGNORE_FILE
        with tarfile.open(fileobj=file, mode="a") as archive:
            for name, text in ((_REWRITTEN, dockerfile), (_IGNORE_FILE, f"{own}\n{_REWRITTEN}\n")):
                info = tarfile.TarInfo(name)
                info.size = len(text.encode())
                archive.addfile(info, io.BytesIO(text.encode()))
        file.seek(0)


def _build_error(
    failure: str, log: str, steps: Sequence[Instruction], *, is_rewritten: bool
) -> BuildError:
    failure = failure.strip()
    begun = list(_BEGUN.finditer(log))
    if begun and (failed := _step_begun(begun[-1], steps)):
        output = re.sub(r"(?m)^( --->|Removing interm).*\n", "", log[begun[-1].end() :])
        cause = re.sub(r"(?s).*(returned a non-zero code:|: exit status)", "exit code", failure)
        return BuildError(f"`{failed!s:.200}` failed: {cause}.", failed.line, output)
    found = re.search(r"line (\d+)", failure)
    line = int(found[1]) if found else None
    if line and is_rewritten:
        line = steps[min(max(line - 2, 0), len(steps) - 1)].line
        failure = re.sub(r"line \d+", f"line {line}", failure, count=1)
    return BuildError(f"Docker cannot build it: {failure}.", line, log)


def _step_begun(line: re.Match[str], steps: Sequence[Instruction]) -> Instruction | None:
    """Docker counts every step. Podman counts from the start of each stage."""
    starts = [index for index, step in enumerate(steps) if step.keyword == "FROM"]
    with suppress(IndexError):
        first = starts[int(line["stage"] or 1) - 1] if line["word"] == "STEP" else 0
        return steps[first + int(line["step"]) - 1]
    return None
