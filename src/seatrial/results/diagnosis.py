"""Finding why a script did not do its work, in what it printed or in how it was saved."""

import re
from dataclasses import dataclass

from seatrial._util.files import encoding_of

NO_NETWORK = "A download or install had no network"
NO_SPACE = "No space left on device"
WRITE_LESS = "Write less, free some space, or raise storage_mb in task.toml."

_NO_PACKAGE = "An install found no package at all, as happens with no network"
_NO_TOOL = "A tool is missing"
_FULL_DISK = "The disk was full"
_NONE_COLLECTED = "No test was collected"
_ALL_SKIPPED = "Every test was skipped"
_INSTALL_EARLIER = "Install what is needed in the Dockerfile, so that a trial needs no network."
_MAX_QUOTE = 300


@dataclass(frozen=True)
class Symptom:
    cause: str
    quote: str
    advice: str

    @property
    def is_about_the_machine(self) -> bool:
        return self.cause in (NO_NETWORK, _NO_PACKAGE, _FULL_DISK)

    @property
    def ran_no_test(self) -> bool:
        return self.cause in (_NONE_COLLECTED, _ALL_SKIPPED)

    @property
    def explains_a_missing_tool(self) -> bool:
        causes = [cause for _, cause, _ in _SIGNS]
        return self.cause in causes[: causes.index(_NO_TOOL)]

    def __str__(self) -> str:
        return f"{self.cause}:\n    {self.quote}\n{self.advice}"


# The earliest cause comes first: a failed install is why the tool is then missing.
_SIGNS = (
    (
        (
            r"Temporary failure (in name resolution|resolving)|Could not resolve (host|proxy)"
            r"|Name or service not known|Network is unreachable"
            r"|Failed to establish a new connection"
            r"|dns error|EAI_AGAIN|ENOTFOUND|Tunnel connection failed|CONNECT tunnel failed"
        ),
        NO_NETWORK,
        _INSTALL_EARLIER,
    ),
    (
        r"from versions: none",
        _NO_PACKAGE,
        _INSTALL_EARLIER,
    ),
    (
        NO_SPACE,
        _FULL_DISK,
        WRITE_LESS,
    ),
    (
        r"\$'[^']*\\r'|\^M: bad interpreter",
        "A script has CRLF line endings",
        "Save it with LF endings.",
    ),
    (
        r"(\xa0|\\302\\240).*: (command not found|No such file)",
        "A script has a no-break space where a plain one belongs",
        "Retype the spaces on that line.",
    ),
    (
        r"No module named '?(pytest|pip|rewardkit)\b|unrecognized arguments: --(ctrf|json|timeout)",
        "The test runner or a plugin is not installed for this Python",
        "Install it in the Dockerfile, with `python -m pip` of the Python that runs the tests.",
    ),
    (
        (
            r"^\S+: (line )?\d+: \S+: (command )?not found|^(ba)?sh: \S+: command not found"
            r"|^\S*env: .*No such file"
        ),
        _NO_TOOL,
        "Install it in the Dockerfile, or correct its name.",
    ),
    (
        r"file or directory not found: |can't open file '/tests",
        "No test was collected, because the test file is not there",
        "Correct the path in tests/test.sh.",
    ),
    (
        r"^(E +)?(ModuleNotFoundError|ImportError): |: No module named ",
        "A Python module is missing",
        "Install it in the Dockerfile, unless the agent is meant to write it.",
    ),
    (
        r"ERROR collecting |errors? during collection",
        "The tests could not be collected",
        "Move what fails out of the top level of the test file, and into a test.",
    ),
    (
        r"collected 0 items|no tests ran|^Ran 0 tests|NO TESTS RAN|no tests to run",
        _NONE_COLLECTED,
        "Check the path in tests/test.sh, and that each test's name starts with `test`.",
    ),
    (
        r"^=* ?\d+ (skipped|deselected)(, \d+ (deselected|warnings?))* in ",
        _ALL_SKIPPED,
        "Make a test fail, not skip, when what it needs is not there.",
    ),
    (
        r"syntax error (near|: unexpected)|: Syntax error: |unbound variable$",
        "A shell script has an error",
        "Correct that line.",
    ),
)


def diagnose(output: str) -> Symptom | None:
    """The first known sign of a broken harness."""
    lines = [line.strip()[:2000] for line in output.split("\n")]
    for pattern, cause, advice in _SIGNS:
        sign = re.compile(pattern)
        for line in lines:
            if found := sign.search(line):
                return Symptom(cause, _around(line, found.end()), advice)
    return None


def uncaught_exception(output: str) -> str | None:
    """The last line of a Python traceback, if a program ended in one."""
    _, found, rest = output.rpartition("Traceback (most recent call last):\n")
    line = next((line for line in rest.split("\n") if line[:1].strip()), None) if found else None
    return line and line[:_MAX_QUOTE]


def last_lines(output: str, count: int = 5) -> str:
    lines = [line[:_MAX_QUOTE] for line in output.split("\n") if line.strip()]
    return "\n".join(lines[-count:])


def indent(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.split("\n"))


def _around(line: str, position: int) -> str:
    start = max(0, position + 40 - _MAX_QUOTE)
    return ("..." if start else "") + line[start : start + _MAX_QUOTE]


def cannot_start(name: str, script: bytes) -> str | None:
    """Why a script will not run as its author meant, with the next step."""
    if encoding_of(script) not in ("utf-8", "utf-8-sig") or b"\0" in script[:80]:
        return f"{name} is saved as UTF-16, which bash cannot read. Save it as UTF-8."
    if b"\r" in script.partition(b"\n")[0]:
        kind = "Windows (CRLF)" if b"\r\n" in script else "old Mac (CR)"
        return f"{name} has {kind} line endings, which break bash. Save it with LF endings."
    return None
