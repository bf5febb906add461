"""Telling what kind of output a task's tests grade, from what they are seen to do."""

import re
from collections.abc import Iterator, Sequence

from seatrial.gate import Evidence
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.lint.alignment.stated import (
    is_a_sidecar,
    is_agents_program,
    is_agents_work,
    is_collected,
    is_input,
    is_source,
)
from seatrial.lint.facts.observations import SCRATCH, Fact, shown
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rules.limits import quality_bars
from seatrial.task.seatrial_toml.checklist import GRADERS, Grader
from seatrial.task.seatrial_toml.tables import FILE, Expectations

Clue = tuple[Grader, Place, str]

_ASKS_A_MODEL = re.compile(
    r"(?m)^\[judge\]|\.chat\.completions\.\w+\(|\.(messages|responses)\.(create|parse)\(\s*model"
    r"|\blitellm\.a?completion\("
)
_DRAWS = re.compile(
    r"(?m)^\s*(from|import) (hypothesis|atheris)\b"
    r"|\b(random|rng|rnd)\.(rand\w*|choices?|sample|shuffle|uniform|gauss|integers|normal)\("
)
_CALLS_A_FUNCTION = re.compile(r"\bspec_from_file_location\(|(?<![\w.])(?<!def )call(_each)?\(")
_TEXT_SUFFIXES = ("txt", "md", "rst", "out", "log", "")
_DATA = ("json", "jsonl", "csv", "yaml")


def classify(stages: Sequence[Stage], expectations: Expectations) -> dict[Grader, Evidence]:
    """Each kind, in the checklist's order, with the first line that shows it."""
    clues: list[Clue] = [(kind, Place(FILE), "The author says so") for kind in expectations.graders]
    clues = clues or [clue for stage in stages for clue in _clues(stage)]
    first = {kind: (place, text) for kind, place, text in reversed(clues)}
    return {kind: _as_evidence(*first[kind]) for kind in GRADERS if kind in first}


def by_deliverables(facts: TaskFacts) -> dict[Grader, Evidence]:
    """For tests that lint cannot follow: what the solution leaves for them."""
    found: dict[Grader, Evidence] = {}
    for file in facts.written:
        is_answer = file.before is None and file.kind in ("text", *_DATA)
        kind: Grader = "end-to-end" if file.is_program else "answer" if is_answer else "state"
        found.setdefault(kind, Evidence("pass", f"The task delivers {file.path}."))
    return found


def _as_evidence(place: Place, text: str) -> Evidence:
    return Evidence("pass", f"{shown(text)}.", file=place.file, line=place.line)


def _clues(stage: Stage) -> Iterator[Clue]:
    code = list(_code_clues(stage)) or list(_indirect_code_clues(stage))
    yield from code
    if code:
        yield from _matches(stage, _DRAWS, "fuzzed", "The tests draw their inputs at random")
    else:
        yield from _file_clues(stage)
    yield from _matches(stage, _ASKS_A_MODEL, "judged", "The tests ask a model")
    if stage.rubric:
        yield "judged", Place(stage.rubric.path.name), "The task has a rubric"
    for fact, name in quality_bars(stage):
        yield "metric", fact.place, f"The tests demand {name} {fact.how} {fact.value}"


def _code_clues(stage: Stage) -> Iterator[Clue]:
    for fact in stage.seen.of("import", firm=False):
        yield "unit", fact.place, f"The tests import {fact.value}"
    for fact in stage.seen.of("path", firm=False):
        is_handed_over = fact.how == "given" and is_source(fact.value)
        if (fact.how == "run" or is_handed_over) and is_agents_program(stage, fact.value):
            yield "end-to-end", fact.place, f"The tests run {fact.value}"
    for fact in stage.seen.of("port", "route", firm=False):
        kind: Grader = "state" if is_a_sidecar(stage, fact.how) else "end-to-end"
        yield kind, fact.place, f"The tests call a service, at {fact.value}"


def _indirect_code_clues(stage: Stage) -> Iterator[Clue]:
    """Tests often run a copy of the program, or have a child call it, which lint cannot follow."""
    for fact in _on_the_agents_files(stage):
        is_run = stage.seen.runs_a_program or fact.value.endswith(".sql")
        if is_source(fact.value) and is_run:
            calls = any(_matches(stage, _CALLS_A_FUNCTION, "unit", ""))
            yield "unit" if calls else "end-to-end", fact.place, f"The tests run {fact.value}"
    for fact in stage.seen.of("answer", "comparison", "tolerance", "text", firm=False):
        if fact.origin and fact.origin.name.startswith(SCRATCH) and stage.seen.runs_a_program:
            yield "end-to-end", fact.place, "The tests read what a program writes for them"


def _on_the_agents_files(stage: Stage) -> Iterator[Fact]:
    named = {*stage.solution.written, *stage.told.paths, *(a.source for a in stage.artifacts)}
    return (fact for fact in stage.seen.of("path", firm=False) if fact.value in named)


def _file_clues(stage: Stage) -> Iterator[Clue]:
    """Where no program is graded, the files themselves are."""
    demands = stage.seen.of("answer", "comparison", "tolerance", "key", "text", "bound", firm=False)
    for fact in demands:
        origin = fact.origin
        if origin and origin.kind == "file" and not origin.is_the_tests_own:
            yield from _demand_clues(stage, fact, origin.name)
    asked = {mention.path for mention in stage.outputs}
    for fact in _on_the_agents_files(stage):
        kind = formats.kind_of(fact.value, None)
        is_stored = kind == "sqlite" and (fact.value in asked or _is_artifact(stage, fact.value))
        if is_stored or is_collected(stage, fact.value):
            yield "state", fact.place, f"The tests look at the state of {fact.value}"
        elif kind in _DATA and fact.value in asked and not stage.image.has(fact.value):
            yield "answer", fact.place, f"The tests read the values in {fact.value}"


def _is_artifact(stage: Stage, path: str) -> bool:
    return any(artifact.source == path for artifact in stage.artifacts)


def _demand_clues(stage: Stage, fact: Fact, path: str) -> Iterator[Clue]:
    if not is_agents_work(stage, fact.origin) or is_collected(stage, path):
        return
    is_text = formats.suffix_of(path) in _TEXT_SUFFIXES
    if stage.image.has(path) or not (is_text or formats.kind_of(path, None) in _DATA):
        if not is_input(stage, path):
            yield "state", fact.place, f"The tests look at the state of {path}"
    elif is_text and fact.kind == "text":
        yield "substring", fact.place, f"The tests search {path} for text"
    else:
        yield "answer", fact.place, f"The tests check the values in {path}"
        if is_text and fact.kind in ("answer", "comparison"):
            yield "matched", fact.place, f"The tests compare the text of {path}"


def _matches(stage: Stage, pattern: re.Pattern[str], kind: Grader, text: str) -> Iterator[Clue]:
    for name, code in stage.tests.texts.items():
        if name.endswith((".py", ".sh", ".toml")) and (found := pattern.search(code)):
            yield kind, Place(name, code.count("\n", 0, found.end()) + 1), text
