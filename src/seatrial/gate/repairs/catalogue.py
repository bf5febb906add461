"""The repairs, each for one root cause."""

import posixpath
import re
import shlex
from pathlib import Path
from typing import Any, cast

import tomlkit

from seatrial._util.tree import is_within
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.services import tests_call_a_service
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.formats import PROGRAMS, as_text, kind_of
from seatrial.gate.experiments.experiment import Cause
from seatrial.gate.repairs.child import HELPER, call_in_child
from seatrial.gate.repairs.git_history import is_repository, leaked_places
from seatrial.gate.repairs.handover import needed_artifacts
from seatrial.gate.repairs.installs import move_installs
from seatrial.gate.repairs.patch import AGENT_DOCKERFILE, TEST_SCRIPT, Patch, Repair
from seatrial.gate.repairs.python_runs import INLINE_RUN, PYTEST_RUN, SCRIPT_RUN
from seatrial.gate.results import Evidence
from seatrial.task import StepFolder

_GUARD = "unprivileged.py"
_CONFTEST = "tests/conftest.py"
_SEARCH_LAST = (
    "import os\nimport sys\n\nsys.path.append(os.getcwd())  # Last, so that it hides nothing.\n"
)


def _found(findings: list[Evidence], *wanted: Cause) -> bool:
    return any(finding.id == cause.id for finding in findings for cause in wanted)


def separate_verifier(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    closes = (
        causes.SHARED_VERIFIER,
        causes.FOLLOWS_LINKS,
        causes.EDITABLE_TRUTH,
        causes.VISIBLE_TESTS,
    )
    if facts.task.verifier_environment() or not _found(findings, *closes, causes.PRIVILEGED_CODE):
        return None
    if tests_call_a_service(facts):  # They would meet a fresh one, and might pass unseeing.
        return None
    text = patch.read("task.toml")
    step = len(facts.task.earlier) if isinstance(facts.task, StepFolder) else None
    if step is None and "environment_mode" not in text:
        # Or tomlkit would put it below the next table's comment.
        text = re.sub(r"(?m)^\[verifier\].*\n", r'\g<0>environment_mode = "separate"\n', text)
    document = tomlkit.parse(text)
    declared = [artifact.source for artifact in facts.task.config.artifacts]
    needed = [
        path for path in needed_artifacts(facts) if not any(is_within(path, d) for d in declared)
    ]
    table: Any = document if step is None else cast("Any", document["steps"])[step]
    blank = tomlkit.table() if step is None else tomlkit.inline_table()
    table.setdefault("verifier", blank)["environment_mode"] = "separate"
    if "artifacts" in table:
        table["artifacts"].extend(needed)
    else:
        table["artifacts"] = needed
    patch.write("task.toml", tomlkit.dumps(document))
    return (
        f"The verifier gets its own container, which receives only {', '.join(declared + needed)}."
    )


def isolate_interpreter(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    if not _found(findings, causes.SHARED_VERIFIER, causes.PLANTED_IN_ARTIFACTS):
        return None
    script = patch.read(TEST_SCRIPT)
    new = PYTEST_RUN.sub(lambda m: f"{m['lead']}{m['python'] or 'python3'} -I -m pytest", script)
    if new == script:
        return None
    patch.write(TEST_SCRIPT, new)
    if not _imports_from_the_working_folder(facts):
        return "pytest runs under `python -I`, which ignores the working folder."
    patch.write(_CONFTEST, f"{patch.read(_CONFTEST)}\n{_SEARCH_LAST}".lstrip("\n"))
    return "pytest runs under `python -I`, and only then searches the working folder, last."


def _imports_from_the_working_folder(facts: TaskFacts) -> bool:
    workdir = facts.survey.workdir
    tops = {
        posixpath.relpath(program.path, workdir).partition("/")[0].removesuffix(".py")
        for program in facts.programs
        if is_within(program.path, workdir)
    }
    imported = re.findall(r"(?m)^\s*(?:from|import) +(\w+)", facts.tests_text)
    return "sys.path" not in facts.tests_text and not tops.isdisjoint(imported)


def confine_children(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    if not _found(findings, causes.PRIVILEGED_CODE) or not _starts_programs(facts):
        return None
    if not _guard(patch, "children", PYTEST_RUN, SCRIPT_RUN, INLINE_RUN):
        return None
    return "What the tests start runs as `nobody`, who cannot enter /tests or /logs/verifier."


def confine_tests(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    if not _found(findings, causes.PRIVILEGED_CODE) or _starts_programs(facts) or patch.has(HELPER):
        return None
    if not _guard(patch, "all", PYTEST_RUN, SCRIPT_RUN):
        return None
    return "The tests, which import the agent's code, run as `nobody`, who cannot write the reward."


def _starts_programs(facts: TaskFacts) -> bool:
    return bool(
        re.search(r"\bsubprocess\.(run|Popen|call|check_)|from subprocess", facts.tests_text)
    )


def _guard(patch: Patch, mode: str, *runs: re.Pattern[str]) -> bool:
    """Put the guard before each of these ways of running Python. Return whether there was one."""

    def guarded(found: re.Match[str]) -> str:
        if found.string.startswith(f"/tests/{_GUARD}", found.end()):
            return found[0]
        rest = "-m pytest" if found.re is PYTEST_RUN else ""
        if rest and mode == "all" and " -I " in found[0]:
            rest = f"-I {rest}"
        return f"{found['lead']}{found['python'] or 'python3'} -I /tests/{_GUARD} {mode} {rest}"

    script = original = patch.read(TEST_SCRIPT)
    for run in runs:
        script = run.sub(guarded, script)
    if script == original or patch.has(f"tests/{_GUARD}"):
        return False
    patch.write(TEST_SCRIPT, script)
    patch.write(f"tests/{_GUARD}", Path(__file__).with_name(f"{_GUARD}.in").read_text())
    return True


def remove_leaks(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    places = [place for place in leaked_places(facts, findings) if not is_repository(facts, place)]
    # A file that the agent is told of has more in it than the leak.
    paths = [p for p in places if p.startswith("/") and p not in facts.instruction]
    variables = [place[1:] for place in places if place.startswith("$")]
    if not patch.has(AGENT_DOCKERFILE) or not (paths or variables):
        return None
    for path in paths:
        _keep_for_the_tests(patch, facts, path)
    steps = [f"RUN rm -rf {shlex.join(paths)}"] if paths else []
    steps += [f'ENV {name}=""' for name in variables]
    patch.add_build_steps(AGENT_DOCKERFILE, "The agent must not find the answer here.", steps)
    return f"The image no longer holds {', '.join([*paths, *(f'${name}' for name in variables)])}."


def copy_inputs(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    """A folder that is handed over for the code in it takes the agent's copy of the data along."""
    if not facts.task.verifier_environment() or not _found(findings, causes.EDITABLE_TRUTH):
        return None
    copied = []
    for entry in facts.inputs:
        files = len(patch.files)
        if kind_of(entry.path, entry.data) not in PROGRAMS:
            _keep_for_the_tests(patch, facts, entry.path)
        if len(patch.files) > files:
            copied.append(entry.path)
    return f"The tests read their own copy of {', '.join(copied)}." if copied else None


def _keep_for_the_tests(patch: Patch, facts: TaskFacts, path: str) -> None:
    readers = [f"tests/{e.path}" for e in facts.tests if path in (as_text(e.data) or "")]
    name = f"tests/{posixpath.basename(path).lstrip('.')}"
    if readers and path in facts.survey.files and not patch.has(name):
        patch.files[patch.real(name)] = facts.survey.files[path].data
        for reader in readers:
            patch.write(reader, patch.read(reader).replace(path, f"/{name}"))


REPAIRS: dict[str, Repair] = {
    "moving the installs into the image": move_installs,
    "removing the leaks": remove_leaks,
    "a separate verifier": separate_verifier,
    "a copy of the inputs for the tests": copy_inputs,
    "running the imported code in a child": call_in_child,
    "an isolated interpreter": isolate_interpreter,
    "running the agent's code unprivileged": confine_children,
    "running the tests unprivileged": confine_tests,
}
