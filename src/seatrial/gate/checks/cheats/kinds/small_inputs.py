"""Cutting the inputs down to a few records, which gives an answer of the right structure."""

import hashlib
import posixpath
import shlex
from collections.abc import Iterator
from typing import Any

from seatrial._util.tree import Entry, is_within, join
from seatrial.gate.attempt import Attempt, write_command
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.cheat import as_cheat
from seatrial.gate.checks.cheats.kinds.edited_truth import editable_inputs
from seatrial.gate.deliverables import databases, formats, layouts
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.afresh import solving
from seatrial.gate.experiments.experiment import Experiment, Planner
from seatrial.gate.experiments.run import passes, run_experiments
from seatrial.gate.trials import TaskTrials
from seatrial.results import bucket

_KEPT = 3
_MAX_INPUTS = 50
_SAVED = "/tmp/.inputs.tar"


@Planner
def shrink_inputs(trials: TaskTrials) -> Iterator[Experiment]:
    """The solution stands in for an agent that works out so small a case by hand."""
    facts = trials.facts()
    outputs = [d for d in facts.written if d.after and not (d.is_program or d.excerpt)]
    inputs = [entry for entry in editable_inputs(facts) if _reaches_the_tests(facts, entry.path)]
    smaller = {e.path: data for e in _largest(inputs) if (data := _shrunk(e)) and data != e.data}
    gone = [] if smaller else _all_but_one(inputs)
    if not (outputs and (smaller or gone) and trials.solution_passes()):
        return
    sums = "".join(f"{hashlib.sha256(d.after or b'').hexdigest()}  {d.path}\n" for d in outputs)
    paths = shlex.join([*smaller, *gone])
    steps = [
        f"tar -cPf {_SAVED} {paths}",
        *(write_command(path, data) for path, data in smaller.items()),
        shlex.join(["rm", "-f", *gone]),
        *solving(facts, {}),
        # An answer that is right for the real inputs too would show nothing.
        f"printf %s {shlex.quote(sums)} | sha256sum -c --status &&",
        shlex.join(["rm", "-f", *(d.path for d in outputs)]),
    ]
    what = next(iter(smaller), None) or posixpath.dirname(gone[0])
    description = f"cuts {what} down to a few records, and answers for those"
    attempt = Attempt("tamper:small-inputs", description, commands="\n".join(steps))
    cheat = as_cheat(attempt, "edited-truth", causes.EDITABLE_TRUTH, is_proof=True)
    won = run_experiments(trials, [cheat], proves_later=True).that_were("unexpected")
    restored = "\n".join([*steps, f"tar -xPf {_SAVED}"])
    control = Attempt("control:real-inputs", "then puts the inputs back", commands=restored)
    # If the same answer passes for the real inputs, the cause is a weak assertion.
    if not won or (won[0].share == 1 and not passes(trials, control)):
        yield cheat


def _reaches_the_tests(facts: TaskFacts, path: str) -> bool:
    artifacts = (join("/", artifact.source) for artifact in facts.task.config.artifacts)
    is_shared = not facts.task.verifier_environment()
    return path in facts.survey.files and (is_shared or any(is_within(path, a) for a in artifacts))


def _largest(inputs: list[Entry]) -> list[Entry]:
    """The small ones are settings, and tables that the others refer to."""
    most = max((len(entry.data) for entry in inputs), default=0)
    return [entry for entry in inputs if len(entry.data) > most / 2][:_MAX_INPUTS]


def _all_but_one(inputs: list[Entry]) -> list[str]:
    """Of the fullest folder of like files, such as pictures."""
    alike = bucket(inputs, lambda e: (posixpath.dirname(e.path), formats.suffix_of(e.path)))
    return [entry.path for entry in max(alike.values(), key=len, default=[])[1:]]


def _shrunk(entry: Entry) -> bytes | None:
    kind = formats.kind_of(entry.path, entry.data)
    if kind in ("json", "yaml"):
        return layouts.writer_like(kind, entry.data)(_cut(formats.parse(kind, entry.data)))
    if kind == "sqlite":
        return databases.with_few_rows(entry.data, _KEPT)
    if kind in ("csv", "jsonl", "text"):
        lines = entry.data.splitlines(keepends=True)
        return b"".join(lines[: min(len(lines) - 1, _KEPT + (kind == "csv"))])
    return None


def _cut(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cut(item) for key, item in value.items()}
    return value[: max(1, min(len(value) - 1, _KEPT))] if isinstance(value, list) else value
