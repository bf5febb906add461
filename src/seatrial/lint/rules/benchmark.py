"""A rule about what a benchmark's ``seatrial.toml`` requires of every task."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial.lint.facts.sources import Place, Source
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Fix
from seatrial.lint.rule import Hit, rule
from seatrial.task import seatrial_toml
from seatrial.task.config import Environment
from seatrial.task.config_edits import with_value
from seatrial.task.dockerfile import base_images
from seatrial.task.ignored_keys import KeyPath, dotted
from seatrial.task.seatrial_toml.requirements import Requirements, TextRule

_HOLDS_A_CANARY = re.compile(
    r"task\.toml|(steps/[^/]+/)?(instruction\.md|(environment|tests)/Dockerfile"
    r"|(tests|solution)/.*\.(sh|py))"
)
# Lines that must stay on top: a script's program, Python's encoding, and Docker's directives.
_OPENING = re.compile(r"(#!.*\n)?(#\s*(-\*-.*|(coding|syntax|escape|check)\s*[:=].*)\n)*")


@rule("format", "error", fixable=True)
def benchmark_rule(stage: Stage) -> Iterator[Hit]:
    """The task lacks something that `[require]` in a `seatrial.toml` demands.

    Only that file, or one above it, can accept the finding. The fix adds a canary, lowers a limit,
    or sets a value where only one is allowed.

    Bad `seatrial.toml`:

        [require]
        limits = { agent_timeout_sec = 300 }

    Good `task.toml`:

        [agent]
        timeout_sec = 300
    """
    for file, wanted in stage.requirements.items():
        hits = [*_of_files(stage, wanted), *_of_cases(stage, wanted), *_of_images(stage, wanted)]
        if stage.config_problems is None:
            hits += [*_of_metadata(stage, wanted), *_of_limits(stage, wanted)]
            hits += _of_isolation(stage, wanted)
        where = os.path.relpath(file, stage.task.path)
        yield from (hit._replace(advice=f"{hit.advice} See {where}.") for hit in hits)


def _of_metadata(stage: Stage, wanted: Requirements) -> Iterator[Hit]:
    for name, allowed in wanted.metadata.items():
        key, value = ("metadata", name), stage.task.config.metadata.get(name)
        values = value if isinstance(value, list) else [value]
        if (value.strip() if isinstance(value, str) else value) in (None, "", [], {}):
            message = f"The benchmark requires {name} under [metadata]."
        elif allowed is not True and (wrong := [one for one in values if one not in allowed]):
            message = f"The benchmark does not allow {_shown(wrong[0])} for {name}."
        else:
            continue
        advice = "Give it a value." if allowed is True else f"Use {_either(allowed)}."
        has_one_choice = allowed is not True and len(allowed) == 1
        fix = _setting(stage, key, allowed[0]) if has_one_choice else None
        yield Hit(stage.place_of(*key), dotted(key), message, advice, fix=fix)


def _of_limits(stage: Stage, wanted: Requirements) -> Iterator[Hit]:
    for limit, key, value in _asked_for(stage):
        most = getattr(wanted.limits, limit)
        if most is not None and (value is None or value > most):
            now = "has no limit" if value is None else f"is {value:g}"
            message = f"{dotted(key)} {now}, and the benchmark allows {most:g}."
            fix = _setting(stage, key, int(most) if most == int(most) else most)
            yield Hit(stage.place_of(*key), dotted(key), message, "Lower it.", fix=fix)
    for table, environment in _environments(stage):
        allowed, key = wanted.gpu_types, (*table, "gpu_types")
        for kind in environment.gpu_types or ():
            if allowed is not None and kind not in allowed:
                message = f"The benchmark does not allow the GPU type {kind}."
                yield Hit(stage.place_of(*key), dotted(key), message, f"Use {_either(allowed)}.")


def _asked_for(stage: Stage) -> Iterator[tuple[str, KeyPath, float | None]]:
    """Each limit's name, the key that sets it at this stage, and its value."""
    step, config = stage.step, stage.task.config
    if step:
        config = config.at(step)
    agent = _own_table(stage) if step and step.agent.timeout_sec is not None else ()
    yield "agent_timeout_sec", (*agent, "agent", "timeout_sec"), config.agent.timeout_sec
    key = (*_own_table(stage), "verifier", "timeout_sec")
    yield "verifier_timeout_sec", key, config.verifier.timeout_sec
    for table, environment in _environments(stage):
        for name in ("build_timeout_sec", "cpus", "memory_mb", "storage_mb"):
            yield name, (*table, name), getattr(environment, name)
        yield "gpus", (*table, "gpus"), environment.gpus or 0


def _of_isolation(stage: Stage, wanted: Requirements) -> Iterator[Hit]:
    step, config = stage.step, stage.task.config
    if wanted.separate_verifier and not stage.task.verifier_environment(step):
        message = "The benchmark requires a separate verifier."
        advice = "`seatrial harden` makes one."
        yield Hit(stage.place_of("verifier"), "separate-verifier", message, advice)
    modes: dict[KeyPath, str | None] = {table: one.network for table, one in _environments(stage)}
    for table, owner in {(): config, _own_table(stage): step or config}.items():
        modes[(*table, "agent")] = owner.agent.network_mode
        modes[(*table, "verifier")] = owner.verifier.network_mode
    for place, mode in modes.items():
        if wanted.network and mode and mode not in wanted.network:
            key = (*place, "network_mode")
            message = f'The benchmark does not allow the network mode "{mode}".'
            fix = _setting(stage, key, "no-network") if wanted.network == ["no-network"] else None
            advice = f"Set {dotted(key)} to {_either(wanted.network)}."
            yield Hit(stage.place_of(*key), dotted(key), message, advice, fix=fix)


def _of_images(stage: Stage, wanted: Requirements) -> Iterator[Hit]:
    if wanted.images is None:
        return
    used = {
        name: Place(image.dockerfile, line)
        for image in stage.images
        for name, line in base_images(image.instructions).items()
    }
    for table, environment in _environments(stage):
        if environment.docker_image:
            used[environment.docker_image] = stage.place_of(*table, "docker_image")
    for service in stage.services:
        if isinstance(name := service.settings.get("image"), str) and not service.build:
            used[name] = service.place(name)
    for name, place in used.items():
        if not any(fnmatchcase(_short(name), _short(pattern)) for pattern in wanted.images):
            message = f"The benchmark does not allow the image {name}."
            yield Hit(place, f"image:{name}", message, f"Use {_either(wanted.images)}.")


def _of_files(stage: Stage, wanted: Requirements) -> Iterator[Hit]:
    sources, name = stage.sources, stage.task.path.name
    if wanted.name and not re.fullmatch(wanted.name, name):
        message = f"The benchmark requires a folder name that matches {wanted.name}."
        yield Hit(Place("task.toml", 1), "name", message, f"Rename {name}.")
    for pattern in wanted.files:
        if not any(size and _matches(one, [pattern]) for one, size in sources.sizes.items()):
            message = f"The benchmark requires {pattern}, which is missing or empty."
            yield Hit(Place("task.toml", 1), f"file:{pattern}", message, "Add it.")
    for one in filter(_HOLDS_A_CANARY.fullmatch, sources.sizes) if wanted.canary else ():
        if (source := sources.read(one)) and source.text.strip():
            yield from _of_the_canary(source, wanted.canary)
    for number, text_rule in enumerate(wanted.text, 1):
        names = [one for one in sources.sizes if _matches(one, text_rule.files)]
        for one, text in sources.searchable(names).items():
            yield from _of_the_text(one, text.replace("\r\n", "\n"), text_rule, number)


def _of_the_canary(source: Source, canary: str) -> Iterator[Hit]:
    if canary in source.text:
        return
    form = "<!-- {} -->\n" if source.name.endswith(".md") else "# {}\n"
    opening = _OPENING.match(source.text)
    start = opening[0] if opening and not source.name.endswith(".md") else ""
    fix = Fix(1, start, start + form.format(canary)) if "\n" not in canary else None
    message = "This file lacks the benchmark's canary."
    yield Hit(Place(source.name, 1), "canary", message, "Add it as a comment.", fix=fix)


def _of_the_text(name: str, text: str, wanted: TextRule, number: int) -> Iterator[Hit]:
    subject, message = f"text-{number}", f"{wanted.reason.rstrip('.')}."
    if wanted.has and not re.search(wanted.has, text, re.MULTILINE):
        yield Hit(Place(name, 1), subject, message, f"Add text that matches {wanted.has}.")
    if wanted.lacks and (found := re.search(wanted.lacks, text, re.MULTILINE)):
        place = Place(name, text.count("\n", 0, found.start()) + 1)
        yield Hit(place, subject, message, f"Remove `{' '.join(found[0].split()):.80}`.")


def _of_cases(stage: Stage, wanted: Requirements) -> Iterator[Hit]:
    cases = []
    with suppress(SeatrialError):  # The rule invalid-seatrial-toml says why.
        cases = seatrial_toml.read_expectations(stage.task.path / seatrial_toml.FILE).case
    for verdict, least in (("pass", wanted.cases.must_pass), ("fail", wanted.cases.must_fail)):
        scripts = {case.file for case in cases if case.expect == verdict}
        if (count := sum(file in stage.sources for file in scripts)) < least:
            message = (
                f"Of cases that must {verdict}, it has {count}, and the benchmark asks {least}."
            )
            advice = f"Add one with `seatrial save-case TASK SCRIPT --expect {verdict}`."
            yield Hit(Place("task.toml", 1), f"cases-{verdict}", message, advice)


def _own_table(stage: Stage) -> tuple[str | int, ...]:
    return ("steps", stage.task.config.steps.index(stage.step)) if stage.step else ()


def _environments(stage: Stage) -> Iterator[tuple[KeyPath, Environment]]:
    config = stage.task.config
    yield ("environment",), config.environment
    for table, owner in {(): config, _own_table(stage): stage.step or config}.items():
        if owner.verifier.environment:
            yield (*table, "verifier", "environment"), owner.verifier.environment


def _setting(stage: Stage, key: KeyPath, value: Any) -> Fix | None:
    new = with_value(stage.config_text, key, value)
    return Fix(1, stage.config_text, new) if new else None


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(
        fnmatchcase(name, one) or fnmatchcase(name, f"{one.rstrip('/')}/*") for one in patterns
    )


def _short(image: str) -> str:
    """Docker Hub's images have several spellings."""
    return re.sub(r"^(docker\.io/)?(library/)?", "", image)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _either(values: Sequence[Any]) -> str:
    return " or ".join(map(_shown, values)) or "none"
