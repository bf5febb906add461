"""A rule about files that a task counts on and lacks."""

import posixpath
import re
from collections.abc import Iterator
from difflib import get_close_matches

from seatrial._util.tree import is_within
from seatrial.lint.alignment.stated_paths import base_name
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.facts.tests import ENTRY
from seatrial.lint.rule import Hit, rule
from seatrial.lint.rules.misplaced import is_explained


@rule("format", "error")
def missing_file(stage: Stage) -> Iterator[Hit]:
    """The Dockerfile, `test.sh` or the instruction counts on a file that is not there.

    For the instruction, this is a warning, given when the image has the file in another folder.

    Bad `environment/Dockerfile`:

        FROM python:3.11-slim
        COPY data/orders.csv /app/

    Good `environment/Dockerfile`:

        FROM python:3.11-slim
        COPY orders.csv /app/
    """
    if stage.sources.is_cut_short:
        return
    hits = [*_missing_from_images(stage), *_missing_from_verifier(stage)]
    yield from (hit for hit in hits if not is_explained(stage, hit.subject))
    yield from _misplaced_inputs(stage)


def _missing_from_images(stage: Stage) -> Iterator[Hit]:
    for image in stage.images:
        for name, place in image.missing:
            message = f"The build copies {name}, which is not in {image.context}/."
            yield Hit(place, name, message, "Add the file, or correct the path.")


def _missing_from_verifier(stage: Stage) -> Iterator[Hit]:
    image = stage.verifier_image
    if image is None:
        yield from _missing_from_tests(stage)
        return
    may_have_it = image.is_opaque or image.has(ENTRY) or ENTRY in image.texts[image.dockerfile]
    if image.instructions and not may_have_it:
        message = f"The verifier's image has no {ENTRY}, and Harbor uploads none to it."
        yield Hit(Place(image.dockerfile, 1), ENTRY, message, "Add: COPY . /tests/")


def _missing_from_tests(stage: Stage) -> Iterator[Hit]:
    files = stage.tests.files
    for fact in stage.seen.of("path"):
        path = fact.value
        # A path that is only handed to a program may be one for it to write.
        is_needed = fact.how != "given" or path.endswith(".py")
        if not is_needed or not re.fullmatch(r"/tests/[\w./-]+\.\w+", path) or path in files:
            continue
        if not stage.image.has(path) and not any(is_within(path, made) for made in stage.seen.made):
            close = get_close_matches(path, files, n=1, cutoff=0.8)
            advice = f"Did you mean {close[0]}?" if close else "Add it to tests/."
            yield Hit(fact.place, path, f"The tests use {path}, which is not in tests/.", advice)


def _misplaced_inputs(stage: Stage) -> Iterator[Hit]:
    image = stage.image
    for mention in stage.instruction.mentions if not image.is_opaque else ():
        path, folder = mention.path, posixpath.dirname(mention.path)
        is_input = re.fullmatch(r"/[\w./-]+", path) and mention.is_said_to_exist
        if not is_input or path in stage.output_paths or image.has(path.rstrip("/")):
            continue
        copies = [known for known in image.files if base_name(known) == base_name(path)]
        is_built = any(folder in c.source for c in image.commands if c.program != "mkdir")
        if copies and not is_built and set(copies).isdisjoint(stage.told.paths):
            message = f"The instruction says that {path} exists, but the image has {copies[0]}."
            advice = "Correct the instruction or the Dockerfile."
            yield Hit(mention.place, path, message, advice, "warning")
