"""Rules about the paths that the tests use, beside those that the instruction gives."""

import posixpath
import re
from collections.abc import Iterator
from difflib import get_close_matches

from seatrial.lint.facts.instruction import Mention
from seatrial.lint.facts.observations import HOLE, Fact, shown
from seatrial.lint.facts.outputs import stated_outputs
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.facts.tests import ENTRY
from seatrial.lint.results import Severity
from seatrial.lint.rule import Hit, rule
from seatrial.lint.stating import (
    base_name,
    is_placeholder,
    is_the_tests_own,
    same_path,
    starter_file_naming,
)
from seatrial.tree import is_within

_WILDCARD = re.compile(f"[{HOLE}*]")
_VERBS = {"read": "read", "run": "run", "list": "list", "exists": "look for", "import": "import"}


@rule("alignment", "error")
def mismatched_path(stage: Stage) -> Iterator[Hit]:
    """The instruction gives a file in one folder, and the tests look for it in another.

    An agent that does as it is told fails.

    Bad `instruction.md`:

        Write `{"total": N}` to `/output/summary.json`.

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`.
    """
    for fact in _unstated_paths(stage, firm=False):
        if stated := _stated_elsewhere(stage, fact.value):
            path, where = shown(fact.value), f"{stated.place.file}:{stated.place.line}"
            message = f"The tests {_VERBS[fact.how]} {path}, but {where} says {stated.path}."
            yield Hit(fact.place, path, message, "Use one path in both.")


@rule("alignment", "error")
def unstated_path(stage: Stage) -> Iterator[Hit]:
    """The tests need a file or folder that the instruction never gives.

    Only an agent that guesses the path can pass. This includes a file that only the solution
    copies in. It is a note if the starter files show the path, and a warning if the instruction
    gives the file's name alone or the image may already hold it.

    Bad `instruction.md`:

        Add up the orders, and save the sum as JSON with the key `total`.

    Good `instruction.md`:

        Add up the orders, and save the sum in `/app/summary.json` with the key `total`.
    """
    firm = {fact.value for fact in stage.seen.of("path")}
    for fact in _unstated_paths(stage, firm=False):
        # A script that gives partial credit forgives a missing file, but still wants it.
        is_wanted = fact.value in stage.solution.written or _near_path(stage, fact.value)
        is_needed = fact.value in firm or (fact.how != "exists" and is_wanted)
        is_in_sight = stage.image.has(fact.value) and _stated_folder(stage, fact.value)
        if is_needed and not is_in_sight and not _stated_elsewhere(stage, fact.value):
            cause, advice, severity = _why_unknown(stage, fact)
            message = f"The tests {_VERBS[fact.how]} {shown(fact.value)}, {cause}."
            yield Hit(fact.place, shown(fact.value), message, advice, severity)


@rule("format", "warning")
def relative_path(stage: Stage) -> Iterator[Hit]:
    """The instruction asks for a file without saying in which folder.

    Where it lands depends on where the agent happens to be.

    Bad `instruction.md`:

        Write `{"total": N}` to `summary.json`.

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`.
    """
    absolute = [mention.path for mention in stage.told.mentions if mention.path.startswith("/")]
    has_folder = any(not posixpath.splitext(path)[1] for path in absolute)
    for mention in stated_outputs(stage.instruction):
        name = base_name(mention.path)
        if mention.path.startswith(("/", "~")) or has_folder or name in map(base_name, absolute):
            continue
        used = (fact.value for fact in stage.seen.of("path", firm=False))
        if path := next(
            (path for path in used if base_name(path) == name and HOLE not in path), None
        ):
            message = (
                f"The path {mention.path} is relative, so it depends on the agent's working folder."
            )
            yield Hit(mention.place, mention.path, message, f"Write it as {path}.")


@rule("format", "error")
def missing_file(stage: Stage) -> Iterator[Hit]:
    """The Dockerfile, `test.sh` or the instruction counts on a file that is not there.

    For the instruction, this is a warning, given when the image has the file in another folder.

    Bad `environment/Dockerfile`:

        FROM python:3.12-slim
        COPY data/orders.csv /app/

    Good `environment/Dockerfile`:

        FROM python:3.12-slim
        COPY orders.csv /app/
    """
    for image in filter(None, (stage.image, stage.verifier_image)):
        for name, place in image.missing if not stage.sources.is_cut_short else ():
            message = f"The build copies {name}, which is not in {image.context}/."
            yield Hit(place, name, message, "Add the file, or correct the path.")
    yield from _missing_from_verifier(stage)
    yield from _misplaced_inputs(stage)


def _missing_from_verifier(stage: Stage) -> Iterator[Hit]:
    image, files = stage.verifier_image, stage.tests.files
    is_known = image and image.instructions and not image.is_opaque
    if image and is_known and not image.has(ENTRY) and ENTRY not in image.texts[image.dockerfile]:
        message = f"The verifier's image has no {ENTRY}, and Harbor uploads none to it."
        yield Hit(Place(image.dockerfile, 1), ENTRY, message, "Add: COPY . /tests/")
    for fact in stage.seen.of("path") if image is None else ():
        path = fact.value
        is_plain = re.fullmatch(r"/tests/[\w./-]+\.\w+", path) and (
            fact.how != "given" or path.endswith(".py")
        )
        is_made = any(is_within(path, made) for made in stage.seen.made) or stage.image.has(path)
        if is_plain and path not in files and not is_made and not stage.sources.is_cut_short:
            close = get_close_matches(path, files, n=1, cutoff=0.8)
            advice = f"Did you mean {close[0]}?" if close else "Add it to tests/."
            yield Hit(fact.place, path, f"The tests use {path}, which is not in tests/.", advice)


def _misplaced_inputs(stage: Stage) -> Iterator[Hit]:
    image = stage.image
    stated = {mention.path for mention in stage.told.mentions}
    outputs = {mention.path for mention in stage.outputs}
    for mention in stage.instruction.mentions:
        path = mention.path
        if not path.startswith("/") or path in outputs or not mention.is_said_to_exist:
            continue
        copies = [known for known in image.files if base_name(known) == base_name(path)]
        if not copies or image.has(path) or image.is_opaque or stated & set(copies):
            continue
        if not any(
            posixpath.dirname(path) in c.source for c in image.commands if c.program != "mkdir"
        ):
            message = (
                f"The instruction says that {path} exists, but the image has it at {copies[0]}."
            )
            yield Hit(
                mention.place,
                path,
                message,
                "Correct the instruction or the Dockerfile.",
                "warning",
            )


def _unstated_paths(stage: Stage, *, firm: bool) -> list[Fact]:
    """One fact for each path, less the folders that lead to another."""
    facts: dict[str, Fact] = {}
    for fact in stage.seen.of("path", firm=firm):
        if (
            fact.how != "given"
            and fact.place.file
            and (fact.value not in facts or facts[fact.value].how == "exists")
        ):
            facts[fact.value] = fact
    return [
        fact
        for path, fact in facts.items()
        if not _is_stated(stage, path)
        and not any(
            other.startswith(f"{path}/") and other[len(path) + 1 :].strip(f"{HOLE}*")
            for other in facts
        )
        and not is_the_tests_own(stage, path)
    ]


def _absolute(stage: Stage) -> list[Mention]:
    return [mention for mention in stage.told.mentions if mention.path.startswith("/")]


def _is_stated(stage: Stage, path: str) -> bool:
    absolute = [mention.path.rstrip("/") for mention in _absolute(stage)]
    at_home = [m.path[1:] for m in stage.told.mentions if m.path.startswith("~/")]
    absolute += [home + rest for rest in at_home for home in ("/root", "/home/*")]
    if path in ("/", stage.image.folder) or any(
        same_path(p, path) or is_within(p, path) for p in absolute
    ):
        return True
    # Parts may be given apart: "In /app/site, write index.html".
    if any(_is_spelt_out(stage, path, folder, in_prose=True) for folder in absolute if folder):
        return True
    implied = {stage.image.folder, *map(posixpath.dirname, absolute)} - {"/"} | {stage.image.folder}
    is_elsewhere = base_name(path) in map(base_name, absolute)
    return not is_elsewhere and any(
        _is_spelt_out(stage, path, folder, in_prose=False) for folder in implied
    )


def _is_spelt_out(stage: Stage, path: str, folder: str, *, in_prose: bool) -> bool:
    """Whether the instruction gives each part of a path below a folder."""
    *between, name = path[len(folder) :].strip("/").split("/")
    are_named = all(_is_named(stage, part, in_prose=in_prose) for part in between)
    return is_within(path, folder) and are_named and _is_named(stage, name)


def _is_named(stage: Stage, part: str, *, in_prose: bool = True) -> bool:
    """Whether the instruction gives one part of a path, outside any absolute path."""
    told = stage.told
    if _WILDCARD.search(part):
        return all(
            piece.strip("._-").lower() in told.text.lower() for piece in _WILDCARD.split(part)
        )
    relative = (mention.path for mention in told.mentions if not mention.path.startswith("/"))
    names = [name for path in relative for name in path.split("/") if not is_placeholder(name)]
    # Of a numbered series, the first and the last may be given.
    series = re.sub(r"\d+", "0", part)
    if any(same_path(name, part) or re.sub(r"\d+", "0", name) == series for name in names):
        return True
    return in_prose and bool(re.search(rf"(?<![\w/.-]){re.escape(part)}(?![\w-]|\.\w)", told.text))


def _stated_elsewhere(stage: Stage, path: str) -> Mention | None:
    """A path in the instruction that is meant for the same file, and that the tests never use."""
    used = {fact.value for fact in stage.seen.of("path", firm=False)}
    for mention in _absolute(stage):
        stated = _counterpart(stage, mention.path.rstrip("/"), path)
        if stated is None or (stage.image.has(stated) and stage.image.has(path)):
            continue
        if not any(is_within(other, stated) for other in used):
            return mention
    return None


def _counterpart(stage: Stage, stated: str, path: str) -> str | None:
    """Where a stated file or folder would put the file that the tests have at ``path``."""
    if base_name(stated) == base_name(path):
        return stated
    _, found, rest = path.rpartition(f"/{base_name(stated)}/")
    moved = f"{stated}/{rest}"
    if not found or moved == path or posixpath.splitext(stated)[1]:
        return None
    return (
        moved if path.endswith(moved) or stage.image.has(moved) or _is_named(stage, rest) else None
    )


def _stated_folder(stage: Stage, path: str) -> str | None:
    folders = (mention.path.rstrip("/") for mention in _absolute(stage))
    return next((folder for folder in folders if folder and is_within(path, folder)), None)


def _why_unknown(stage: Stage, fact: Fact) -> tuple[str, str, Severity]:
    path, image = fact.value, stage.image
    name, is_in_stated_folder = base_name(path), _stated_folder(stage, path)
    if image.has(path) or any(same_path(known, path) for known in image.files):
        return (
            "a starter file that the instruction never mentions",
            "Name it, if it matters.",
            "note",
        )
    if file := starter_file_naming(stage, max(_WILDCARD.split(name), key=len)):
        return f"which only {file} mentions", "Give the path in the instruction too.", "note"
    if _is_named(stage, name) and not _WILDCARD.search(name):
        cause = f"but the instruction gives only the name {name}"
        return cause, "Give the whole path.", "note" if is_in_stated_folder else "warning"
    is_made = any(same_path(written, path) for written in stage.solution.written)
    cause = "which the solution makes, but nothing that the agent can see mentions"
    cause = cause if is_made else "but nothing that the agent can see mentions it"
    if close := _near_path(stage, path):
        return cause, f"The instruction says {close}. Use one path in both.", "error"
    advice = "Give it in the instruction, or stop checking it."
    if is_made:
        return cause, advice, "error"
    if "/." in path or (is_in_stated_folder and _may_follow_by_convention(stage, fact)):
        return cause, advice, "note"
    return cause, advice, "warning" if image.is_opaque or is_in_stated_folder else "error"


def _near_path(stage: Stage, path: str) -> str | None:
    """A file that the instruction gives, that the tests never use, and that could be meant."""
    used = [fact.value for fact in stage.seen.of("path", firm=False)]
    outputs, suffix = [output.path for output in stage.outputs], posixpath.splitext(path)[1]
    unused = {
        base_name(mention.path): mention.path
        for mention in stage.told.mentions
        if not stage.image.has(mention.path)
        and not any(
            is_within(other, mention.path.rstrip("/")) or same_path(f"**{mention.path}", other)
            for other in used
        )
        and (mention.path in outputs or (suffix and mention.path.endswith(suffix)))
    }
    if _WILDCARD.search(path) or stage.image.has(path):
        return None
    alike = [unused[name] for name in get_close_matches(base_name(path), unused, cutoff=0.75)]
    alike += [
        other for other in unused.values() if other in outputs and suffix and other.endswith(suffix)
    ]
    return alike[0] if alike else None


def _may_follow_by_convention(stage: Stage, fact: Fact) -> bool:
    """A tool names its own products, and an output is often named after its input."""
    stem = base_name(fact.value).partition(".")[0]
    is_derived = any(stem and stem in known for known in (stage.told.text, *stage.image.files))
    is_product = re.search(rf"/(build|target|dist|bin|node_modules)\w*/|[{HOLE}*]", fact.value)
    return fact.how != "read" or is_derived or bool(is_product)
