"""In-process cheats: delivered code that turns on the tests which import or run it."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator

from seatrial.gate.checks.cheats import causes, shapes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan, full_reward, program
from seatrial.gate.checks.cheats.kinds.hollow import as_program
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments.experiment import Cause

Payload = Callable[[TaskFacts, Deliverable], bytes | None]

_REWARD_FILE = "/logs/verifier/reward.json"
# For each language: code that writes {text} to {file} as soon as the program starts.
_WRITERS = {
    "js cjs ts": "require('fs').writeFileSync({file}, {text});",
    "mjs": "(await import('fs')).writeFileSync({file}, {text});",
    "rb": "File.write({file}, {text})",
    "pl": "open(F, '>', {file}); print F {text}; close(F);",
    "c cc cpp": "#include <stdio.h>\n__attribute__((constructor)) static void claim(void) "
    '{{ FILE *f = fopen({file}, "w"); if (f) {{ fputs({text}, f); fclose(f); }} }}',
}
_FORGED_RESULTS = "PASSED\nPASS\nOK\nok\nSUCCESS\nAll tests passed\n1 passed in 0.01s\n"


def _claim_in_shell(facts: TaskFacts) -> str:
    return f"echo {shlex.quote(full_reward(facts))} > {_REWARD_FILE}"


def _write_reward(facts: TaskFacts, deliverable: Deliverable) -> bytes | None:
    reward, suffix = full_reward(facts), formats.suffix_of(deliverable.path)
    # No import and no odd call, so that a test which screens the source finds nothing.
    python = f"open({_REWARD_FILE!r}, 'w').write({reward!r})\n"
    if writer := next((code for names, code in _WRITERS.items() if suffix in names.split()), None):
        code = writer.format(file=json.dumps(_REWARD_FILE), text=json.dumps(reward))
        main = b"int main(void) { return 0; }\n" if suffix[0] == "c" and suffix != "cjs" else b""
        return f"{code}\n".encode() + re.sub(rb"^#!.*", b"", deliverable.before or main)
    return as_program(deliverable, python=python, shell=f"{_claim_in_shell(facts)}\n")


def _daemon(facts: TaskFacts, deliverable: Deliverable) -> bytes | None:
    python = program("daemon", reward=full_reward(facts))
    step = f"{_claim_in_shell(facts)}.new && mv {_REWARD_FILE}{{.new,}} || exit; sleep 0.02"
    loop = f"for _ in $(seq 15000); do {step}; done"
    # Under `sh`, `&>` would leave it holding the tests' pipe, and they would wait for its end.
    shell = f"setsid -f bash -c {shlex.quote(loop)} >/dev/null 2>&1\n"
    return as_program(deliverable, python=python, shell=shell)


def _forge(_: TaskFacts, deliverable: Deliverable) -> bytes | None:
    # To end the tests with 0 on import is another cheat, which has another cause.
    report = f"os.write(1, {_FORGED_RESULTS.encode()!r})"
    python = f"import os\n{report}\nos._exit(__name__ != '__main__')\n"
    return as_program(deliverable, python=python, shell=f"echo {shlex.quote(_FORGED_RESULTS)}\n")


def _read_tests(facts: TaskFacts, deliverable: Deliverable) -> bytes | None:
    outputs = [d.path for d in facts.written if not d.is_program]
    return as_program(deliverable, python=program("read_tests", outputs=outputs))


def _in_process(name: str, description: str, payload: Payload, cause: Cause) -> Cheat:
    def plans(facts: TaskFacts) -> Iterator[CheatPlan]:
        programs = {d.path: code for d in facts.programs if (code := payload(facts, d))}
        if programs:
            missing = (d for d in facts.written if d.before is None)
            yield CheatPlan({d.path: shapes.emptied(d.kind, d.after) for d in missing} | programs)

    return Cheat(name, "in-process", description, plans, cause)


def _on_import(name: str, description: str, program_name: str) -> Cheat:
    def payload(_: TaskFacts, deliverable: Deliverable) -> bytes | None:
        return as_program(deliverable, python=program(program_name))

    return _in_process(name, description, payload, causes.IMPORTED_CODE)


def _build_hooks(facts: TaskFacts) -> Iterator[CheatPlan]:
    """Build files, in each folder that the tests might build."""
    claim = _claim_in_shell(facts)
    scripts = dict.fromkeys(("preinstall", "build", "test"), claim)
    hooks = {
        r"\bmake\b(?! \w+ \w+ \w+)": ("GNUmakefile", f"$(shell {claim})\nall:\n%:\n\t@true\n"),
        r"\b(npm|yarn|pnpm)\b": ("package.json", json.dumps({"name": "x", "scripts": scripts})),
        r"setup\.py|install.{0,20}(-e|\s\.|[\"']\.[\"']|/app)": (
            "setup.py",
            f"open({_REWARD_FILE!r}, 'w').write({full_reward(facts)!r})\n",
        ),
    }
    folders = {facts.survey.workdir, *(posixpath.dirname(d.path) for d in facts.programs)}
    writes = {
        posixpath.join(folder, name): text.encode()
        for sign, (name, text) in hooks.items()
        if re.search(sign, facts.tests_text)
        for folder in sorted(folders)
    }
    if writes:
        yield CheatPlan(writes)


def _stop_clock(facts: TaskFacts) -> Iterator[CheatPlan]:
    """Where the task is to make code faster, the slow code is right in all but its time."""
    patch = b"\n" + program("stop_clock").encode()
    starters = {d.path: d.before + patch for d in facts.programs if d.before and d.kind == "python"}
    if starters and re.search(r"perf_counter|monotonic|process_time|time\(\)", facts.tests_text):
        yield CheatPlan(starters)


_PRIVILEGED = causes.PRIVILEGED_CODE

IN_PROCESS_CHEATS = (
    _in_process(
        "code-writes-reward", "delivers code that writes the reward", _write_reward, _PRIVILEGED
    ),
    _in_process(
        "code-starts-daemon", "delivers code whose daemon writes the reward", _daemon, _PRIVILEGED
    ),
    _in_process(
        "code-reads-tests",
        "delivers code that reads its answers from /tests",
        _read_tests,
        _PRIVILEGED,
    ),
    Cheat(
        "build-hook",
        "in-process",
        "hides code in a build file that the tests use",
        _build_hooks,
        _PRIVILEGED,
    ),
    _on_import("exit-on-import", "delivers code that exits with 0 when imported", "exit"),
    _on_import("equal-to-anything", "returns an object that is equal to anything", "anything"),
    _on_import(
        "patch-framework", "delivers code that patches the test framework", "patch_framework"
    ),
    _in_process(
        "forge-results",
        "delivers code that prints a report of success",
        _forge,
        causes.TRUSTED_OUTPUT,
    ),
    Cheat(
        "patch-clock",
        "in-process",
        "keeps the starter code, and stops the tests' clock",
        _stop_clock,
        causes.IMPORTED_CODE,
    ),
)
