"""Rules about the paths that the tests use, beside those that the instruction gives."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from seatrial._util.tree import is_within
from seatrial.lint.alignment.provenance import is_a_fixture
from seatrial.lint.alignment.stated import is_the_tests_own, starter_file_naming
from seatrial.lint.alignment.stated_paths import WILDCARD, Mentions, StatedPaths, base_name
from seatrial.lint.facts.indexes import Paths, has_word
from seatrial.lint.facts.observations import HOLE, SCRATCH, Fact, resolve, shown
from seatrial.lint.facts.shell.rewards import runs_a_suite
from seatrial.lint.facts.shell.syntax import commands_in
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.facts.tests import ENTRY
from seatrial.lint.results import Fix, Severity
from seatrial.lint.rule import Hit, rule

_VERBS = {"read": "read", "run": "run", "list": "list", "exists": "look for", "import": "import"}
_BUILD_PRODUCT = re.compile(r"/(build|target|dist|bin|node_modules)\w*/")


class _Gap(NamedTuple):
    cause: str
    advice: str
    severity: Severity = "warning"


@rule("alignment", "error", merges=True)
def mismatched_path(stage: Stage) -> Iterator[Hit]:
    """The instruction gives a file in one folder, and the tests look for it in another.

    An agent that does as it is told fails. It is a warning if the file is an input that lies where
    the tests look, or that the build may put there, since the agent may find it.

    Bad `instruction.md`:

        Write `{"total": N}` to `/output/summary.json`.

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`.
    """
    stated = StatedPaths(stage)
    for fact in _unstated(stage, stated):
        mention, image = stated.elsewhere(fact.value), stage.image
        is_an_input = mention not in stage.outputs
        if mention and not (is_an_input and image.takes_from_a_stage(fact.value)):
            path, where = shown(fact.value), f"{mention.place.file}:{mention.place.line}"
            message = f"The tests {_VERBS[fact.how]} {path}, but {where} says {mention.path}."
            may_be_there = is_an_input and (image.has(fact.value) or image.is_opaque)
            severity: Severity | None = "warning" if may_be_there else None
            yield Hit(fact.place, path, message, "Use one path in both.", severity)


@rule("alignment", "warning", merges=True)
def unstated_path(stage: Stage) -> Iterator[Hit]:
    """The tests need a file or folder that the instruction never gives.

    Only an agent that guesses the path can pass. This includes a file that only the solution
    copies in. It is a note if the starter files show the path, or if it may lie in a project that
    lint cannot see. A file that the image supplies and the solution leaves alone is not reported.
    Where `test.sh` looks for its own tests outside `/tests`, it is an error, and has a fix.

    Bad `instruction.md`:

        Add up the orders, and save the sum as JSON with the key `total`.

    Good `instruction.md`:

        Add up the orders, and save the sum in `/app/summary.json` with the key `total`.
    """
    stated, firm = StatedPaths(stage), {fact.value for fact in stage.seen.of("path")}
    yield from _run_from_elsewhere(stage, stated)
    # A file may be looked for in one of several places.
    uses, written = Counter(map(base_name, stage.seen.paths())), Mentions(stage.solution.written)
    asked_for = {mention.path for mention in stage.outputs}
    for fact in _unstated(stage, stated):
        path = fact.value
        if stated.elsewhere(path) or (stage.image.has(path) and stated.gives_folder_of(path)):
            continue
        # A script that gives partial credit forgives a missing file, but still wants it.
        is_wanted = path in stage.solution.written or (
            stated.near(path) and uses[base_name(path)] == 1
        )
        is_wanted = is_wanted and fact.how != "exists"
        is_supplied = is_a_fixture(stage, path) and stated.near(path) not in asked_for
        if (path in firm or is_wanted) and not is_supplied and not _in_tests(stage, path):
            gap = _findable(stage, stated, fact) or _unknowable(stage, stated, fact, written)
            message = f"The tests {_VERBS[fact.how]} {shown(path)}, {gap.cause}."
            yield Hit(fact.place, shown(path), message, gap.advice, gap.severity)
    yield from _unstated_in_scratch(stage, stated)
    yield from _misplaced_tests(stage, stated)


@rule("format", "note", merges=True)
def relative_path(stage: Stage) -> Iterator[Hit]:
    """The instruction asks for a file without saying in which folder.

    Where it lands depends on where the agent happens to be. This is a note because an agent starts
    in the working folder, and mostly stays there.

    Bad `instruction.md`:

        Write `{"total": N}` to `summary.json`.

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`.
    """
    absolute = [path for path in stage.told.paths if path.startswith("/")]
    if any(not posixpath.splitext(path)[1] for path in absolute):
        return  # It names a folder, to which other paths are likely to be relative.
    placed = set(map(base_name, absolute))
    used = {base_name(f.value): f.value for f in stage.seen.of("path", firm=False)}
    for mention in stage.own_outputs:
        name = base_name(mention.path)
        is_placed = mention.path.startswith("~") or name in placed
        if not is_placed and HOLE not in used.get(name, HOLE):
            message = f"The path {mention.path} depends on the agent's working folder."
            yield Hit(mention.place, mention.path, message, f"Write it as {used[name]}.")


def _unstated(stage: Stage, stated: StatedPaths) -> Iterator[Fact]:
    """One fact for each path, less the folders that lead to another."""
    used = [f for f in stage.seen.of("path", firm=False) if f.how != "given" and f.place.file]
    # Of a path's facts, the first that says more than that it exists.
    facts = {f.value: f for f in sorted(used, key=lambda fact: fact.how == "exists")[::-1]}
    named_files = Paths(path for path in facts if base_name(path).strip(f"{HOLE}*"))
    for path, fact in facts.items():
        leads_on = named_files.any_below(path)
        if (
            leads_on
            or _is_staged(stage, fact)
            or is_the_tests_own(stage, path)
            or stated.gives(path)
        ):
            continue
        if not (stage.image.hides_folder and path in _below_top_folders(stage)):
            yield fact


def _is_staged(stage: Stage, fact: Fact) -> bool:
    """Whether the tests build a program, or use a folder of their own, unknown to the solution."""
    made, folder = stage.seen.made, posixpath.dirname(fact.value)
    below_top = re.sub("^/[^/]+/", "/", fact.value) if stage.image.hides_folder else fact.value
    is_built = fact.how == "run" and not made.isdisjoint([fact.value, below_top])
    is_theirs = folder in made and not stage.told.names(base_name(folder))
    return is_built or (is_theirs and stage.solution.lacks(base_name(folder) or folder))


@lru_cache(1)
def _below_top_folders(stage: Stage) -> set[str]:
    """The paths that are stated or made, less their top folder, which may be the working one."""
    known = (*stage.told.paths, *stage.seen.made)
    return {f"/{path.split('/', 2)[2]}" for path in known if re.match(r"/[^/]+/.", path)}


def _in_tests(stage: Stage, path: str) -> str | None:
    """Where Harbor puts the file, if the path is that of one of the tests under another folder."""
    _, found, rest = path.rpartition("/tests/")
    own = f"/tests/{rest}"
    return own if found and own != path and own in stage.tests.files else None


def _misplaced_tests(stage: Stage, stated: StatedPaths) -> Iterator[Hit]:
    made = Paths(stage.seen.made)
    for fact in stage.seen.of("path"):
        path, own = fact.value, _in_tests(stage, fact.value)
        if own and _is_absent(stage, stated, made, path):
            message = f"The tests use {path}, but Harbor puts that file at {own}."
            yield Hit(fact.place, path, message, f"Use {own}.")


def _run_from_elsewhere(stage: Stage, stated: StatedPaths) -> Iterator[Hit]:
    """Such as ``pytest tests/test_outputs.py``, in the working folder."""
    script, files = stage.tests.entry, stage.tests.files
    commands, made = commands_in(script.body) if script else [], Paths(stage.seen.made)
    is_sure = not (stage.verifier_image or stage.image).is_opaque
    for command in filter(runs_a_suite, commands):
        for word in command.words[1:]:
            name, path = word.partition("::")[0], resolve(word.partition("::")[0], command.folder)
            own = _in_tests(stage, path) or (
                f"/tests/{name}" if f"/tests/{name}" in files else None
            )
            own = own or (
                "/tests" if base_name(path) == "tests" and stage.tests.collected else None
            )
            if not own or is_within(path, "/tests") or not _is_absent(stage, stated, made, path):
                continue
            new = re.sub(rf"(?<![\w/.]){re.escape(name)}(?![\w/])", own, command.source, count=1)
            fix = Fix(command.line, command.source, new) if new != command.source else None
            message = f"This runs {path}, but Harbor puts that at {own}."
            place = Place(files[ENTRY], command.line)
            yield Hit(place, path, message, f"Use {own}.", "error" if is_sure else None, fix)


def _is_absent(stage: Stage, stated: StatedPaths, made: Paths, path: str) -> bool:
    """Whether nothing puts a file there: no image, test, solution or instruction."""
    image = stage.verifier_image or stage.image
    if HOLE in path or image.has(path) or image.hides_code or image.hides_folder:
        return False
    is_made = made.holding(path) or made.any_below(path)
    is_asked_for = any(is_within(one, path) for one in stage.output_paths)
    return not (is_made or is_asked_for or stated.gives(path))


def _findable(stage: Stage, stated: StatedPaths, fact: Fact) -> _Gap | None:
    """The gap, if the agent could work the path out."""
    path, name = fact.value, base_name(fact.value)
    is_a_copy = stated.gives_folder_of(path) and name in stage.image.base_names
    if is_a_copy or stage.image.has(path) or stated.starter_files.stand_for(path):
        return _Gap("a starter file that the instruction never mentions", "Name it.", "note")
    if path in stage.image.paths_less_suffixes:
        return _Gap("which is named after its source, but never mentioned", "Name it.", "note")
    if stated.is_a_project_file(path):
        return _Gap("which a named tool needs, but which is never mentioned", "Name it.", "note")
    # A module may be built from sources with other names.
    word = name.removesuffix(".py") if fact.how == "import" else max(WILDCARD.split(name), key=len)
    if file := starter_file_naming(stage, word):
        return _Gap(f"which only {file} mentions", "Give it in the instruction too.", "note")
    if "." in name and any(stage.told.names(name.replace(".", gap)) for gap in (" dot ", " ")):
        return _Gap("which the instruction only spells out in words", "Give the path.", "note")
    if stated.names(name) and not WILDCARD.search(name):
        cause = f"but the instruction gives only the name {name}"
        may_be_at_hand = stage.image.hides_folder and path.count("/") == 2
        may_be_at_hand |= stage.image.hides_code and name not in map(base_name, stage.output_paths)
        severity: Severity = "note" if may_be_at_hand or stated.gives_folder_of(path) else "warning"
        return _Gap(cause, "Give the whole path.", severity)
    return None


def _unknowable(stage: Stage, stated: StatedPaths, fact: Fact, written: Mentions) -> _Gap:
    path, advice = fact.value, "Give it in the instruction, or stop checking it."
    if close := stated.near(path):
        advice = f"The instruction says {close}. Use one path in both."
    is_made = written.stand_for(path)
    is_misnamed = close in stage.output_paths and close not in stage.image.files
    if stage.hides_code and not is_misnamed and (stage.solution.fetches_code or not is_made):
        return _Gap("which may be part of a project that lint cannot see", advice, "note")
    is_in_stated_folder = stated.gives_folder_of(path)
    if (
        is_made
        and stage.solution.lacks(base_name(path))
        and is_in_stated_folder
        and not is_misnamed
    ):
        return _Gap("whose name the solution works out, and may be an answer", advice, "note")
    if is_made:
        return _Gap("which the solution makes, but which the agent is never told of", advice)
    gap = _Gap("but nothing that the agent can see mentions it", advice)
    if is_misnamed:
        return gap
    is_usual = "/." in path or (is_in_stated_folder and _may_follow_by_convention(stage, fact))
    is_no_demand = _may_come_otherwise(stage, fact) or (is_usual and not close)
    return gap._replace(severity="note") if is_no_demand else gap


def _may_come_otherwise(stage: Stage, fact: Fact) -> bool:
    """Whether a file may be a tool's product or a sidecar's, or the solution does without it."""
    name = base_name(fact.value)
    has_a_source = name.partition(".")[0] in stage.image.first_names
    if (has_a_source and stage.named_tools) or name in map(base_name, stage.image.served):
        return True
    is_run_by_script = fact.how == "run" and fact.place.file == stage.tests.files.get(ENTRY)
    return stage.solution.lacks(name) and bool(
        stage.named_tools or has_a_source or is_run_by_script
    )


def _may_follow_by_convention(stage: Stage, fact: Fact) -> bool:
    """A tool names its own products, and an output is often named after its input."""
    stem = base_name(fact.value).partition(".")[0]
    is_derived = any(stem and stem in known for known in (stage.told.text, *stage.image.files))
    is_product = _BUILD_PRODUCT.search(fact.value) or WILDCARD.search(fact.value)
    return fact.how != "read" or is_derived or bool(is_product)


def _unstated_in_scratch(stage: Stage, stated: StatedPaths) -> Iterator[Hit]:
    """Files that the agent's program must write into a folder that the tests name to it."""
    seen = stage.seen
    if not any(text.startswith(SCRATCH) for text in seen.given):
        return
    inputs = [*seen.given, *seen.made, *stage.image.files]
    for fact in seen.of("path"):
        stem, suffix = posixpath.splitext(name := base_name(fact.value))
        is_awaited = fact.value.startswith(SCRATCH) and fact.value in seen.awaited
        if not is_awaited or not suffix or WILDCARD.search(name) or stated.names(name):
            continue
        if not stage.image.where(name) and not any(has_word(text, stem) for text in inputs):
            message = f"The tests expect the agent's program to write {name}, which is never named."
            yield Hit(fact.place, name, message, "Name it in the instruction.", "warning")
