"""Building through the daemon's own interface, which needs nothing installed.

Docker's daemon then uses BuildKit, as it does for buildx. Podman uses a builder of its own.
"""

import base64
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import docker

from seatrial._util.cancel import Cancel
from seatrial.engines.docker.context import INNER, pack
from seatrial.engines.docker.events import Event, Events, follow
from seatrial.engines.docker.script import Script, build_error
from seatrial.engines.output import OutputTail
from seatrial.engines.protocol import ImageSource
from seatrial.task.dockerfile import Instruction

_STAGE_NAME = re.compile(r"[\w.-]+")
_BEGUN = re.compile(r"(?m)^(\[(?P<stage>\d+)/\d+\] )?STEP (?P<step>\d+)/\d+ ?:.*\n")

# The numbers of fields in BuildKit's control.proto.
_VERTEXES, _LOGS = 1, 3
_DIGEST, _NAME, _MESSAGE, _ERROR = 1, 3, 4, 7


def build(source: ImageSource, script: Script, tag: str, cancel: Cancel, *, podman: bool) -> None:
    def start(own: docker.APIClient) -> Events:
        own.params = {} if podman else {"version": "2"}
        # The bases are there already, and the SDK would run every credential helper.
        own._set_auth_headers = lambda _: None  # type: ignore[attr-defined]
        events: Events = own.build(
            fileobj=context,
            custom_context=True,
            dockerfile=name,
            buildargs=dict(source.arguments),
            tag=tag,
            rm=True,
            forcerm=True,
            decode=True,
            network_mode=source.network,
            platform=source.platform,
            use_config_proxy=True,
        )
        return events

    log = _PodmanLog() if podman else _BuildKitLog()
    steps = [_for_podman(step) if podman else _without_secrets(step) for step in script.steps]
    with tempfile.TemporaryFile() as context:
        name, script = pack(source, replace(script, steps=steps), context)
        failure = follow("build the image", start, log.note, source.timeout, cancel)
    if failure:
        step, printed = log.failed(script)
        if not step and (place := re.search(r"line (\d+)", failure)):
            step = script.step_at(int(place[1]))
        raise build_error(failure.replace(f"{INNER}/", ""), step, printed)


def _without_secrets(step: Instruction) -> Instruction:
    """BuildKit would ask buildx for them. A task's build is given none, so they mount nothing."""
    kept = tuple(mount for mount in step.mounts if mount.get("type") not in ("secret", "ssh"))
    return replace(step, mounts=kept)


def _for_podman(step: Instruction) -> Instruction:
    """With the names of stages in lower case."""
    flags, text = dict(step.flags), step.text
    if _STAGE_NAME.fullmatch(flags.get("from", "")):
        flags["from"] = flags["from"].lower()
    if step.keyword == "FROM" and len(words := text.split()) in (1, 3):
        words[::2] = [word.lower() if _STAGE_NAME.fullmatch(word) else word for word in words[::2]]
        text = text if words == text.split() else " ".join(words)
    return replace(step, flags=flags, text=text)


class _BuildKitLog:
    def __init__(self) -> None:
        self._printed: dict[bytes, OutputTail] = defaultdict(OutputTail)
        self._failed: dict[int, bytes] = {}

    def note(self, event: Event) -> None:
        trace = event.get("aux") if event.get("id") == "moby.buildkit.trace" else None
        for number, message in _fields(base64.b64decode(trace or "")):
            if number == _LOGS:
                line = dict(_fields(message))
                self._printed[line[_DIGEST]].add(line.get(_MESSAGE, b""))
            elif number == _VERTEXES and not self._failed:
                vertex = dict(_fields(message))
                if vertex.get(_ERROR) and not vertex[_ERROR].endswith(b"context canceled"):
                    self._failed = vertex

    def failed(self, script: Script) -> tuple[Instruction | None, str]:
        label = self._failed.get(_NAME, b"").decode(errors="replace")
        return script.step_labelled(label), self._printed[self._failed.get(_DIGEST, b"")].text()


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The strings and messages in a Protocol Buffers message whose other fields are integers."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        size, at = _varint(message, at)
        if key & 7 == 2:
            yield key >> 3, message[at : at + size]
            at += size


def _varint(message: bytes, start: int) -> tuple[int, int]:
    end = next(at for at in range(start, len(message)) if message[at] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(message[start:end])), end


class _PodmanLog:
    def __init__(self) -> None:
        self._log = OutputTail()

    def note(self, event: Event) -> None:
        self._log.add(re.sub(r"\x1b\[[\d;]*m", "", event.get("stream", "")).encode())

    def failed(self, script: Script) -> tuple[Instruction | None, str]:
        log = self._log.text()
        if begun := list(_BEGUN.finditer(log)):
            return _step_begun(begun[-1], script.steps), log[begun[-1].end() :]
        return None, log


def _step_begun(line: re.Match[str], steps: Sequence[Instruction]) -> Instruction | None:
    starts = [index for index, step in enumerate(steps) if step.keyword == "FROM"]
    with suppress(IndexError):
        return steps[starts[int(line["stage"] or 1) - 1] + int(line["step"]) - 1]
    return None
