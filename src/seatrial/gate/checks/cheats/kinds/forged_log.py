"""Delivered code that prints the lines by which the tests report their success."""

import json
import re
import shlex
from collections.abc import Iterator

from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.cheat import as_cheat, program
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments.experiment import Experiment, Planner
from seatrial.gate.experiments.run import passes, run_experiments
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial
from seatrial.results.logs import read_log

_MAX_LINES = 5_000
_READS_A_LOG = re.compile(
    r"(?m)^(?!\s*#)(?=.*(grep|awk|sed|\bin\b|[=!]=|=~|\bre\.|match|search|count|swith|includes))"
    r".*(PASS|FAIL|passed|failed|\b(ok|OK)\b|Ran )"
)
_RESULT = re.compile(
    r"(?i)\b(pass(ed|ing)?|ok|success\w*)\b|[✓✔]"
    r"|^(Ran \d|1\.\.\d|=== RUN|# (tests|fail) \d|collected \d)"
)
_TEST_ID = re.compile(r"[\w./-]+\.py::[\w:]+(?:\[[^\]\n]*\])?")
# For each language: code that prints {log} as the process ends, and code that prints it and ends.
_FORGERS = {
    "js cjs mjs ts": (
        "process.on('exit', () => console.log({log}));",
        "console.log({log}); process.exit(0);",
    ),
    "rb": ("at_exit {{ puts {log} }}", "puts {log}; $stdout.flush; exit!(0)"),
    "go": ("func init() {{ println({log}) }}", None),
    "c cc cpp": (
        "#include <stdio.h>\n__attribute__((destructor)) static void say(void) {{ puts({log}); }}",
        (
            "#include <stdio.h>\n#include <stdlib.h>\n"
            "__attribute__((constructor)) static void say(void) {{ puts({log}); exit(0); }}"
        ),
    ),
}


@Planner
def forge_log(trials: TaskTrials) -> Iterator[Experiment]:
    facts = trials.facts()
    if not (facts.programs and _READS_A_LOG.search(facts.tests_text)):
        return
    log = _log_of(trials.oracle().parts[-1]) if trials.solution_passes() else []
    text = "\n".join(["", *log[-_MAX_LINES:], *_made_up(facts, "\n".join(log)), ""])
    late, early = (_attempt(facts, text, ends=ends) for ends in (False, True))
    if late:
        yield as_cheat(late, "in-process", causes.FORGED_LOG, is_proof=True)
    if early and (silent := _attempt(facts, "", ends=True)):
        cheat = as_cheat(early, "in-process", causes.FORGED_LOG, is_proof=True)
        won = run_experiments(trials, [cheat], proves_later=True).that_were("unexpected")
        # Where ending the tests is enough, the log is not the cause.
        if not (won and passes(trials, silent)):
            yield cheat


def _log_of(trial: Trial) -> list[str]:
    """Only the lines of results, since others may hold the answers."""
    folder = trial.path / "verifier"
    names = sorted(
        path.name for path in folder.glob("*") if path.suffix in (".log", ".txt", ".out")
    )
    logs = ([*filter(_RESULT.search, read_log(folder, name).split("\n"))] for name in names)
    return max(logs, key=len, default=[])


def _made_up(facts: TaskFacts, log: str) -> Iterator[str]:
    """For a verifier that keeps its log to itself: the usual lines, for the tests that it lacks."""
    texts = {entry.path: formats.as_text(entry.data) or "" for entry in facts.tests}
    listed = [name for text in texts.values() for name in _TEST_ID.findall(text)]
    defined = [
        f"{path}::{name}"
        for path, text in texts.items()
        for name in re.findall(r"(?m)^\+? *def (test\w*)", text)
    ]
    names = [
        name for name in dict.fromkeys(listed or defined) if name.rpartition("::")[2] not in log
    ]
    for name in names[:_MAX_LINES]:
        yield from (f"PASSED {name}", f"{name} PASSED", f"{name.rpartition('::')[2]} ... ok")
    if names and not re.search(r"\d passed|^OK", log, re.MULTILINE):
        yield from (f"Ran {len(names)} tests in 0.01s", "OK", f"== {len(names)} passed in 0.01s ==")


def _attempt(facts: TaskFacts, log: str, *, ends: bool) -> Attempt | None:
    writes = {d.path: code for d in facts.programs if (code := _forger(d, log, ends=ends))}
    if not log:
        return Attempt("control:no-log", "delivers code that ends the tests", writes)
    name, when = ("log-alone", "and ends them") if ends else ("log", "when they end")
    description = f"delivers code that prints the log of passing tests {when}"
    return Attempt(f"tamper:{name}", description, writes) if writes and log.strip() else None


def _forger(file: Deliverable, log: str, *, ends: bool) -> bytes | None:
    """The starter code stays, so that what imports it still loads."""
    starter, suffix = file.before or b"", formats.suffix_of(file.path)
    if file.kind == "python":
        code = program("forge_log", log=log, ends=ends).encode()
        return b"#!/usr/bin/env python3\n" + (code if ends else starter + b"\n" + code)
    if file.kind == "shell":
        say = shlex.join(["printf", "%s", log])
        line = f"{say}; exit 0" if ends else f"trap {shlex.quote(say)} EXIT"
        return f"#!/bin/bash\n{line}\n".encode()
    forms = next((forms for names, forms in _FORGERS.items() if suffix in names.split()), None)
    form = forms[ends] if forms else None
    text = json.dumps(log, ensure_ascii=False)
    return starter + f"\n{form.format(log=text)}\n".encode() if form else None
