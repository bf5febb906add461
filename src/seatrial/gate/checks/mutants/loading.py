"""Asking the task's own compilers about the mutants that the tests rejected.

Any test rejects a program that does not compile or load, so that shows nothing about the tests.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from seatrial.gate import budget
from seatrial.gate.attempt import Attempt, write_command
from seatrial.gate.checks.mutants.code import trees
from seatrial.gate.checks.mutants.kinds.python_code import TOP_LEVEL
from seatrial.gate.checks.mutants.mutation import shared_length
from seatrial.gate.checks.mutants.sample import Mutant
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.experiment import ExperimentResults
from seatrial.gate.experiments.run import measure
from seatrial.gate.results import Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.results import bucket

_SCRIPT = Path(__file__).with_suffix(".sh")
_MAX_SECONDS = 120
_VERDICT = re.compile(r"^(mutant:\w+) (loads|broken)$", re.MULTILINE)


def without_broken(
    trials: TaskTrials, mutants: Sequence[Mutant], results: ExperimentResults
) -> ExperimentResults:
    """A rejected mutant that does not load is one that could not be put into effect."""
    facts = trials.facts()
    caught = {result.experiment.agent.name for result in results.that_were("expected")}
    doubtful = [one for one in mutants if one.mutation.id in caught and _language(facts, one)]
    if not doubtful:
        return results
    description = "compiles each near miss that the tests rejected"
    commands = "\n".join(_commands(facts, doubtful))
    attempt = Attempt("control:loading", description, commands=commands, after_oracle=True)
    trial = budget.in_time(trials.runner, lambda: measure(trials, attempt))
    verdicts = dict(_VERDICT.findall(trial.agent_output if trial else ""))
    judged = [
        replace(one, outcome="no effect")
        if verdicts.get(one.experiment.agent.name) == "broken"
        else one
        for one in results.all
    ]
    unknown = [one for one in doubtful if one.mutation.id not in verdicts]
    notes = _unknown(unknown) if trial else [budget.ran_out("the near misses could be compiled")]
    return replace(results, all=judged, obstacles=[*results.obstacles, *notes])


def _language(facts: TaskFacts, mutant: Mutant) -> str | None:
    """None if there is nothing to ask."""
    path, data = mutant.mutation.path, mutant.original
    if not (data and mutant.data) or path in facts.excerpts or formats.as_text(mutant.data) is None:
        return None
    kind = formats.kind_of(path, data)
    if kind == "python":  # It parses, so only its top level can keep a module from loading.
        is_a_module = facts.tests_load_code or b"__name__" in data
        is_at_top = any(
            part.startswith((TOP_LEVEL, "the change")) for part in mutant.mutation.parts
        )
        return "python" if is_a_module and is_at_top else None
    if kind not in ("code", "shell"):
        return None
    interpreter = "pl" if "perl" in trees.interpreter_words(data) else "other"
    return trees.language_of(path, data) or formats.suffix_of(path) or interpreter


def _commands(facts: TaskFacts, mutants: Sequence[Mutant]) -> Iterator[str]:
    makefiles = (e.data for path, e in facts.survey.files.items() if path.endswith("akefile"))
    is_strict = "-Werror" in facts.tests_text or any(b"-Werror" in data for data in makefiles)
    checks_types = re.search(r"\b(tsc|ts-node|npm|yarn|pnpm|jest)\b", facts.tests_text)
    seconds = min(_MAX_SECONDS, (facts.task.config.agent.timeout_sec or _MAX_SECONDS) / 2)
    yield f"strict={int(is_strict)} typed={int(bool(checks_types))} limit={int(seconds)}"
    yield _SCRIPT.read_text()
    for path, own in bucket(mutants, lambda mutant: mutant.mutation.path).items():
        old = own[0].original or b""
        yield write_command(path, old)
        yield f"begin {shlex.join([path, _language(facts, own[0]) or ''])}"
        for mutant in own:
            yield f"try {mutant.mutation.id} {_difference(old, mutant.data or b'')}"


def _difference(old: bytes, new: bytes) -> str:
    """How many bytes stay at the start and at the end, and what comes between, for ``printf``."""
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    between = "".join(f"\\{byte:03o}" for byte in new[head : len(new) - tail])
    return f"{head} {tail} '{between}'"


def _unknown(mutants: Sequence[Mutant]) -> list[Evidence]:
    """Python and shell have no types, so one that parses is very likely to load."""
    kinds = {one.mutation.path: formats.kind_of(one.mutation.path, one.original) for one in mutants}
    paths = [path for path, kind in kinds.items() if kind == "code"]
    message = (
        "No compiler in the agent's container could tell whether some rejected near misses "
        "compile. They are counted as caught."
    )
    return [Evidence("warning", message, "\n".join(paths))] if paths else []
