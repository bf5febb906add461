"""What the solution did not make or change, and so is no demand on the agent."""

import posixpath
import re
from functools import lru_cache

from seatrial.lint.alignment.stated_paths import WILDCARD, base_name
from seatrial.lint.facts.indexes import WORD
from seatrial.lint.facts.observations import Fact
from seatrial.lint.facts.stage import Stage

_SYSTEM_FOLDER = re.compile(r"/(tests|logs|proc|sys|dev|(usr/)?(s?bin|lib)|usr/share)(/|\Z)")
# Where the system keeps its own records, in which tests observe a result.
_SYSTEM_RECORD = re.compile(
    r"/etc/(passwd|g?shadow|group|sub[ug]id|hosts|hostname|fstab|mtab|shells|timezone|localtime"
    r"|resolv\.conf|os-release|ld\.so\.cache|alternatives/.*)"
    r"|/var/(lib/(dpkg|apt|rpm)|spool/cron)(/.*)?"
)
_KEPT_BY_TOOLS = re.compile(r"/(etc|var|run|usr)/")
_STANDARD_FORMATS = (".ipynb", ".har", ".geojson", ".sarif", ".gltf")
_PRINTS_RECORDS = re.compile(r"`[a-z][\w-]* [^`]*(--json|-[\w-]+[ =]?(json|csv|yaml)| inspect)\b")


def is_the_systems(path: str) -> bool:
    return bool(_SYSTEM_FOLDER.match(path) or _SYSTEM_RECORD.fullmatch(path))


def is_a_fixture(stage: Stage, path: str) -> bool:
    """Whether neither the instruction nor the solution names a file that comes from elsewhere."""
    image, solution = stage.image, stage.solution
    if not solution.is_whole or path in stage.output_paths:
        return False
    if image.takes_from_a_stage(path) and not solution.has(base_name(path)):
        return not stage.told.names(base_name(path))
    name = _telling_name(path)
    if not name or stage.told.names(name) or solution.has(name):
        return False
    if image.has(path) or _KEPT_BY_TOOLS.match(path) or solution.fetches_code:
        return True
    # The solution may put together the names of the files in its own folders.
    folder = posixpath.dirname(path)
    if folder != image.folder and folder.count("/") > 1 and solution.has(folder):
        return False
    return image.is_opaque or image.dockerfile in image.where(name)


def is_a_tools(stage: Stage, fact: Fact, name: str) -> bool:
    """Whether a key, an option or some words belong to a tool or a format, not to the agent."""
    if fact.file and fact.file.endswith(_STANDARD_FORMATS):
        return True
    if is_a_tools_settings(stage, fact.file):
        return True
    solution = stage.solution
    if solution.has(name):
        return False
    if solution.is_whole and (stage.named_tools or solution.fetches_code):
        return True
    asked_for = fact.origin and base_name(fact.origin.name) in _made_from_a_tools_output(stage)
    return fact.kind == "key" and bool(asked_for)


def is_a_tools_settings(stage: Stage, file: str | None) -> bool:
    """Whether a named tool saves the file for itself, as the solution never names it."""
    name = base_name(file or "")
    is_settings = name.endswith("config.json") and not WILDCARD.search(name)
    return bool(is_settings and stage.named_tools and stage.solution.lacks(name))


@lru_cache(1)
def _made_from_a_tools_output(stage: Stage) -> set[str]:
    """The names of the files in a sentence that quotes a command which prints records."""
    pieces = {piece for piece in stage.told.pieces if _PRINTS_RECORDS.search(piece.text)}
    return {base_name(mention.path) for mention in stage.told.mentions if mention.piece in pieces}


def _telling_name(path: str) -> str:
    """The last part of a path that is wholly known, less its suffix."""
    known = [part for part in path.split("/") if WORD.search(part) and not WILDCARD.search(part)]
    return posixpath.splitext(known[-1])[0] if known else ""
