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


@rule("reproducibility", "warning")
def unpinned_python_dependency(stage: Stage) -> Iterator[Hit]:
    """A Python package is installed without an exact version.

    A new release can break the task, or change its answer, long after you checked it. This also
    reads the requirements files that the build installs.

    Bad `environment/Dockerfile`:

        FROM python:3.12-slim
        RUN pip install pytest pandas

    Good `environment/Dockerfile`:

        FROM python:3.12-slim
        RUN pip install pytest==8.4.1 pandas==2.3.2
    """
    pinned: set[str] = set()
    for call in _calls(stage):
        names = installs.python_packages(call.words)
        if names is None or any(
            word.partition("=")[0] in ("-c", "--constraint") for word in call.words
        ):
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


@rule("reproducibility", "warning")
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
        if exact := [
            name for name in names if action == "install" and "=" in name and "*" not in name
        ]:
            message = f"The archive will drop {shown(', '.join(exact))} when an update replaces it."
            yield Hit(call.place, exact[0].partition("=")[0], message, "Leave the version out.")


@rule("reproducibility", "warning", fixable=True)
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
        if action == "update":
            updated.add(scope)
        elif (
            action == "install"
            and scope not in updated
            and any(not name.endswith(".deb") for name in names)
        ):
            source = stage.sources.read(call.place.file)
            start = (
                re.match(r"(RUN )?(?=apt(-get)? )", source.line(call.place.line))
                if source
                else None
            )
            # With no network, an update can only fail, and would take the install with it.
            is_offline = stage.is_offline and not call.place.file.endswith("Dockerfile")
            fix = (
                Fix(call.place.line, f"{start[0]}apt", f"{start[0]}apt-get update && apt")
                if start and not is_offline
                else None
            )
            message = (
                f"{shown(names[0])} is installed from package lists that may be missing or stale."
            )
            yield Hit(
                call.place, shown(names[0]), message, "Run apt-get update just before.", fix=fix
            )


@rule("reproducibility", "warning")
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
            yield _needs_network(
                stage, call, f"installs packages with {call.words[0]}", is_cached=is_cached
            )


@rule("reproducibility", "warning")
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


@rule("reproducibility", "warning", by_default=False)
def unpinned_image(stage: Stage) -> Iterator[Hit]:
    """An image is named without its digest.

    A tag can be moved to other contents.

    Bad `environment/Dockerfile`:

        FROM python:3.12-slim

    Good `environment/Dockerfile`:

        FROM python@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    """
    named: dict[str, Place] = {}
    for image in stage.images:
        named |= {
            name: Place(image.dockerfile, line)
            for name, line in base_images(image.instructions).items()
        }
    separate = stage.task.verifier_environment(stage.step)
    for table, definition in ((["environment"], stage.task.environment), (["verifier"], separate)):
        if definition and definition.image:
            named.setdefault(
                definition.image, Place(FILE, line_of(stage.config_text, [*table, "docker_image"]))
            )
    for file in stage.compose_files:
        named |= {
            s.image: s.place("image")
            for s in file.services
            if s.image and "build" not in s.settings
        }
    for name, place in named.items():
        if "@sha256:" not in name and "$" not in name:
            yield Hit(
                place, name, f"The image {name} has no digest.", "Add @sha256: and its digest."
            )


def _calls(stage: Stage) -> Iterator[Call]:
    """Every command of the builds, the solution and the tests."""
    scripts = [(image.dockerfile, image.commands) for image in stage.images]
    for file, commands in [*scripts, (stage.solution.script, stage.solution.commands)]:
        bare = ((unwrapped(command.words), command.line) for command in commands)
        yield from (Call(tuple(words), Place(file, line)) for words, line in bare if words)
    yield from stage.seen.calls


def _listed_requirements(stage: Stage, call: Call) -> list[str]:
    wanted = [value for flag, value in pairwise(call.words) if flag in ("-r", "--requirement")]
    image = next((i for i in stage.images if i.dockerfile == call.place.file), stage.image)
    files = {path: copied.name for path, copied in image.files.items()} | stage.tests.files
    names = [
        name
        for path, name in files.items()
        for value in wanted
        if path.endswith(resolve(value, "/"))
    ]
    lines = (
        line for text in stage.sources.searchable(names[:1]).values() for line in text.splitlines()
    )
    return [
        found[0].replace(" ", "")
        for line in lines
        if (found := re.match(r"[A-Za-z][^#;\\]*", line))
    ]


def _needs_network(stage: Stage, call: Call, doing: str, *, is_cached: bool = False) -> Hit:
    severity: Severity = "error" if stage.is_offline and not is_cached else "warning"
    harm = (
        "it has no network" if stage.is_offline else "an outage would score as the agent's failure"
    )
    message = f"The verifier {doing} as it runs, and {harm}."
    return Hit(
        call.place,
        call.words[0].rpartition("/")[2],
        message,
        "Do that in the image's build.",
        severity,
    )
