"""A rule about files that a task has, but not where Harbor or its build looks for them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from seatrial.lint.facts.sources import Place, Sources
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Fix
from seatrial.lint.rule import Hit, rule
from seatrial.task.contents import PARTS
from seatrial.task.dockerfile import parse_dockerfile
from seatrial.task.layout import stray_files

_DOCKERFILE = "environment/Dockerfile"
_OF_THE_TESTS = re.compile(r"(test_[^/]*|[^/]*_test|conftest)\.py")
_NOT_FOR_THE_IMAGE = re.compile(r"\.(?!dockerignore).*|jobs|batches|.*\.ipynb")


@rule("format", "error", fixable=True)
def misplaced_file(stage: Stage) -> Iterator[Hit]:
    """A file is in the task, but not where Harbor or the build looks for it.

    Harbor builds the image from `environment/` alone, and uploads `tests/` and `solution/` by
    itself. The fix moves the file, or corrects the `COPY`.

    Bad `tests/test.sh`, missing.

    Bad `test.sh`:

        #!/bin/bash
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt

    Good `test.sh`, missing.

    Good `tests/test.sh`:

        #!/bin/bash
        if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    """
    if stage.config_problems or stage.step or stage.sources.is_cut_short:
        return
    # Where the rest belongs is clear only once these are in place.
    strays = list(_strays(stage))
    yield from strays or [*_of_the_scripts(stage), *_of_the_build(stage), *_never_copied(stage)]


def is_explained(stage: Stage, name: str) -> bool:
    """Whether a file that seems to be missing is one that this rule finds elsewhere."""
    subjects = (hit.subject for hit in misplaced_file.check(stage))
    return any(f"{name}/".lstrip("/").startswith(f"{subject}/") for subject in subjects)


def _strays(stage: Stage) -> Iterator[Hit]:
    environment = stage.task.environment
    for name, stray in stray_files(stage.task.path).items():
        if name == _DOCKERFILE and (environment.image or environment.uses_compose):
            continue
        if name == "tests/test.sh" and stage.verifier_image:  # Its build may make the script.
            continue
        moves = {**_companions(stage.sources, stray, name), stray: name}
        yield _moving(stray, name, f"Harbor looks for this at {name}.", moves)


def _companions(sources: Sources, stray: str, name: str) -> dict[str, str]:
    """What must move with a file: the rest of its folder, or all that a Dockerfile copies."""
    folder, home = posixpath.dirname(stray), posixpath.dirname(name)
    if folder:
        return _free(sources, _entries(sources, folder), home) if folder != home else {}
    source = sources.read(stray) if name == _DOCKERFILE else None
    copies = [i for i in parse_dockerfile(source.text if source else "") if i.keyword == "COPY"]
    if not any({".", "./"} & set(i.paths({})[:-1]) and "from" not in i.flags for i in copies):
        return {}
    taken = {*PARTS, *(one.partition("/")[0] for one in stray_files(sources.root).values())}
    loose = [one for one in _entries(sources, "") if one not in taken]
    patterns = (_OF_THE_TESTS, _NOT_FOR_THE_IMAGE)
    return _free(
        sources, (one for one in loose if not any(p.fullmatch(one) for p in patterns)), home
    )


def _of_the_scripts(stage: Stage) -> Iterator[Hit]:
    """What the tests or the solution name in their own folder, and tests that lie outside it."""
    sources = stage.sources
    for home in ("tests", "solution"):
        texts = sources.searchable([n for n in sources.below(home) if n.endswith((".sh", ".py"))])
        # Python may only mention a path, so there it counts only if the tests are seen to use it.
        used = [text for name, text in texts.items() if name.endswith(".sh")]
        used += [fact.value for fact in stage.seen.of("path") if fact.value.startswith("/tests/")]
        names = re.findall(rf"(?<![\w.-])/?{home}/(\w[\w.-]*)", re.sub("#.*", "", "\n".join(used)))
        if home == "tests" and not any(_OF_THE_TESTS.search(name) for name in texts):
            names += filter(_OF_THE_TESTS.fullmatch, _entries(sources, ""))
        for name in dict.fromkeys(names):
            places = (f"{home}/{home}/{name}", name)
            stray = next((one for one in places if _exists(sources, one)), None)
            if stray and name not in PARTS and not _exists(sources, f"{home}/{name}"):
                folder = posixpath.dirname(stray)
                moves = _free(sources, _entries(sources, folder) if folder else [stray], home)
                yield _moving(stray, f"{home}/{name}", f"A trial needs this in {home}/.", moves)


def _of_the_build(stage: Stage) -> Iterator[Hit]:
    sources, image = stage.sources, stage.image
    for pattern, place in image.missing if image.context == "environment" else ():
        name, subject = posixpath.normpath(pattern).lstrip("/"), pattern.strip("/")
        top, source = name.partition("/")[0], sources.read(place.file)
        line = source.line(place.line) if source else ""
        if top == "environment" and _exists(sources, name):
            message = f"The build starts in environment/, so it cannot find {pattern}."
            inner = re.sub(r"^(\./)?environment/?", "", pattern) or "."
            fix = Fix(place.line, pattern, inner) if pattern in line else None
            yield Hit(place, subject, message, f"Write it as {inner}.", fix=fix)
        elif top in ("tests", "solution") or _exists(sources, f"tests/{name}"):
            message = f"The build copies {pattern}, which is no part of environment/."
            advice = "Remove that. Harbor uploads /tests and /solution when they are needed."
            is_alone = len([word for word in line.split() if word[:2] != "--"]) == 3
            fix = Fix(place.line, f"{line}\n", "") if is_alone and "\\" not in line else None
            yield Hit(place, subject, message, advice, fix=fix)
        elif strays := _matching(sources, name):
            moves = {one: f"environment/{one}" for one in strays}
            message = f"The build copies {pattern} from environment/, and it lies outside."
            yield Hit(place, subject, message, "Move it there.", fix=Fix(moves=(*moves.items(),)))


def _never_copied(stage: Stage) -> Iterator[Hit]:
    """A folder beside ``environment/`` that the instruction gives as one of the container's."""
    sources, image = stage.sources, stage.image
    source = sources.read(_DOCKERFILE)
    if not source or image.is_opaque or image.missing:
        return
    for name in _entries(sources, ""):
        named = [one for one in sources.below(name) if f"/{one}" in stage.told.paths]
        is_loose = name not in PARTS and not _exists(sources, f"environment/{name}")
        if is_loose and any(not image.has(f"/{one}") for one in named):
            message = f"The instruction names /{named[0]}, but the image gets nothing from {name}/."
            copying = f"{source.text.rstrip()}\nCOPY {name}/ /{name}/\n"
            fix = Fix(1, source.text, copying, moves=((name, f"environment/{name}"),))
            advice = f"Move it into environment/, and add: COPY {name}/ /{name}/"
            yield Hit(Place(_DOCKERFILE, 1), name, message, advice, fix=fix)


def _moving(stray: str, name: str, message: str, moves: dict[str, str]) -> Hit:
    return Hit(Place(stray), name, message, "Move it there.", fix=Fix(moves=(*moves.items(),)))


def _matching(sources: Sources, pattern: str) -> list[str]:
    """Outside ``environment/``. A whole folder, unless part of it is inside already."""
    top = pattern.partition("/")[0]
    pattern = pattern if _exists(sources, f"environment/{top}") else top
    names = _entries(sources, posixpath.dirname(pattern)) if top not in PARTS else []
    return [name for name in names if fnmatchcase(name, pattern) and name not in PARTS]


def _free(sources: Sources, names: Iterable[str], home: str) -> dict[str, str]:
    """The moves into ``home`` that would overwrite nothing."""
    moves = {name: f"{home}/{posixpath.basename(name)}" for name in names}
    return {name: target for name, target in moves.items() if not _exists(sources, target)}


def _entries(sources: Sources, folder: str) -> list[str]:
    names = (*sources.sizes, *sources.folders)
    return sorted(name for name in names if name.rpartition("/")[0] == folder)


def _exists(sources: Sources, name: str) -> bool:
    return name in sources or name in sources.folders or name in sources.bad_links
