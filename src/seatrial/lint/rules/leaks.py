"""Rules about tests, solutions and answers that the agent can see."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from seatrial._util.tree import is_within
from seatrial.lint.alignment.stated import is_agents_work
from seatrial.lint.alignment.stated_paths import base_name
from seatrial.lint.facts.image import Copied
from seatrial.lint.facts.indexes import has_word
from seatrial.lint.facts.observations import Fact, resolve
from seatrial.lint.facts.outputs import Field, stated_fields
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Severity
from seatrial.lint.rule import Hit, rule
from seatrial.task import dockerfile
from seatrial.task.folder import COMPOSE_FILE

_GRADING_FILE = re.compile(r"(.*/)?(solution/solve\.sh|tests/(test\.sh|test_[^/]+\.py))")
_TRUTH = re.compile(r"(?i)expected|answer|truth|golden|gold\b|solution|oracle")
_TOO_SMALL_TO_TELL = 40
_EASILY_HIT_UPON = ("ok", "success", "true", "false", "100")


@rule("leak", "error")
def agent_image_test_leak(stage: Stage) -> Iterator[Hit]:
    """The agent's image, or a Compose mount, holds a copy of the tests or of the solution.

    The agent can read the expected values, or run the solution. It is a note if the instruction
    points to the tests, or if a file only has the usual name for one. It is a warning if the tests
    run a program from the image that is named like a grader.

    Bad `environment/Dockerfile`:

        FROM python:3.11-slim
        COPY . /app/

    Bad `environment/old.sh`:

        #!/bin/bash
        python /solution/summarise.py /app/orders.csv > /app/summary.json

    Good `environment/old.sh`, missing.
    """
    graders = [*stage.tests.collected, *stage.tests.scripts]
    advice, leaked = "Keep it out of the image.", set()
    for path, copied in _kept(stage).items():
        if twin := _twin(stage, copied, graders):
            severity: Severity = "note" if stage.told.names(base_name(path)) else "error"
            message = f"The image has a copy of {twin} at {path}."
        elif twin := _solution_twin(stage, path, copied):
            severity, message = "error", f"The image has {path}, which is the same as {twin}."
        elif path in stage.graders_in_image:
            severity, twin = "warning", "a grader"
            message = f"The tests run {path}, which the agent can read and change in its image."
        else:
            continue
        leaked.add(copied.place)
        yield _as_mounted(Hit(copied.place, path, message, advice, severity), twin)
    for name, place in _copied_names(stage):
        if _GRADING_FILE.fullmatch(name) and place not in leaked:
            message = f"The image gets {name}, which is named like a grading or solution file."
            advice = "Keep it out of the image, unless the agent is meant to see it."
            yield Hit(place, name, message, advice, "note" if "test_" in name else "warning")


@rule("leak", "error")
def answer_in_image(stage: Stage) -> Iterator[Hit]:
    """The agent's image holds the answer that the tests compare with.

    Copying it passes. It is a warning when only the file's name suggests that it is the answer.

    Bad `environment/Dockerfile`:

        FROM python:3.11-slim
        COPY . /app/

    Bad `environment/notes.json`:

        {"total": 1250}

    Bad `tests/expected.json`:

        {"total": 1250}

    Bad `tests/test_outputs.py`:

        def test_total():
            assert open("/app/summary.json").read() == open("/tests/expected.json").read()

    Good `environment/notes.json`, missing.
    """
    kept, advice = _kept(stage), "Keep it in tests/ alone."
    wholly = {
        f.value
        for f in stage.seen.of("comparison")
        if f.how == "whole" and f.origin and f.origin.name not in kept
    }
    read = stage.seen.paths("read")
    truths = [
        name
        for path, name in stage.tests.files.items()
        if path in read
        and (_TRUTH.search(base_name(path)) or (path in wholly and _is_an_output(stage, path)))
    ]
    for path, copied in kept.items():
        if stage.told.names(base_name(path)):
            continue
        if twin := _twin(stage, copied, truths, smallest=1):
            message = f"The image has the answer at {path}: it is the same as {twin}."
            yield _as_mounted(Hit(copied.place, path, message, advice), twin)
        elif path in read and _TRUTH.search(base_name(path)):
            message = (
                f"The tests read their answer from {path}, which the agent can read and change."
            )
            severity: Severity = "error" if path in wholly else "warning"
            yield Hit(copied.place, path, message, "Move it to tests/.", severity)
    answers = {fact.value.strip() for fact in stage.seen.of("answer") if len(fact.value) > 2}
    for command in stage.image.commands:
        for path in filter(_TRUTH.search, command.writes):
            if answers & set(command.words[1:]):
                place = Place(stage.image.dockerfile, command.line)
                yield Hit(place, path, f"The build writes the answer to {path}.", advice)


@rule("leak", "warning")
def answer_in_instruction(stage: Stage) -> Iterator[Hit]:
    """The instruction's example holds the very values that the tests expect.

    Copying the example passes. It is a note when only some of the values are given away.

    Bad `instruction.md`:

        Write the orders' sum to `/app/summary.json`, like this: `{"total": 1250}`.

    Good `instruction.md`:

        Write the orders' sum to `/app/summary.json`, like this: `{"total": 999}`.
    """
    in_files = (f for f in stage.seen.of("answer") if f.how == "==" and f.file is not None)
    answers = [fact for fact in in_files if is_agents_work(stage, fact.origin)]
    if not answers:
        return
    fields: dict[tuple[str, ...], list[Field]] = defaultdict(list)
    for field in stated_fields(stage.told):
        fields[(field.name,)].append(field)
    given = {
        fact: field
        for fact in answers
        for field in fields.get(fact.keys[-1:], ())
        if field.example and _same(fact.value, field.example)
    }
    telling = [fact for fact in given if _is_telling(stage, fact)]
    for fact in telling[:1]:
        is_all = all(answer in given for answer in answers if answer.keys)
        listed = ", ".join(
            dict.fromkeys(f"{other.keys[-1]} = {other.value}" for other in list(given)[:4])
        )
        what = "the answer" if is_all else "part of the answer"
        message = f"The example gives away {what} that the tests expect: {listed}."
        advice = "Show made-up values."
        yield Hit(given[fact].place, fact.keys[-1], message, advice, None if is_all else "note")
    yield from _whole_answers(stage, [fact for fact in answers if not fact.keys])


def _as_mounted(hit: Hit, twin: str) -> Hit:
    """A file that Compose mounts is not in the image, and needs other words."""
    if not hit.place.file.endswith(COMPOSE_FILE):
        return hit
    message = f"This mount lets the agent read {twin}, at {hit.subject}."
    return hit._replace(message=message, advice="Mount only what the agent needs.")


def _copied_names(stage: Stage) -> Iterator[tuple[str, Place]]:
    for step in stage.image.instructions:
        if step.keyword in ("COPY", "ADD"):
            for name in (step.exec_form or dockerfile.words(step.text, {}))[:-1]:
                yield name, Place(stage.image.dockerfile, step.line)


def _whole_answers(stage: Stage, answers: list[Fact]) -> Iterator[Hit]:
    """An answer that is all of a file, and stands in the instruction as an example."""
    for fact in answers if len({fact.value for fact in answers}) == 1 else ():
        example = rf"(?i)(example|e\.g\.|such as|like)\W{{1,8}}{re.escape(fact.value)}(?!\w|\.\d)"
        for piece in stage.told.pieces if len(fact.value) > 1 else ():
            is_an_example = piece.kind == "code" and "example" in piece.lead.lower()
            is_shown = is_an_example and piece.text.strip() == fact.value
            if is_shown or re.search(example, piece.text):
                message = f"The example, {fact.value}, is the answer that the tests expect."
                yield Hit(piece.place, fact.value[:80], message, "Show a made-up value.")


def _same(expected: str, example: str) -> bool:
    try:
        return float(expected) == float(example)
    except ValueError:
        return expected == example


def _is_telling(stage: Stage, fact: Fact) -> bool:
    """Whether a value had to be worked out, as opposed to being laid down or easily hit upon."""
    prose = (
        piece.text for piece in stage.told.pieces if piece.kind != "code" and "{" not in piece.text
    )
    is_plain = len(fact.value) < 2 or fact.value.lower() in _EASILY_HIT_UPON
    return not is_plain and not any(has_word(text, fact.value) for text in prose)


def _is_an_output(stage: Stage, path: str) -> bool:
    """As opposed to a pristine copy of an input, which the tests also keep."""
    return base_name(path) not in map(base_name, stage.image.files)


def _kept(stage: Stage) -> dict[str, Copied]:
    """The files that the last stage copies, and does not remove again."""
    image = stage.image
    removing = (command for command in image.commands if command.program in ("rm", "mv", "shred"))
    removed = [resolve(word, command.folder) for command in removing for word in command.words[1:]]

    def is_kept(path: str, place: Place) -> bool:
        if place.file == image.dockerfile and (place.line or 0) <= image.last_stage_line:
            return False
        return not any(is_within(path, gone) or fnmatchcase(path, gone) for gone in removed)

    return {path: copied for path, copied in image.files.items() if is_kept(path, copied.place)}


def _twin(
    stage: Stage, copied: Copied, names: Sequence[str], smallest: int = _TOO_SMALL_TO_TELL
) -> str | None:
    if stage.sources.sizes[copied.name] < smallest:
        return None
    return next((name for name in names if stage.sources.are_same(name, copied.name)), None)


def _solution_twin(stage: Stage, path: str, copied: Copied) -> str | None:
    """A solution may carry a whole project, so a file that keeps its name is no sign of a leak."""
    solution, name = stage.solution, base_name(path)
    has_a_telling_name = _TRUTH.search(path) or re.match(r"solve\b", name)
    suspects = [
        file
        for file in solution.files.values()
        if file == solution.script or base_name(file) != name or has_a_telling_name
    ]
    if twin := _twin(stage, copied, suspects):
        return twin
    text = stage.image.texts.get(copied.name, "").strip() if solution.heredocs else ""
    if len(text) < _TOO_SMALL_TO_TELL:
        return None
    written = (t for t, body in solution.heredocs.items() if t != path and body.strip() == text)
    return next((f"what {solution.script} writes to {target}" for target in written), None)
