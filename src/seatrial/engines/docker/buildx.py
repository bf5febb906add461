"""Building through Docker's buildx plugin, as Harbor does."""

import os
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.files import read_text
from seatrial.engines.docker import cli
from seatrial.engines.docker.script import Script, build_error
from seatrial.engines.protocol import BuildError, ImageSource
from seatrial.task.ignore import ignore_file

_PLAIN_BUILD = {
    "DOCKER_BUILDKIT": "1",
    "BUILDX_NO_DEFAULT_ATTESTATIONS": "1",
    "BUILDX_GIT_INFO": "0",  # Git would obey the settings of a repository in the task.
    "BUILDX_GIT_LABELS": "0",
}


def is_installed() -> bool:
    return _is_installed_in(shutil.which("docker"), os.environ.get("DOCKER_CONFIG"))


@cache
def _is_installed_in(program: str | None, _settings_folder: str | None) -> bool:
    return bool(program) and len(cli.find_plugin("buildx") or ()) > 1


def build(source: ImageSource, script: Script, tag: str, cancel: Cancel) -> None:
    # Unlike `docker buildx build`, this uses the daemon's own builder, which sees its images.
    argv = ["docker", "build", "--progress=plain", f"--tag={tag}", f"--network={source.network}"]
    argv += [_argument(name, value) for name, value in source.arguments]
    argv += [f"--platform={source.platform}"] if source.platform else []
    env = {name: value for name, value in os.environ.items() if name != "BUILDX_BUILDER"}
    with tempfile.TemporaryDirectory(prefix="seatrial-") as scratch:
        file = Path(scratch, "Dockerfile")
        file.write_bytes(script.text.encode())
        if (ignored := ignore_file(source.context, source.dockerfile_path)).is_file():
            file.with_suffix(".dockerignore").write_bytes(read_text(ignored).encode())
        # BuildKit keeps one copy of all contexts of one name from one client, and takes a file of
        # the same size and time for unchanged. With new settings, buildx is a new client.
        env |= _PLAIN_BUILD | {"BUILDX_CONFIG": str(Path(scratch, "settings"))}
        argv += [f"--file={file}", str(source.context.absolute())]
        ran = cli.run(argv, cancel, source.timeout, env=env)
    if ran.code:
        raise _error(ran.log, script)


def _argument(name: str, value: str) -> str:
    """Every user can read a command line, so Docker reads a variable of the host's itself."""
    return f"--build-arg={name}" if os.environ.get(name) == value else f"--build-arg={name}={value}"


def _error(log: str, script: Script) -> BuildError:
    failure = [log[-300:], *re.findall(r"(?m)^ERROR: (.*)", log)][-1]
    failed = re.search(r"(?m)^#(\d+) ERROR", log)
    printed = re.findall(rf"(?m)^#{failed[1]} \d+\.\d+ (.*\n)", log) if failed else []
    # Warnings quote lines too, and come first. An older daemon gives only the step's label.
    if places := re.findall(r"(?m)^Dockerfile:(\d+)$|parse error (?:on )?line (\d+)", log):
        step = script.step_at(int(max(places[-1])))
    else:
        step = script.step_labelled(["", *re.findall(r"(?m)^ > (\[.*)", log)][-1])
    return build_error(failure, step, "".join(printed))
