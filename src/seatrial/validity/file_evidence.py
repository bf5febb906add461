"""All that an audit learns from a task's files. It is small, so that thousands can be held."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial.gate import Evidence
from seatrial.gate.checks.lint import unloadable
from seatrial.lint import Finding
from seatrial.lint.facts.compose import MAIN
from seatrial.lint.facts.installs import installs
from seatrial.lint.facts.stage import Stage, read_stages
from seatrial.lint.run import lint_stages
from seatrial.task import load_task
from seatrial.task.dockerfile import base_images, parse_dockerfile
from seatrial.task.seatrial_toml.checklist import Grader
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.tables import Expectations, Selection
from seatrial.validity.answers import TaskAnswer, written_answer
from seatrial.validity.duplicates import Sketch, sketch_of
from seatrial.validity.graders import classify

# A rule that an author has turned off would otherwise look like one that found nothing.
_EVERY_RULE = Selection(
    select=["alignment", "format", "leak", "verifier", "reproducibility"],
    ignore=["untested-requirement"],
)


@dataclass(frozen=True)
class FileEvidence:
    path: Path
    error: str | None = None
    defects: tuple[Evidence, ...] = ()
    """Why Harbor would refuse the task."""
    name: str = ""
    """As jobs record it."""
    expectations: Expectations = field(default_factory=Expectations)
    findings: tuple[Finding, ...] = ()
    floating_images: tuple[Evidence, ...] = ()
    graders: Mapping[Grader, Evidence] = field(default_factory=dict)
    has_solution: bool = False
    n_steps: int = 0
    is_whole: bool = False
    """Whether lint could follow all that the tests do."""
    is_offline: bool = False
    calls_out: bool = False
    """Whether the solution installs packages, or the task has a sidecar."""
    answer: TaskAnswer | None = None
    sketch: Sketch | None = None


def read_task(path: Path) -> FileEvidence:
    try:
        task = load_task(path)
        expectations = load_expectations(task.path)
        stages = read_stages(absolute(path))
        lint = lint_stages(path, stages, _EVERY_RULE, matrix=False)
        findings = (*lint.findings, *lint.accepted)
        has_crashed = any(f.rule == "not-analysed" and f.severity != "note" for f in findings)
        return FileEvidence(
            path,
            name=task.name,
            expectations=expectations,
            findings=tuple(f for f in findings if f.severity != "note"),
            floating_images=tuple(_floating_images(stages[0])),
            graders=classify(stages, expectations),
            has_solution=task.has_solution,
            n_steps=len(task.config.steps),
            is_whole=all(stage.tests.is_whole for stage in stages) and not has_crashed,
            calls_out=any(map(_calls_out, stages)),
            is_offline=all(stage.is_offline for stage in stages),
            answer=None if task.config.steps else written_answer(stages[0]),
            sketch=sketch_of(task, stages[0].sources),
        )
    except SeatrialError as error:
        return FileEvidence(path, str(error), unloadable(error).evidence)
    except Exception as error:  # One odd task must not end the audit of thousands.
        cause = f"{type(error).__name__}: {error}"
        return FileEvidence(path, f"Reading it failed: {cause}. Report this.")


def _calls_out(stage: Stage) -> bool:
    has_a_sidecar = any(service.name != MAIN for service in stage.services)
    return has_a_sidecar or any(installs(command.words) for command in stage.solution.commands)


def _floating_images(stage: Stage) -> Iterator[Evidence]:
    """Base images with no version. Lint's rule asks for more: a digest."""
    images: list[tuple[str | None, str, int | None]] = [
        (stage.task.environment.image, "task.toml", None)
    ]
    for service in stage.services:
        if "build" not in service.settings and service.name != MAIN:
            images.append((service.image, *service.place("image")))
    for name in dict.fromkeys([*(image.dockerfile for image in stage.images), "tests/Dockerfile"]):
        text = source.text if (source := stage.sources.read(name)) else ""
        named = base_images(parse_dockerfile(text))
        images += [(image, name, line) for image, line in named.items()]
    for image, file, line in images:
        if image and (image.endswith(":latest") or not re.search(r"[:$][^/]*$", image)):
            message, advice = f"The image {image} has no version.", "Give it a tag that is one."
            yield Evidence("fail", message, advice=advice, file=file, line=line)
