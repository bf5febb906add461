"""Rules about what a task installs or downloads, which can change under it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from seatrial.lint.alignment.stated import is_a_sidecar
from seatrial.lint.facts import installs
from seatrial.lint.facts.commands import host_of, unwrapped
from seatrial.lint.facts.observations import Call, resolve, shown
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Fix, Severity
from seatrial.lint.rule import Hit, rule
from seatrial.task.config_file import FILE, line_of
from seatrial.task.dockerfile import base_images


@rule("reproducibility", "warning", merges=True)
def unpinned_python_dependency(stage: Stage) -> Iterator[Hit]:
    """A Python package is installed without an exact version.

    A new release can break the task, or change its answer, long after you checked it. This also
    reads the requirements files that the build installs.

    Bad `environment/Dockerfile`:

        FROM python:3.11-slim
        RUN pip install pytest pandas

    Good `environment/Dockerfile`:

        FROM python:3.11-slim
        RUN pip install pytest==8.4.1 pandas==2.3.2
    """
    pinned: set[str] = set()
    for call in _calls(stage):
        names = installs.python_packages(call.words)
        flags = {word.partition("=")[0] for word in call.words}
        if names is None or flags & {"-c", "--constraint"}:
            continue
        names += _listed_requirements(stage, call)
        # Asking for a package that is already there changes nothing.
        loose = [
            name for name in names if installs.is_unpinned(name) and name not in {"pip", *pinned}
        ]
        pinned |= {name.partition("==")[0] for name in names if "==" in name}
        if loose:
            message = f"No exact version is given for {', '.join(loose)}."
            yield Hit(call.place, loose[0], message, "Pin each, as name==1.2.3.")


@rule("reproducibility", "warning", merges=True)
def exact_apt_version(stage: Stage) -> Iterator[Hit]:
    """An apt package is pinned to an exact version.

    Debian and Ubuntu drop old versions from their archives, and the build then fails.

    Bad `environment/Dockerfile`:

        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install -y jq=1.6-2.1

    Good `environment/Dockerfile`:

        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install -y jq
    """
    for call in _calls(stage):
        action, names = installs.apt_action(call.words) or ("", [])
        exact = [name for name in names if "=" in name and "*" not in name]
        if action == "install" and exact:
            message = f"The archive will drop {shown(', '.join(exact))} when an update replaces it."
            yield Hit(call.place, exact[0].partition("=")[0], message, "Leave the version out.")


@rule("reproducibility", "warning", fixable=True, merges=True)
def apt_without_update(stage: Stage) -> Iterator[Hit]:
    """`apt-get install` runs with no `apt-get update` in the same script or build step.

    The package lists are missing or stale, so the install fails sooner or later. The fix adds the
    update.

    Bad `environment/Dockerfile`:

        FROM debian:bookworm-slim
        RUN apt-get install -y jq

    Good `environment/Dockerfile`:

        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install -y jq
    """
    updated: set[Place | str] = set()
    for call in _calls(stage):
        action, names = installs.apt_action(call.words) or ("", [])
        scope = call.place if call.place.file.endswith("Dockerfile") else call.place.file
        needs_lists = action == "install" and any(not name.endswith(".deb") for name in names)
        if action == "update":
            updated.add(scope)
        elif needs_lists and scope not in updated:
            name, fix = shown(names[0]), _adding_update(stage, call.place)
            message = f"{name} is installed from package lists that may be missing or stale."
            yield Hit(call.place, name, message, "Run apt-get update just before.", fix=fix)


def _adding_update(stage: Stage, place: Place) -> Fix | None:
    # With no network, an update can only fail, and would take the install with it.
    if stage.is_offline and not place.file.endswith("Dockerfile"):
        return None
    source = stage.sources.read(place.file)
    start = source and re.match(r"(RUN )?(?=apt(-get)? )", source.line(place.line))
    return Fix(place.line, f"{start[0]}apt", f"{start[0]}apt-get update && apt") if start else None


@rule("reproducibility", "warning", merges=True)
def verifier_runtime_install(stage: Stage) -> Iterator[Hit]:
    """The verifier installs packages as it runs.

    A registry's outage then scores as the agent's failure. It is an error when the verifier has no
    network.

    Bad `tests/test.sh`:

        #!/bin/bash
        pip install pytest==8.4.1
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt

    Good `tests/test.sh`:

        #!/bin/bash
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    """
    image = stage.verifier_image or stage.image
    built_in = image.texts.get(image.dockerfile, "") if stage.is_offline else ""
    for call in stage.seen.calls:
        if installs.installs(call.words) and call.place.file in stage.tests.scripts:
            names = installs.python_packages(call.words)
            # The image may have run the same command, which then finds all that it needs.
            is_cached = bool(names) and all(name in built_in for name in names or ())
            doing = f"installs packages with {call.words[0]}"
            yield _needs_network(stage, call, doing, is_cached=is_cached)


@rule("reproducibility", "warning", merges=True)
def verifier_network_download(stage: Stage) -> Iterator[Hit]:
    """The verifier downloads something as it runs.

    The address can change or fail. It is an error when the verifier has no network.

    Bad `tests/test.sh`:

        #!/bin/bash
        curl -o /tmp/rates.csv https://data.gov/rates.csv
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt

    Good `tests/test.sh`:

        #!/bin/bash
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    """
    for call in stage.seen.calls:
        address = installs.downloads(call.words)
        if address and not is_a_sidecar(stage, host_of(address)):
            yield _needs_network(stage, call, f"downloads {shown(address)}")


@rule("reproducibility", "warning", by_default=False, merges=True)
def unpinned_image(stage: Stage) -> Iterator[Hit]:
    """An image is named without its digest.

    A tag can be moved to other contents.

    Bad `environment/Dockerfile`:

        FROM python:3.11-slim

    Good `environment/Dockerfile`:

        FROM python@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    """
    named: dict[str, Place] = {}
    for image in stage.images:
        for name, line in base_images(image.instructions).items():
            named[name] = Place(image.dockerfile, line)
    separate = stage.task.verifier_environment(stage.step)
    for table, definition in ((["environment"], stage.task.environment), (["verifier"], separate)):
        if definition and definition.image:
            line_number = line_of(stage.config_text, [*table, "docker_image"])
            named.setdefault(definition.image, Place(FILE, line_number))
    for service in stage.services:
        if service.image and "build" not in service.settings:
            named[service.image] = service.place("image")
    for name, place in named.items():
        if "@sha256:" not in name and "$" not in name:
            message = f"The image {name} has no digest."
            yield Hit(place, name, message, "Add @sha256: and its digest.")


def _calls(stage: Stage) -> Iterator[Call]:
    """Every command of the builds, the solution and the tests."""
    scripts = [(image.dockerfile, image.commands) for image in stage.images]
    for file, commands in [*scripts, (stage.solution.script, stage.solution.commands)]:
        bare = ((unwrapped(command.words), command.line) for command in commands)
        yield from (Call(tuple(words), Place(file, line)) for words, line in bare if words)
    yield from stage.seen.calls


def _listed_requirements(stage: Stage, call: Call) -> list[str]:
    wanted = [value for flag, value in pairwise(call.words) if flag in ("-r", "--requirement")]
    endings = tuple(resolve(value, "/") for value in wanted)
    image = next((i for i in stage.images if i.dockerfile == call.place.file), stage.image)
    files = {path: copied.name for path, copied in image.files.items()} | stage.tests.files
    names = [name for path, name in files.items() if path.endswith(endings)]
    lines = "".join(stage.sources.searchable(names[:1]).values()).splitlines()
    matches = (re.match(r"[A-Za-z][^#;\\]*", line) for line in lines)
    return [found[0].replace(" ", "") for found in matches if found]


def _needs_network(stage: Stage, call: Call, doing: str, *, is_cached: bool = False) -> Hit:
    severity: Severity = "error" if stage.is_offline and not is_cached else "warning"
    harm = (
        "it has no network" if stage.is_offline else "an outage would score as the agent's failure"
    )
    message = f"The verifier {doing} as it runs, and {harm}."
    program = call.words[0].rpartition("/")[2]
    return Hit(call.place, program, message, "Do that in the image's build.", severity)
