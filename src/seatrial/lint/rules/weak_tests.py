"""Rules about tests that cannot run, cannot fail, or pass too much."""

import re
from collections.abc import Iterator

from seatrial._util.tree import is_within
from seatrial.lint.alignment.stated import is_agents_work, is_source, is_the_tests_own
from seatrial.lint.facts.observations import HOLE, resolve, shown
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, problem_hit, rule

# Searching a runner's output for passes, or picking them from its report.
_COUNTS_PASSES = re.compile(
    r"""grep\b.*(PASSED|passed)|(?<!echo )(?<!print\()["'](passed|PASSED)["']|\.passed\b"""
    r"""|\btestcase\b(?s:.{0,400}?)(\b(len|list)\(\w+\) ?(==|:|\))|not (len|list)\(|skipped)"""
)


@rule("format", "error")
def syntax_error(stage: Stage) -> Iterator[Hit]:
    """A test file is not valid Python, or not valid bash.

    Its tests do not run, so every agent fails.

    Bad `tests/test_outputs.py`:

        def test_total()
            assert open("/app/summary.json").read()

    Good `tests/test_outputs.py`:

        def test_total():
            assert open("/app/summary.json").read()
    """
    return map(problem_hit, stage.tests.syntax_errors)


@rule("verifier", "warning", merges=True)
def empty_test(stage: Stage) -> Iterator[Hit]:
    """A test cannot fail, or a file of tests holds none.

    It has no assertion, asserts a constant, or catches its own failure. It is an error when that
    is so of every test.

    Bad `tests/test_outputs.py`:

        def test_total():
            open("/app/summary.json").read() == '{"total": 1250}'

        def test_written():
            assert open("/app/summary.json").read()

    Good `tests/test_outputs.py`:

        def test_total():
            assert open("/app/summary.json").read() == '{"total": 1250}'
    """
    tests = stage.seen.tests
    is_all = not any(test.can_fail for test in tests) and not stage.seen.assertions
    for test in tests:
        if not test.can_fail:
            message = f"{test.name} asserts nothing that can fail it."
            advice = "Add an assertion, or remove it."
            yield Hit(test.place, test.name, message, advice, "error" if is_all else None)
    for file in stage.tests.never_run:
        message = "This file is run as a program, which calls none of its tests and so succeeds."
        yield Hit(Place(file, 1), "", message, "Run it with pytest or unittest.", "error")
    unread = {*stage.sources.unanalysed, *(problem.file for problem in stage.tests.syntax_errors)}
    for file in stage.tests.collected if not tests else ():
        # It may make or import its tests in a way that lint does not follow.
        may_have_some = re.search(
            r"import .*(\*|\b[tT]est)|globals\(\)|setattr", stage.tests.texts.get(file, "")
        )
        if file not in unread and not may_have_some:
            message = "The test runner will find no test in this file."
            advice = "Name each test test_..., and each class of them Test...."
            yield Hit(Place(file, 1), "", message, advice, "error")


@rule("verifier", "warning", merges=True)
def skipped_test(stage: Stage) -> Iterator[Hit]:
    """A test can be skipped, or is expected to fail.

    The test runner counts either as success, so an agent that brings about the skip gets past it.
    Where the script counts the tests that passed, a skip costs a right answer its reward instead.

    Bad `tests/test_outputs.py`:

        import os, pytest

        def test_total():
            if not os.path.exists("/app/summary.json"):
                pytest.skip("no output")
            assert open("/app/summary.json").read() == '{"total": 1250}'

    Good `tests/test_outputs.py`:

        def test_total():
            assert open("/app/summary.json").read() == '{"total": 1250}'
    """
    skips, tests = stage.seen.of("skip"), stage.tests
    others = (name for name in tests.texts if skips and name not in tests.collected)
    scoring = "\n".join(tests.texts[name] for name in others if name.endswith((".sh", ".py")))
    counts_passes = _COUNTS_PASSES.search(scoring)
    if not counts_passes and any("skipped" in tests.texts.get(name, "") for name in tests.scripts):
        return
    for fact in skips:
        what = fact.how or "this test"
        if counts_passes:
            harm = "The reward goes by the tests that passed, so a right answer may lose it."
            message = f"{fact.value} can skip {what}. {harm}"
            yield Hit(fact.place, "", message, "Make it run every time, or remove it.")
        else:
            message = f"{fact.value} lets {what} count as a success without passing."
            yield Hit(fact.place, "", message, "Let it fail, or remove it.")


@rule("verifier", "warning", merges=True)
def existence_only(stage: Stage) -> Iterator[Hit]:
    """The tests check that an output exists, and never look inside it.

    An empty or made-up file passes. It is a note for code, which is often only a means.

    Bad `tests/test_outputs.py`:

        import os

        def test_total():
            assert os.path.exists("/app/summary.json")

    Good `tests/test_outputs.py`:

        def test_total():
            assert open("/app/summary.json").read() == '{"total": 1250}'
    """
    seen = stage.seen
    opened = {fact.value for fact in seen.of("path", firm=False) if fact.how != "exists"}
    if seen.runs_a_program or not stage.tests.is_whole or any(HOLE in path for path in opened):
        return
    unopened = {mention.path for mention in stage.outputs} - opened - seen.passed_on
    for fact in seen.of("path"):
        if (path := fact.value) in unopened:
            message = f"The tests check that {path} exists, but never what it holds."
            advice = "Read it, and compare its contents."
            yield Hit(fact.place, path, message, advice, "note" if is_source(path) else None)


@rule("verifier", "warning", merges=True)
def substring_only(stage: Stage) -> Iterator[Hit]:
    """The tests only search an output for some text, and never compare it.

    An output that lists every candidate, or denies the right one, passes. It is a note for a file
    that may be only a means to something that the tests run.

    Bad `tests/test_outputs.py`:

        def test_total():
            assert "1250" in open("/app/summary.json").read()

    Good `tests/test_outputs.py`:

        import json

        def test_total():
            assert json.load(open("/app/summary.json")) == {"total": 1250}
    """
    seen = stage.seen
    inspected = {origin.name for origin in seen.inspected if origin.kind != "mode"}
    inspected |= {f.value for f in seen.of("path", firm=False) if f.how not in ("exists", "read")}
    inspected |= {fact.origin.name for fact in seen.of("answer", firm=False) if fact.origin}
    inspected |= {fact.origin.name for fact in seen.of("ban") if fact.origin}
    for fact in seen.of("text"):
        path = fact.file
        if path is None or HOLE in path or path in inspected or is_source(path):
            continue
        if not stage.image.has(path) and is_agents_work(stage, fact.origin):
            message = f"The tests only search {path} for text, so listing every candidate passes."
            is_a_means = seen.runs_a_program and not path.endswith((".txt", ".json", ".csv", ".md"))
            advice = "Parse it, and compare exact values."
            yield Hit(fact.place, path, message, advice, "note" if is_a_means else None)


@rule("verifier", "warning", merges=True)
def imported_agent_code(stage: Stage) -> Iterator[Hit]:
    """The tests import the agent's code into their own process.

    That code can then end the run with success, patch the test runner, or write the reward.

    Bad `instruction.md`:

        In `/app/orders.py`, write `add_up(amounts)`.

    Bad `tests/test_outputs.py`:

        from orders import add_up

        def test_sum():
            assert add_up([2, 3]) == 5

    Good `tests/test_outputs.py`:

        import subprocess

        def test_sum():
            code = "from orders import add_up; print(add_up([2, 3]))"
            assert subprocess.check_output(["python", "-c", code], user="nobody") == b"5\\n"
    """
    if any("/tests/in_child.py" in call.words for call in stage.seen.calls):  # As `harden` has it.
        return
    for fact in stage.seen.of("import", firm=False)[:1]:
        message = (
            f"The tests import {shown(fact.value)}, so the agent's code runs with their rights."
        )
        advice = "Run it in a child process, as another user. The code-fix template shows how."
        yield Hit(fact.place, "", message, advice)


@rule("verifier", "error", merges=True)
def undeclared_artifact(stage: Stage) -> Iterator[Hit]:
    """A separate verifier reads a file of the agent's that is not declared as an artifact.

    Only declared artifacts cross over, so the tests never see the agent's work.

    Bad `task.toml`:

        [verifier]
        environment_mode = "separate"

    Good `task.toml`:

        artifacts = ["/app/summary.json"]

        [verifier]
        environment_mode = "separate"
    """
    if not stage.task.verifier_environment(stage.step):
        return
    image = stage.verifier_image or stage.image
    declared = [resolve(artifact.source, stage.image.folder) for artifact in stage.artifacts]
    outputs, named = stage.output_paths, [] if image.is_opaque else stage.told.paths
    for fact in stage.seen.of("path", firm=False):
        path = fact.value
        crosses = any(is_within(path, other) or is_within(other, path) for other in declared)
        is_lacking = path in named and stage.seen.facts[fact] and not image.has(path)
        if (path in outputs or is_lacking) and not crosses and not is_the_tests_own(stage, path):
            message = f"The tests use {path}, which never reaches the separate verifier."
            advice = f'Add "{path}" to artifacts, at the top of task.toml.'
            yield Hit(fact.place, path, message, advice)
