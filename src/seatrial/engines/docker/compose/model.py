"""Having Compose merge a task's file over ``main``, as Harbor does, and fill in its variables."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from seatrial._util.cancel import Cancel
from seatrial.engines.docker import cli
from seatrial.engines.protocol import KEEP_ALIVE, BuildError, ProjectSource, UnsupportedError
from seatrial.task.compose import LOG_FOLDERS
from seatrial.task.folder import COMPOSE_FILE

Model = dict[str, Any]
"""A project, or one of its parts, as ``compose config`` prints it. Each ``$`` is doubled."""

MAIN = "main"
NO_HOST = "/seatrial-no-host"
"""Stands for where Harbor keeps a trial's logs. No such folder is ever mounted."""

_MAIN_IMAGE = "seatrial-main"
_NO_REMOTE_FILES = {"COMPOSE_EXPERIMENTAL_GIT_REMOTE": "0", "COMPOSE_EXPERIMENTAL_OCI_REMOTE": "0"}


def read_model(program: Sequence[str], source: ProjectSource, cancel: Cancel) -> Model:
    context = source.main.context.resolve()
    with tempfile.TemporaryDirectory(prefix="seatrial-") as scratch:
        base, variables = Path(scratch, "main.json"), Path(scratch, "variables")
        base.write_text(json.dumps({"services": {MAIN: _main(source)}}))
        # In a file, since a task's PATH or LD_PRELOAD must never apply to a program on the host.
        variables.write_bytes(os.fsencode(_dotenv(variables_of(source))))
        argv = [*program, "--project-name=seatrial", f"--project-directory={context}"]
        argv += [f"--env-file={file}" for file in (context / ".env", variables) if file.is_file()]
        argv += [f"--file={base}", f"--file={context / COMPOSE_FILE}", "config", "--format=json"]
        system = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
        ran = cli.run(argv, cancel, source.main.timeout, env=system | _NO_REMOTE_FILES)
    if ran.code:
        cause = last_words(ran.log).replace(f"{context}{os.sep}", "")
        raise BuildError(f"Compose cannot read it: {cause}. Correct it.")
    model: Model = json.loads(ran.output)
    if MAIN not in model["services"]:
        raise BuildError(f"It takes the service {MAIN} away, and the agent runs there. Keep it.")
    return model


def variables_of(source: ProjectSource) -> dict[str, str]:
    """Harbor's own variables win over the task's."""
    options = source.options
    harbors = {
        "CONTEXT_DIR": source.main.context.resolve(),
        "MAIN_IMAGE_NAME": _MAIN_IMAGE,
        "PREBUILT_IMAGE_NAME": source.main.prebuilt,
        "CPUS": options.cpus and f"{options.cpus:g}",
        "MEMORY": options.memory_mb and f"{options.memory_mb}M",
    }
    for key, folder in LOG_FOLDERS.items():
        harbors |= {f"ENV_{key}_PATH": folder, f"HOST_{key}_PATH": NO_HOST + folder}
    return {**source.variables, **{name: str(value) for name, value in harbors.items() if value}}


def escaped(text: str) -> str:
    return text.replace("$", "$$")


def literal(text: str) -> str:
    return text.replace("$$", "$")


def last_words(log: str) -> str:
    """Compose's error, which follows its warnings and its progress."""
    chatter = re.compile(r'time=".*level=warning|\s*(Container|Network|Volume) \S+\s+\w+\s*$')
    lines = [line.strip() for line in log.splitlines() if line.strip() and not chatter.match(line)]
    return " ".join(lines[-4:]).rstrip(".")


def _main(source: ProjectSource) -> Model:
    main: Model = {"command": list(KEEP_ALIVE)}
    if source.main.prebuilt:
        main["image"] = "${PREBUILT_IMAGE_NAME}"
    else:
        main["build"] = {"context": "${CONTEXT_DIR}"}
    if source.options.cpus:
        main["cpus"] = source.options.cpus
    if source.options.memory_mb:
        main["mem_limit"] = f"{source.options.memory_mb}m"
    return main


def _dotenv(variables: Mapping[str, str]) -> str:
    def quoted(value: str) -> str:
        return re.sub(r'[\\"$]', r"\\\g<0>", value).replace("\n", r"\n").replace("\r", r"\r")

    usable = (name for name in variables if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII))
    return "".join(f'{name}="{quoted(variables[name])}"\n' for name in usable)


def replace_log_mounts(model: Model) -> None:
    """Older tasks mount Harbor's log folders themselves, by variables that name paths on its host.

    ``main`` needs no mount to keep its logs. A folder that is shared becomes a volume.
    """
    main = model["services"][MAIN]
    for folder in LOG_FOLDERS.values():
        source, volume = NO_HOST + folder, folder.strip("/").replace("/", "-")
        own = [mount for mount in main.get("volumes", []) if mount.get("source") == source]
        main["volumes"] = [
            m for m in main.get("volumes", []) if not (m in own and m["target"] == folder)
        ]
        if shared := [mount for mount in _mounts(model) if mount.get("source") == source]:
            model.setdefault("volumes", {})[volume] = {}
            main["volumes"].append({"type": "volume", "source": volume, "target": folder})
            for mount in shared:
                mount.update(type="volume", source=volume)
                mount.pop("bind", None)
    for mount in _mounts(model):
        if mount.get("source", "").startswith(NO_HOST):
            raise UnsupportedError(
                f"Seatrial cannot mount {mount['source'].removeprefix(NO_HOST)}, a part of a log "
                "folder. Mount the whole folder, or use a volume."
            )


def _mounts(model: Model) -> list[Model]:
    return [m for service in model["services"].values() for m in service.get("volumes", [])]
