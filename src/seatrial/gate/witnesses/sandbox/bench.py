"""Running inputs on versions of the solution's programs, in one container and with no verifier."""

import posixpath
import re
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from seatrial._util.tree import Entry, TooLargeError
from seatrial.engines.protocol import TimedOutError
from seatrial.gate.witnesses.sandbox import calls, requests
from seatrial.gate.witnesses.sandbox.commands import BUILT, Run
from seatrial.gate.witnesses.sandbox.home import HOME, printf_format, script
from seatrial.gate.witnesses.uses import (
    PORT,
    SCRATCH,
    Call,
    Command,
    Launch,
    Outcome,
    Reply,
    Request,
    Use,
    Version,
)
from seatrial.trial.containers.container import Container

Outcomes = list[list[Outcome | None]]
"""For each version, and then each use. None is one for which its time did not suffice."""

_OUT = f"{HOME}/out"
_KILLED = 137
_SLOW = (Reply("slow"),)
_COMPLAINT = re.compile(rb"(?i)error|usage|invalid|cannot|fail|not found|no such|must|unknown")
_CRASH = re.compile(
    r"Traceback \(most recent|panicked at|^panic:|Exception in thread|^\s+at .*:\d+:\d+\)?$"
    r"|syntax error|division by (0|zero)|unbound variable",
    re.MULTILINE,
)
_IMPORT = re.compile(rb"(?m)^(?:import|from) ([A-Za-z_]\w*)")
_MAX_OUTPUT = 200_000
_MAX_SECONDS = 300
"""For all its work. A version that is not tried by then counts as one that gave no result."""
_FIRST_PORT = 21_000


@dataclass(frozen=True)
class Limits:
    seconds: float
    """For one call. A command or a request gets ten times that, since it is not processor time."""
    allowance: float
    """For all of one version's calls, and again ten times for its commands."""


class Bench:
    def __init__(
        self,
        container: Container,
        originals: Mapping[str, bytes],
        interpreter: calls.Interpreter,
        builds: Sequence[Launch] = (),
    ) -> None:
        self._container, self.originals = container, originals
        self.python, self._path, self._builds = interpreter.program, interpreter.path, builds
        self._ports, self._seeds = count(_FIRST_PORT), count(1)
        self._deadline = time.monotonic() + _MAX_SECONDS

    def run(
        self,
        versions: Sequence[Version],
        uses: Sequence[Use],
        limits: Limits,
        *,
        alone: bool = False,
    ) -> Outcomes:
        """The uses are of one subject. With ``alone``, none sees what an earlier one left."""
        found: Outcomes = [[None] * len(uses) for _ in versions]
        if versions and uses:
            run = self._calls if isinstance(uses[0].form, Call) else self._processes
            for version, use, outcome in run(versions, uses, limits, alone):
                if version < len(versions) and use < len(uses):
                    found[version][use] = outcome
        return found

    def files_written(self, runs: Sequence[Run], named: Sequence[str]) -> list[list[str] | None]:
        """By the solution, in each of these runs. None for one that does not end by itself."""
        places = shlex.join([SCRATCH, *named])
        old, marker = "touch -t 200001010000", f"{HOME}/marker"
        lines = [*self._installing(Version("")), f"touch -t 200101010000 {marker}"]
        for number, run in enumerate(runs):
            *setup, command = self._command_lines(run.as_use(), str(number))
            lines += [*setup, f"find {places} -maxdepth 2 -type f -exec {old} {{}} +", command]
            new = f"find {places} -maxdepth 2 -type f -newer {marker}"
            lines.append(f"{new} > $out/{number}.written")
        found = self._shell(lines, Limits(1, 10), 30 + 10 * len(runs))
        texts = (found.get(f"{n}.written", b"").decode(errors="replace") for n in range(len(runs)))
        return [
            sorted(set(text.splitlines()))[:8]
            if _outcome(run.as_use(), str(n), found) != _SLOW
            else None
            for n, (run, text) in enumerate(zip(runs, texts, strict=True))
        ]

    def end_service(self, launch: Launch, port: int) -> None:
        """The one that the solution left running, whose port each version will need."""
        wanted = shlex.quote(" ".join(launch.words).replace(PORT, str(port)) + " ")
        is_it = f"[[ $(tr '\\0' ' ' < $p/cmdline) == {wanted} ]]"
        self._container.as_root(f"for p in /proc/[0-9]*; do {is_it} && kill -9 ${{p##*/}}; done")

    def _calls(
        self, versions: Sequence[Version], uses: Sequence[Use], limits: Limits, alone: bool
    ) -> Iterator[tuple[int, int, Outcome]]:
        job = {
            "originals": dict(self.originals),
            "versions": [dict(version.files) for version in versions],
            "uses": list(map(calls.job_text, uses)),
            "path": list(self._path),
            "imports": self._imports(),
            "alone": alone,
            **vars(limits),
        }
        files = {"job": ascii(job), "calls.py": script("calls.py.in")}
        python = shlex.quote(self.python)
        # Another seed each time, so that a result which hangs on the order of a set shows it.
        text = (
            f"PYTHONHASHSEED={next(self._seeds)} {python} {HOME}/calls.py {HOME}/job {_OUT}/calls"
        )
        seconds = 60 + len(versions) * 8 * (limits.allowance + limits.seconds)
        return calls.read_replies(self._execute(files, text, seconds).get("calls", b""))

    def _processes(
        self, versions: Sequence[Version], uses: Sequence[Use], limits: Limits, alone: bool
    ) -> Iterator[tuple[int, int, Outcome]]:
        # One input alone is how a witness is confirmed, so that is run as the tests would run it.
        python = next(filter(None, map(_python_of, uses)), None) if len(uses) > 1 else None
        lines = [f"start_forker {shlex.join([python, *self._imports()])}"] if python else []
        for v, version in enumerate(versions):
            lines += [*self._installing(version), "began=$SECONDS"]
            port = 0
            for u, use in enumerate(uses):
                if isinstance(use.form, Request):
                    is_fresh = alone or not u
                    port = self._port_for(use.form) if is_fresh else port
                    steps = [self._serving(use.form, port)] if is_fresh else []
                    steps += self._request_lines(use, f"{v}-{u}", port)
                else:
                    how = "run_forked" if python and _python_of(use) == python else "run"
                    steps = self._command_lines(use, f"{v}-{u}", how)
                lines += ["if in_time; then", *steps, "fi"]
            lines.append("stop")
        seconds = 60 + len(versions) * (10 * limits.allowance + 80 * limits.seconds + 130)
        found = self._shell(lines, limits, seconds)
        for v in range(len(versions)):
            for u, use in enumerate(uses):
                if outcome := _outcome(use, f"{v}-{u}", found):
                    yield v, u, outcome

    def _imports(self) -> list[str]:
        """What Python need import only once."""
        own = {posixpath.splitext(part)[0] for path in self.originals for part in path.split("/")}
        imports = {n.decode() for data in self.originals.values() for n in _IMPORT.findall(data)}
        return sorted(imports - own)

    def _installing(self, version: Version) -> list[str]:
        writes = [_writing(*item) for item in {**self.originals, **version.files}.items()]
        builds = [
            f"build {shlex.join([one.folder, *one.words])} || broken=1" for one in self._builds
        ]
        # What does not build gives no result at all, and never that of the version before.
        return ["restore_version() {", *writes, "}", "restore_version", "broken=", *builds]

    def _command_lines(self, use: Use, name: str, how: str = "run") -> list[str]:
        form, values = use.form, use.steps[0].values
        assert isinstance(form, Command)
        words, stdin, files = form.filled(values)
        outputs = [path for path in form.outputs if path != "stdout"]
        lines = ["clear_scratch"] if SCRATCH in repr(form) else []
        lines += [f"rm -f -- {shlex.join(outputs)}"] if outputs else []
        folders = {posixpath.dirname(path) for path in (*files, *outputs)} - {SCRATCH}
        lines += [f"mkdir -p {shlex.join(sorted(folders))}"] if folders else []
        lines += [_writing(*item) for item in {f"{HOME}/stdin": stdin, **files}.items()]
        kept = "".join(f"; cp {shlex.quote(p)} $out/{name}.{n}" for n, p in enumerate(outputs))
        return [*lines, f"{how} {name} {_launching(form.launch, words)}{kept}"]

    def _port_for(self, form: Request) -> int:
        """A new one if it can be chosen, since not every service can take one again at once."""
        return next(self._ports) if PORT in repr(form.launch) else form.port

    def _serving(self, form: Request, port: int) -> str:
        launch = _launching(form.launch, form.launch.words).replace(PORT, str(port))
        return f"stop; serve {port} {launch} || stop"

    def _request_lines(self, use: Use, name: str, port: int) -> list[str]:
        sent = (
            requests.request_bytes(s.form, s.values) for s in use.steps if type(s.form) is Request
        )
        return [f"ask {name}-{n} {port} {printf_format(data)}" for n, data in enumerate(sent)]

    def _shell(self, lines: list[str], limits: Limits, seconds: float) -> dict[str, bytes]:
        settings = (
            f"out={_OUT} scratch={SCRATCH} workdir={shlex.quote(self._container.workdir)} "
            f"seconds={max(1, round(10 * limits.seconds))} "
            f"allowance={round(10 * limits.allowance)} "
            f"left={round(self._deadline - time.monotonic())}"
        )
        text = "\n".join([settings, script("run.sh"), f"mkdir -p {BUILT}", *lines, "exit 0\n"])
        return self._execute(
            {"job.sh": text, "forker.py": script("forker.py.in")}, f"bash {HOME}/job.sh", seconds
        )

    def _execute(self, files: Mapping[str, str], text: str, seconds: float) -> dict[str, bytes]:
        if time.monotonic() > self._deadline:
            return {}
        sandbox = self._container.sandbox
        data = {name: content.encode(errors="replace") for name, content in files.items()}
        sandbox.put([Entry(f"{HOME}/{name}", data=content) for name, content in data.items()])
        # Bytecode is told from its source only by size and second, which versions may share.
        stale = shlex.join({f"{posixpath.dirname(path)}/__pycache__" for path in self.originals})
        text = f"rm -rf {_OUT} {stale}; mkdir -p {_OUT}; SEATRIAL_RECORDING=1 {text} &>/dev/null"
        with suppress(TimedOutError, TooLargeError):
            sandbox.call(self._container.command(text, "root", timeout=seconds))
            return {entry.path: entry.data for entry in sandbox.get_contents(_OUT) or []}
        return {}


def _python_of(use: Use) -> str | None:
    """If the command is only Python and a script."""
    form = use.form
    if not isinstance(form, Command) or form.launch.variables or len(form.launch.words) != 2:
        return None
    program = form.launch.words[0]
    return program if re.search(r"/python[\d.]*$", program) else None


def _writing(path: str, data: bytes) -> str:
    return f"printf {printf_format(data)} > {shlex.quote(path)}"


def _launching(launch: Launch, words: Sequence[str]) -> str:
    settings = ["env", *map("=".join, launch.variables)] if launch.variables else []
    return shlex.join([launch.folder, *settings, *words])


def _outcome(use: Use, name: str, found: Mapping[str, bytes]) -> Outcome | None:
    form = use.form
    names = [f"{name}-{n}" for n in range(len(use.steps))] if type(form) is Request else [name]
    statuses = [found.get(f"{one}.status", b"").strip() for one in names]
    if not all(status.isdigit() for status in statuses):
        return None
    if _KILLED in map(int, statuses):
        return _SLOW
    if not isinstance(form, Command):
        return tuple(requests.reply_of(found.get(f"{one}.reply", b"")) for one in names)
    status, printed = int(statuses[0]), found.get(f"{name}.stderr", b"").decode(errors="replace")
    # As with `diff` and `grep`, a status may be part of an answer.
    is_an_answer = not printed and _is_a_result(found.get(f"{name}.stdout", b""))
    if status > 125 or (status and not is_an_answer):
        return (Reply("crashed" if status > 125 or _CRASH.search(printed) else "refused", status),)
    paths = [path for path in form.outputs if path != "stdout"]
    keys = {path: f"{name}.{n}" for n, path in enumerate(paths)} | {"stdout": f"{name}.stdout"}
    texts = {path: found.get(keys[path]) for path in form.outputs}
    if any(len(data or b"") > _MAX_OUTPUT for data in texts.values()):
        return _SLOW
    decoded = {p: None if d is None else d.decode(errors="replace") for p, d in texts.items()}
    return (Reply("output", decoded | ({"status": str(status)} if status else {})),)


def _is_a_result(printed: bytes) -> bool:
    return bool(printed.strip()) and not _COMPLAINT.search(printed)
