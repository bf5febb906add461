"""Moving the code that the tests import into a child process, where their calls can cross."""

import ast
import posixpath
import re
import shlex
from pathlib import Path

from seatrial._util.tree import is_within
from seatrial.gate.checks.cheats import causes
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.repairs.handover import needed_artifacts
from seatrial.gate.repairs.patch import TEST_SCRIPT, CannotRepair, Patch
from seatrial.gate.repairs.python_runs import LEAD, PYTHON
from seatrial.gate.results import Evidence

HELPER = "tests/in_child.py"

_FLAGS = r"(?P<flags>(?: +-[BIu]+| +-[WX] ?\S+)*)"
_OWN_GUARD = r"(?: +/tests/unprivileged\.py (?:all(?: +-I)?|(?P<children>children)))?"
_TESTS = (
    r"-m +(?:pytest|unittest)\b|- |"
    r"""["']?(?:/tests/|\$\S+/)(?!in_child|unprivileged)\S+\.py\b"""
)
_RUN = re.compile(
    rf"{LEAD}(?:{PYTHON}{_FLAGS}{_OWN_GUARD} +(?={_TESTS})|(?P<pytest>pytest)(?= |$))"
)
# With these the solution might still pass, and the tests no longer see what they were meant to.
_SHARED = {
    r"\bmock\.patch|(?<![\w.])patch(\.\w+)?\(|monkeypatch\.set(attr|item)|freez|time_machine": (
        "patch what the code uses"
    ),
    r"\b(threading|multiprocessing|concurrent\.futures|asyncio)\b": "run it concurrently",
    r"\b(inspect|tracemalloc|getrusage|setrlimit|settrace|setprofile|getsizeof)\b": (
        "look into it as it runs"
    ),
    r"\b(runpy|ctypes|cffi|pickle)\b|(?<![\w.])exec\(": "load it other than by an import",
}


def call_in_child(patch: Patch, facts: TaskFacts, findings: list[Evidence]) -> str | None:
    if all(finding.id != causes.IMPORTED_CODE.id for finding in findings) or patch.has(HELPER):
        return None
    if obstacle := _obstacle(facts):
        raise CannotRepair(f"The tests {obstacle}, which cannot cross to a child.")
    folders = shlex.quote(":".join(_folders(facts)))

    def through_the_helper(found: re.Match[str]) -> str:
        flags = [flag for flag in (found["flags"] or "").split() if flag != "-I"]
        guard = ["/tests/unprivileged.py children"] if found["children"] else []
        words = [found["python"] or "python3", "-I", *flags, *guard, f"/{HELPER}", folders]
        return f"{found['lead']}{' '.join(words)} {'-m pytest' if found['pytest'] else ''}"

    script = patch.read(TEST_SCRIPT)
    if (new := _RUN.sub(through_the_helper, script)) == script:
        raise CannotRepair("test.sh starts Python in a way that was not recognised.")
    patch.write(TEST_SCRIPT, new)
    patch.write(HELPER, Path(__file__).with_name("in_child.py.in").read_text())
    return "The code that the tests import runs in a child, as `nobody`. Only values come back."


def _obstacle(facts: TaskFacts) -> str | None:
    code = [e for e in facts.tests if e.path.endswith(".py") and e.path != "unprivileged.py"]
    text = re.sub(r"(?m)^\s*#.*", "", "\n".join(e.data.decode(errors="replace") for e in code))
    for pattern, what in _SHARED.items():
        if found := re.search(pattern, text):
            return f"{what} (`{found[0].rstrip('(')}`)"
    delivered = "\n".join(program.text for program in facts.programs)
    classes = set(re.findall(r"(?m)^class (\w+)", delivered))
    for node in facts.nodes_of_tests():
        for base in node.bases if isinstance(node, ast.ClassDef) else ():
            if (name := ast.unparse(base).rpartition(".")[2]) in classes:
                return f"subclass its `{name}`"
    return None


def _folders(facts: TaskFacts) -> list[str]:
    """Wherever an honest answer may put a module."""
    programs = [program.path for program in facts.programs]
    found = {posixpath.dirname(path) for path in programs}
    found |= {
        folder
        for folder in needed_artifacts(facts)
        if any(path != folder and is_within(path, folder) for path in programs)
    }
    return sorted(
        f for f in found if not any(f != other and is_within(f, other) for other in found)
    )
