"""One trial's use of the folders. It waits for its turn on first use, where it can be cancelled."""

import os
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from seatrial._util.errors import describe_os_error
from seatrial._util.tree import Entry
from seatrial.engines.inplace import layers, own_folders, supervisor
from seatrial.engines.inplace.turn import TurnLock
from seatrial.engines.protocol import IDLE_PROCESSES, Change, Command, EngineError
from seatrial.engines.served.helper import start_helper
from seatrial.engines.served.inside import contents
from seatrial.engines.served.inside.watchdog import command_lines, process_ids, read_process
from seatrial.engines.served.sandbox import LocalImage, ServedSandbox

_FIXED_VARIABLES = {
    "HOME": own_folders.HOME,
    "TMPDIR": own_folders.TEMPORARY,
    # Read by verifier_helpers.py, and by the gate's survey.
    "SEATRIAL_ONE_USER": "1",
    "SEATRIAL_FOLDERS": " ".join((*own_folders.TASK_FOLDERS, own_folders.HOME)),
}
_MARK = f"SEATRIAL_FOLDERS={_FIXED_VARIABLES['SEATRIAL_FOLDERS']}".encode()
# Cheats write wherever these point.
_SEARCH_PATHS = ("PATH", "BASH_ENV", "PYTHONUSERBASE", "PYTHONHOME")
_SUPERVISOR_SECONDS = 30


class InplaceSandbox(ServedSandbox):
    def __init__(self, store: layers.Layers, image: LocalImage, env: Mapping[str, str]) -> None:
        super().__init__(replace(image, user=""), {**image.env, **env})
        self._store = store
        self._stopped = threading.Event()
        self._undo = ExitStack()
        self._is_open = False
        self._listing: layers.Listing = {}

    def open(self) -> None:
        if self._stopped.is_set():
            raise EngineError("The sandbox was stopped. If you did not stop it, rerun.")
        if self._is_open:
            return
        with ExitStack() as undo, _reporting("set its folders up"):
            turn = TurnLock(self._stopped)
            undo.callback(turn.end)
            if os.path.lexists(own_folders.IN_USE):
                _end_strays()
            own_folders.claim()
            undo.callback(own_folders.vacate)
            self._store.apply(self._image.layers)
            self._listing = layers.list_files()
            self._process, self._control = start_helper(supervisor.__name__, turn.fd)
            undo.callback(self._dismiss_supervisor)
            self._undo, self._is_open = undo.pop_all(), True
        self.start_entrypoint()

    def put(self, entries: Sequence[Entry], owner: str | None = None) -> None:
        self.open()
        with _reporting("copy files in"):
            for entry in entries:
                path = own_folders.redirected(entry.path)
                own_folders.require_ours(path, follow=entry.kind == "dir")
                contents.put([layers.kept_open(entry._replace(path=path, owner=None))], None)

    def get(self, path: str) -> list[Entry] | None:
        self.open()
        path = own_folders.redirected(path)
        own_folders.require_ours(path, follow=os.path.isdir(path))  # noqa: PTH112 - it never raises
        with _reporting(f"copy {path} out"):
            return contents.get(path) or None

    def changes(self) -> list[Change]:
        self.open()
        with _reporting("list the changed files"):
            return layers.changes_since(self._listing)

    def layer(self) -> layers.Layer:
        """What has changed, as a step of a build."""
        with _reporting("keep the step's files"):
            return layers.layer_since(self._listing)

    def processes(self) -> list[str]:
        self.open()
        lines = command_lines(supervisor.descendants(self._process.pid))
        return [line for line in lines if line not in IDLE_PROCESSES]

    def ran_out_of_memory(self) -> bool:
        return False

    def peak_memory_mb(self) -> None:
        return None

    def set_network(self, connected: bool) -> None:
        """The container's network is the trial's, as the image's notes say."""

    def kill(self) -> None:
        self._stopped.set()
        if self._is_open:
            super().kill()

    def close(self) -> None:
        self.kill()
        self._undo.close()

    def _dismiss_supervisor(self) -> None:
        try:
            self._process.wait(_SUPERVISOR_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._hang_up()
        if self._process.wait():
            _end_strays()

    def _start(self, argv: Sequence[str], command: Command, *fds: int) -> socket.socket:
        self.open()
        if (folder := command.cwd or self._image.workdir) != "/":
            own_folders.require_ours(folder)
        return super()._start(argv, replace(command, user=None), *fds)

    def _variables(self, command: Command) -> dict[str, str]:
        variables = {**super()._variables(command), **_FIXED_VARIABLES}
        for name in variables.keys() & _SEARCH_PATHS:
            places = variables[name].split(os.pathsep)
            safe = [path for path in places if path[:1] == "/" and not own_folders.is_open(path)]
            variables[name] = os.pathsep.join(_with_own_python(safe) if name == "PATH" else safe)
        return variables


def _with_own_python(folders: Sequence[str]) -> list[str]:
    """A task that sets a whole PATH must still find the trial's Python before the system's."""
    own = f"{own_folders.PYTHON}/bin"
    first = next(
        (n for n, name in enumerate(folders) if name in own_folders.SYSTEM_PATH), len(folders)
    )
    if os.path.isdir(own_folders.PROGRAMS):  # noqa: PTH112 - it never raises
        folders = [own_folders.PROGRAMS if f in own_folders.SYSTEM_PATH else f for f in folders]
    return list(dict.fromkeys([*folders[:first], own, *folders[first:]]))


def _end_strays() -> None:
    """If the supervisor was killed, a trial's processes are known only by their variables."""
    while strays := [p for p in process_ids() if _MARK in read_process(p, "environ").split(b"\0")]:
        for pid in strays:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


@contextmanager
def _reporting(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EngineError(f"The sandbox could not {action}: {describe_os_error(error)}") from error
