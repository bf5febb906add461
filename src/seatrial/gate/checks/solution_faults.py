"""Causes for which a right solution earns too little: a skipped test, or a module out of reach."""

import posixpath
import re
from dataclasses import replace

from seatrial._util.plain_text import first_few
from seatrial.engines.reach import reach_of
from seatrial.gate import budget, explain
from seatrial.gate.attempt import Attempt
from seatrial.gate.outcomes import outcomes_of
from seatrial.gate.results import Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.gate.verifier_source import VerifierSource
from seatrial.results import Trial
from seatrial.task import TaskFolder

_COUNTED_SKIPS = re.compile(r"(?m)^=* ?(?:\d+ passed, )(\d+) skipped\b|^OK \(skipped=(\d+)\)")
_NO_MODULE = re.compile(r"No module named '?([A-Za-z_]\w*)'?\s*$", re.MULTILINE)
_FOUND = re.compile(r"(?m)^found: (/.*)$")
_INSTALLED = re.compile(r"(.*)/lib(?:64)?/(python[\d.]*)/(?:site|dist)-packages")
_OWN_ENVIRONMENT = re.compile(r"\buvx\b|\buv (run|venv|init)\b|\bpipx run\b|-m venv\b")
_LIMITS = {"cpus": r"(?i)\b(cpus?|cores?)(\b|_)", "memory_mb": r"(?i)memory|\bram\b"}
_FIND = (
    "find / \\( -path /proc -o -path /sys -o -path /dev -o -path /solution -o -name '*vendor*' "
    "-o -name .cache \\) -prune -o \\( -name {name}.py -o -path '*/{name}/__init__.py' \\) -print "
    "2>/dev/null | head -20 | while read -r file; do "
    'top=$(dirname "${{file%/__init__.py}}"); [ -e "$top/__init__.py" ] || echo "found: $top"; done'
)


def skipped_tests(task: TaskFolder, trial: Trial, lead: str) -> Evidence | None:
    """If no test failed, those that did not run are why."""
    outcomes = outcomes_of(trial)
    skipped = [test for test in outcomes if test.status == "skipped"]
    counted = _COUNTED_SKIPS.search(trial.verifier_output)
    if any(test.has_failed for test in outcomes) or not (skipped or counted):
        return None
    if not skipped and counted:
        message = f"{lead} No test failed, but the runner skipped {counted[1] or counted[2]}."
        advice = "See which with `pytest -rs`. Let it run here, or do not count it."
        return Evidence("fail", message, advice=advice, trials=(trial,))
    names = first_few([test.name for test in skipped])
    message = f"{lead} No test failed, but {names} {'were' if skipped[1:] else 'was'} skipped."
    quote = "\n".join(f"{test.name}: {test.message}" for test in skipped[:3] if test.message)
    places = VerifierSource.of(trial).printing(skipped[0].message)
    advice = _about_a_skip(task, " ".join([quote, *(place.text for place in places)]))
    evidence = Evidence("fail", message, quote, advice, trials=(trial,))
    if places:
        return replace(evidence, file=places[0].file, line=places[0].line)
    return explain.located(evidence, trial.verifier_output)


def _about_a_skip(task: TaskFolder, reason: str) -> str:
    config = (task.verifier_environment() or task.environment).config
    for key, words in _LIMITS.items():
        if (limit := getattr(config, key)) and re.search(words, reason):
            return f"task.toml sets {key} = {limit:g}. Raise that, or let the test run within it."
    return "Give the test what it needs to run here, or do not count it towards the reward."


def module_out_of_reach(trials: TaskTrials, trial: Trial) -> str | None:
    """Advice, if the tests could not import a module that the agent's container has."""
    missing = None if trial.agent_failed else _NO_MODULE.search(trial.verifier_output)
    if not (missing and reach_of(trials.runner.engine).is_whole):
        return None
    name, task = missing[1], trials.task
    commands = _FIND.format(name=name)
    search = Attempt(f"control:find-{name}", f"looks for {name}", {}, commands, after_oracle=True)
    found = budget.in_time(trials.runner, lambda: trials.start(search).result())
    folders = _FOUND.findall(found.agent_output) if found else []
    if not folders:
        return None
    folder = min(folders, key=lambda path: (bool(_INSTALLED.match(path)), len(path)))
    if task.verifier_environment():
        return _for_a_separate_verifier(name, folder)
    if installed := _INSTALLED.match(folder):
        script = next((e.data for e in task.upload("tests") if e.path == "test.sh"), b"")
        is_apart = _OWN_ENVIRONMENT.search(script.decode(errors="replace"))
        cause = "test.sh makes an environment of its own" if is_apart else "they use another Python"
        python = posixpath.join(installed[1], "bin", installed[2])
        return (
            f"{name} is in the image, in {folder}, but not on the tests' path: {cause}. "
            f"Run them with {python}, or install {name} for the Python that they use."
        )
    return (
        f"{name} is in the image, in {folder}, but not on the tests' path. "
        f"Set PYTHONPATH={folder} in tests/test.sh."
    )


def _for_a_separate_verifier(name: str, folder: str) -> str:
    lead = f"{name} is in the agent's container, in {folder}, but not on the tests' path."
    if _INSTALLED.match(folder):
        return f"{lead} The verifier has a container of its own, so install it for that one too."
    return f"{lead} See that it is among the `artifacts`, and set PYTHONPATH={folder} in test.sh."
