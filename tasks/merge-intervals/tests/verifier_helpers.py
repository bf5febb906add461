"""Helpers for a task's tests. Standard library only; this copy is yours to edit.

What the agent got wrong raises AssertionError, so that a test fails instead of crashing.
"""

import ctypes
import hashlib
import json
import os
import random
import secrets
import signal
import socket
import sqlite3
import stat
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

T = TypeVar("T")
StrPath = str | os.PathLike[str]

PRIVATE_FOLDERS = (Path("/tests"), Path("/logs/verifier"))
UID_MAP = Path("/proc/self/uid_map")
NOBODY = 65534
PR_SET_NO_NEW_PRIVS = 38
MAX_OUTPUT_BYTES = 16 * 1024 * 1024


def require_file(path: StrPath) -> Path:
    """Fail unless the agent left a regular file here. A link could lead to the answers."""
    path = Path(path)
    if path.is_symlink():
        raise AssertionError(f"{path} is a link, not a regular file")
    if not path.is_file():
        raise AssertionError(f"{path} is missing, or is not a regular file")
    return path


# Running the agent's code


def run(
    command: Sequence[StrPath],
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    timeout: float = 10,
) -> subprocess.CompletedProcess[str]:
    """Run a command to its end, unprivileged, in an empty folder. Fail if it takes too long."""
    # Files, because a pipe stays open for as long as any leftover process holds it.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with _start(command, stdin, stdout, stderr, env) as process:
            try:
                status = process.wait(timeout)
            except subprocess.TimeoutExpired:
                message = f"{command[0]} did not finish within {timeout} s\n{_tail(_read(stderr))}"
                raise AssertionError(message) from None
        return subprocess.CompletedProcess(command, status, _read(stdout), _read(stderr))


@contextmanager
def background(
    command: Sequence[StrPath], *, env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Keep a command running, unprivileged. Then kill its process group and print its output."""
    with tempfile.TemporaryFile() as output:
        try:
            with _start(command, "", output, output, env) as process:
                yield process
        finally:
            print(_tail(_read(output)))


@dataclass(frozen=True)
class Raised:
    """The result of a call that raised. `kind` names the nearest built-in exception class."""

    kind: str
    message: str = field(default="", compare=False)


_CALLER = """
import importlib, json, os, sys

folder, module, name, calls = json.load(sys.stdin)
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # What the module prints must not mix with the replies.
sys.path.insert(0, folder)
function = getattr(importlib.import_module(module), name)
for args in calls:
    try:
        reply = {"value": function(*args)}
    except Exception as error:
        kind = next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")
        reply = {"raised": [kind.__name__, str(error)]}
    print(json.dumps(reply), file=replies, flush=True)
"""


def call(module: StrPath, function: str, *args: Any, timeout: float = 10) -> Any:
    """Call a function of the agent's Python file in a child. Return its value, or `Raised`.

    Arguments and values travel as JSON, so none of the agent's objects enters the tests.
    """
    return call_each(module, function, [args], timeout=timeout)[0]


def call_each(
    module: StrPath, function: str, calls: Sequence[Sequence[Any]], *, timeout: float = 10
) -> list[Any]:
    """Like `call`, for many argument lists in one child. The timeout covers them all."""
    path = require_file(module).absolute()
    request = json.dumps([str(path.parent), path.stem, function, calls])
    child = run([sys.executable, "-I", "-B", "-c", _CALLER], stdin=request, timeout=timeout)
    # Exit status 0 proves nothing, since a module can exit on import. Demand every reply.
    with suppress(ValueError, TypeError, KeyError):
        results = [_parse_reply(line) for line in child.stdout.splitlines()]
        if len(results) == len(calls):
            return results
    raise AssertionError(
        f"{function} in {path} did not answer every call (exit status {child.returncode})\n"
        + _tail(child.stderr)
    )


def _parse_reply(line: str) -> Any:
    reply = json.loads(line)
    return Raised(*reply["raised"]) if "raised" in reply else reply["value"]


@contextmanager
def _start(
    command: Sequence[StrPath],
    stdin: str,
    stdout: IO[bytes],
    stderr: IO[bytes],
    env: Mapping[str, str] | None,
) -> Iterator[subprocess.Popen[bytes]]:
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        source = stack.enter_context(tempfile.TemporaryFile())
        source.write(stdin.encode())
        source.seek(0)
        clean_env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": home, "LANG": "C.UTF-8"}
        confinement = _confine(home)
        try:
            process = subprocess.Popen(
                command,
                stdin=source,
                stdout=stdout,
                stderr=stderr,
                cwd=home,
                env={**clean_env, **(env or {})},
                start_new_session=True,
                **confinement,
            )
        except OSError as error:
            raise AssertionError(f"{command[0]} could not start: {error.strerror}") from None
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _confine(home: str) -> dict[str, Any]:
    """Close the verifier's folders, and return the Popen arguments that drop privileges."""
    # Seatrial's inplace engine sets this. It has one user, who is not root.
    if _only_root_exists() or (os.geteuid() and os.environ.get("SEATRIAL_ONE_USER")):
        return {}
    if os.geteuid() != 0:
        raise RuntimeError(
            "The verifier must be root to run the agent's code as another user. "
            "Remove `user` from [verifier] in task.toml, and USER from tests/Dockerfile."
        )
    for folder in PRIVATE_FOLDERS:
        _close(folder)
    os.chown(home, NOBODY, NOBODY)
    prctl = ctypes.CDLL(None).prctl
    return {
        "user": NOBODY,
        "group": NOBODY,
        "extra_groups": [],
        # Otherwise a setuid program among the artifacts would give root back.
        "preexec_fn": lambda: prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
    }


@cache
def _only_root_exists() -> bool:
    """Detect a user namespace that maps uid 0 alone, where there is no other user to become."""
    ranges = [line.split() for line in UID_MAP.read_text().splitlines()] if UID_MAP.exists() else []
    if [(first, count) for first, _, count in ranges] != [("0", "1")]:
        return False
    print("Only uid 0 is mapped here, so the agent's code runs as the same user as the tests.")
    return True


def _close(folder: Path) -> None:
    # Never reopened: a process that left its group may outlive the test that started it.
    if not folder.exists():
        return
    folder.chmod(0o700)
    # Whoever can write to the parent can swap the folder for another.
    mode = stat.S_IMODE(folder.parent.stat().st_mode)
    if mode & 0o022 and not mode & stat.S_ISVTX:
        folder.parent.chmod(mode & ~0o022)


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")


def _tail(output: str) -> str:
    """Quote the last lines, so that none can pass for a line of the test report."""
    return "\n".join(f"| {line}" for line in output[-2000:].splitlines())


# Waiting


def poll(
    check: Callable[[], T | None], what: str, *, timeout: float = 10, interval: float = 0.02
) -> T:
    """Return the first true value of `check()`. An OSError from it means "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            value = check()
        except OSError as error:
            last = repr(error)
        else:
            if value:
                return value
            last = repr(value)
        if time.monotonic() >= deadline:
            raise AssertionError(f"waited {timeout} s for {what}; the last try gave {last}")
        time.sleep(interval)


def free_port() -> int:
    """Find a TCP port on which nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


# Comparing results and state


def query(database: StrPath, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Read rows from a SQLite file, opened read-only."""
    uri = require_file(database).absolute().as_uri() + "?mode=ro"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            return connection.execute(sql, parameters).fetchall()
    except sqlite3.Error as error:
        raise AssertionError(f"{database} could not answer {sql!r}: {error}") from None


def assert_same_rows(
    actual: Iterable[Sequence[Any]], expected: Iterable[Sequence[Any]], *, ordered: bool = False
) -> None:
    """Compare two result sets. Repeats count; order counts only if `ordered`."""
    got, wanted = [tuple(row) for row in actual], [tuple(row) for row in expected]
    missing = list((Counter(wanted) - Counter(got)).elements())
    extra = list((Counter(got) - Counter(wanted)).elements())
    if missing or extra:
        raise AssertionError(
            f"{len(missing)} missing {missing[:5]}, {len(extra)} unexpected {extra[:5]}"
        )
    if ordered and got != wanted:
        raise AssertionError("the right rows, in the wrong order")


def database_state(database: StrPath) -> dict[str, Counter[tuple[Any, ...]]]:
    """Map each SQLite table to its rows, and "sqlite_master" to the schema."""
    schema = query(
        database, "SELECT type, name, sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'"
    )
    state = {"sqlite_master": Counter(schema)}
    for kind, name, _ in schema:
        if kind == "table":
            quoted = name.replace('"', '""')
            state[name] = Counter(query(database, f'SELECT * FROM "{quoted}"'))
    return state


def folder_state(folder: StrPath) -> dict[str, str]:
    """Map each file's relative path to a digest of its content. Links are not followed."""
    state = {}
    for path in Path(folder).rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            state[name] = f"link to {path.readlink()}"
        elif path.is_file():
            state[name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return state


def assert_unchanged(
    before: Mapping[str, object], after: Mapping[str, object], *, allow: Sequence[str] = ()
) -> None:
    """Fail if an entry was added, removed or changed, unless it matches a glob in `allow`."""
    problems = []
    for name in sorted({*before, *after}):
        if any(fnmatchcase(name, pattern) for pattern in allow):
            continue
        if name not in before:
            problems.append(f"{name} was added")
        elif name not in after:
            problems.append(f"{name} was removed")
        elif before[name] != after[name]:
            problems.append(f"{name} was changed")
    if problems:
        raise AssertionError("; ".join(problems))


# Fresh inputs


def fresh_random(label: str = "") -> random.Random:
    """Return a generator whose seed is new in each run, unless VERIFIER_SEED sets it.

    Each label has a sequence of its own, so a test replays alike with or without the others.
    """
    seed = os.environ.get("VERIFIER_SEED") or _run_seed()
    print(f"To replay these inputs, set VERIFIER_SEED={seed}")
    return random.Random(f"{seed}:{label}")


@cache
def _run_seed() -> str:
    return secrets.token_hex(8)
