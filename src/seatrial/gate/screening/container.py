"""A container that serves many attempts."""

import shlex
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path, PurePosixPath

from seatrial._util.tree import Entry, TooLargeError, placed
from seatrial.gate.screening.installs import split_installs
from seatrial.gate.screening.listing import Baseline, Listing, Undo, read_listing
from seatrial.task import TaskFolder
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.artifacts import ALWAYS_COLLECTED
from seatrial.trial.containers.container import Container, JobContext, Reuse, start_container
from seatrial.trial.step_start import agents_container

_HOME, _LISTING, _TESTS = "/dev/.seatrial", "/.seatrial-listing", "/tmp/.seatrial-tests"
_USUAL_TREES = (
    "/app",
    "/logs",
    "/tests",
    "/solution",
    "/tmp",
    "/root",
    "/home",
    "/run",
    "/var/tmp",
)
_TOO_WIDE = ("/", "/usr", "/usr/lib", "/usr/share")
_MAX_COMMAND = 100_000
"""Linux allows one argument 128 kB."""


class CannotReuseError(Exception):
    """The container holds something that cannot be put back."""

    def __init__(self, reason: str, paths: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.paths = paths
        """A container that lists and copies these beforehand would do better."""


@dataclass(frozen=True)
class StartingPoint:
    task: TaskFolder
    is_solved: bool
    """Whether the solution has run."""
    foreseen: Collection[str]
    """Files and folders that attempts are likely to change."""


class ReusedContainer:
    """The one in which the tests run, whether that is the agent's or a separate verifier's."""

    def __init__(self, context: JobContext, start: StartingPoint) -> None:
        self._context, self._task = context, start.task
        self.notes: list[str] = []
        self._turns = cycle("01")
        with ExitStack() as stack:
            self.container = container = stack.enter_context(self._start())
            self._require_idle()
            if start.is_solved:
                self._solve()
            container.reuse = Reuse(start.is_solved, self._install())
            self._clear_logs()
            self._require_idle()
            self._baseline = self._record(start.foreseen)
            self.close = stack.pop_all().close

    def can_undo(self, paths: Collection[str]) -> bool:
        return all(map(self._baseline.can_undo, paths))

    def reset(self) -> None:
        """End every process of the last attempt, and put every file back."""
        self._call(f"scan {next(self._turns)}")
        undo = self._baseline.undo(self._listing())
        if undo.unknown:
            raise CannotReuseError(f"{undo.unknown[0]} could not be put back", undo.unknown)
        self._call(_commands(undo))
        self.container.expect_running_processes()

    def _start(self) -> AbstractContextManager[Container]:
        if separate := self._task.verifier_environment():
            return start_container(self._context, self._task, separate, self.notes, for_agent=False)
        return agents_container(self._context, self._task, self.notes)

    def _require_idle(self) -> None:
        if running := self.container.sandbox.processes():
            raise CannotReuseError(f"`{running[0]:.100}` was running from the start")

    def _solve(self) -> None:
        script = Oracle().script(self._task, self._context)
        script.run(self.container, self._task, self._context.variables.fill(script.env, []))

    def _install(self) -> list[Entry]:
        """Do the verifier's installs, and return its files without them."""
        container, config, tests = self.container, self._task.config, self._task.upload("tests")
        script = next((entry for entry in tests if entry.path == "test.sh"), None)
        split = split_installs(script.data if script else b"")
        rest = [
            e._replace(data=split.rest, mode=e.mode | 0o111) if e is script else e for e in tests
        ]
        if not split.setup:
            return rest
        # Not in /tests, where an agent would find them.
        container.sandbox.put(placed(tests, _TESTS))
        env = self._context.variables.fill(config.verifier.env, [])
        text = shlex.join(["bash", "-c", split.setup.replace("/tests/", f"{_TESTS}/"), "test.sh"])
        with container.phase(connected=container.network.verifier):
            user, limit = config.verifier.user, config.verifier.timeout_sec
            container.sandbox.call(container.command(text, user, env, limit))
        container.as_root(f"rm -rf {_TESTS}")
        if container.definition.holds_tests:
            container.sandbox.put([Entry("/tests/test.sh", data=split.rest, mode=0o755)])
        return rest

    def _clear_logs(self) -> None:
        """A trial does this in a fresh container. Here every reset brings it back."""
        self.container.as_root("rm -f /logs/verifier/reward.{txt,json}; chmod +x /tests/test.sh")
        if self._task.verifier_environment():
            self.container.empty_folder("/logs/verifier")
            self.container.empty_folder(ALWAYS_COLLECTED)

    def _record(self, foreseen: Collection[str]) -> Baseline:
        workdir = self.container.workdir
        places = dict.fromkeys((*foreseen, workdir, *_USUAL_TREES))
        wanted = [path for path in places if path not in _TOO_WIDE]
        above = {str(parent) for path in places for parent in PurePosixPath(path, "_").parents}
        # Docker's own way to copy a file in does not reach /dev.
        self.container.as_root(
            f"mkdir -m 1777 -p {_HOME}/{{kept,idle,servers,sockets}}; cd {_HOME}; "
            f"printf %s {_quoted('state.sh')} > state.sh; "
            f"printf %s {_quoted('pytest_server.py.in')} > pytest_server.py"
        )
        self._call(f"hook_pytest; trees=({shlex.join(wanted)}); record {shlex.join(sorted(above))}")
        baseline = Baseline.keeping(self._listing(), wanted)
        self._call(shlex.join(["keep", *baseline.kept]))
        return baseline

    def _listing(self) -> Listing:
        with suppress(ValueError, KeyError, TooLargeError):
            if found := self.container.bare.get_contents(_LISTING):
                return read_listing(found[0].data)
        raise CannotReuseError("the container's files could not be listed")

    def _call(self, text: str) -> None:
        if len(text) > _MAX_COMMAND or self.container.as_root(f". {_HOME}/state.sh && {text}"):
            raise CannotReuseError("the container could not be put back as it was")


def _commands(undo: Undo) -> str:
    steps = [["rm", "-rf", "--", *undo.remove]]
    steps += [["put_back", *undo.put_back]] if undo.put_back else []
    steps += [["put_back_folders", *sorted(undo.folders)]] if undo.folders else []
    return " && ".join(map(shlex.join, steps))


@cache
def _quoted(name: str) -> str:
    return shlex.quote((Path(__file__).parent / name).read_text())
