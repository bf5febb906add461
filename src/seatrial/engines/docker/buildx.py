"""Building with BuildKit, which only Docker's own command can drive."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache

from seatrial._util.cancel import Cancel
from seatrial.engines.docker import cli
from seatrial.engines.protocol import BuildError, ImageSource
from seatrial.task.dockerfile import Instruction


@cache
def is_installed() -> bool:
    return bool(shutil.which("docker")) and len(cli.find_plugin("buildx") or ()) > 1


def build(source: ImageSource, steps: Sequence[Instruction], tag: str, cancel: Cancel) -> None:
    # Unlike `docker buildx build`, this uses the daemon's own builder, which sees its images.
    argv = ["docker", "build", "--progress=plain", "--file=-", f"--tag={tag}"]
    argv += [f"--network={source.network}"]
    argv += [_argument(name, value) for name, value in source.arguments]
    argv += [f"--target={source.target}"] if source.target else []
    env = {name: value for name, value in os.environ.items() if name != "BUILDX_BUILDER"}
    with tempfile.TemporaryFile() as file:
        file.write((source.dockerfile or "").encode())
        file.seek(0)
        argv.append(str(source.context.absolute()))
        ran = cli.run(argv, cancel, source.timeout, env=env | {"DOCKER_BUILDKIT": "1"}, stdin=file)
    if ran.code:
        raise _error(ran.log, steps)


def _argument(name: str, value: str) -> str:
    """Every user can read a command line, so Docker reads a variable of the host's itself."""
    return f"--build-arg={name}" if os.environ.get(name) == value else f"--build-arg={name}={value}"


def _error(log: str, instructions: Sequence[Instruction]) -> BuildError:
    last = ["", *re.findall(r"(?m)^ERROR: (?:failed to \w+: )*(.*)", log)][-1]
    cause = re.sub(r".*exit code: (\d+)$", r"exit code \1", last or log[-300:].strip())
    failed = re.search(r"(?m)^#(\d+) ERROR", log)
    printed = re.findall(rf"(?m)^#{failed[1]} \d+\.\d+ (.*\n)", log) if failed else []
    step = _failed_step(log, instructions)
    lead = f"`{step!s:.200}` failed" if step else "Docker cannot build it"
    return BuildError(f"{lead}: {cause}.", step.line if step else None, "".join(printed))


def _failed_step(log: str, instructions: Sequence[Instruction]) -> Instruction | None:
    if place := re.search(r"(?m)^Dockerfile:(\d+)$|error (?:on )?line (\d+)", log):
        before = [step for step in instructions if step.line <= int(place[1] or place[2])]
        return before[-1] if before else None
    # An older daemon only quotes the step.
    quoted = re.search(r"(?m)^ > \[.*?\] (.*):$", log)
    words = " ".join(quoted[1].split()) if quoted else ""
    return next(
        (s for s in instructions if s.text and words.endswith(" ".join(s.text.split()))), None
    )
