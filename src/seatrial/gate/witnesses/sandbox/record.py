"""Running the tests once on the solution's work, with recorders around its programs."""

import posixpath
import re
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seatrial._util.tree import Entry, TooLargeError
from seatrial.engines.protocol import TimedOutError
from seatrial.engines.reach import reach_of
from seatrial.gate.checks.cheats.cheat import program
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH
from seatrial.gate.witnesses.sandbox.home import HOME, LOG, script
from seatrial.trial import artifacts
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.containers.container import (
    BETWEEN_PHASES_SECONDS,
    Container,
    JobContext,
    start_container,
)
from seatrial.trial.faults import Fault
from seatrial.trial.step_start import agents_container
from seatrial.trial.verifier import verify

_SCRIPTS = ("record.sh", "build.sh", "curl.sh", "processes.sh")
_MAX_STATE_KB = 20_000


@contextmanager
def recorded_container(
    context: JobContext, facts: TaskFacts
) -> Iterator[tuple[Container, dict[str, bytes]]]:
    """The tests' container once they have run, and so done their installs, and the logs by name."""
    task, separate = facts.task, facts.task.verifier_environment()
    started = (
        start_container(context, task, separate, [], for_agent=False)
        if separate
        else agents_container(context, task, [])
    )
    with started as container:
        _prepare(container, facts, may_shim=reach_of(context.engine).is_whole)
        if separate:
            masks = context.masks(task)
            artifacts.restore(container, [item.restored(masks) for item in facts.survey.solved])
        else:
            _solve(context, container, facts)
        _wrap_programs(container, facts)
        _run_tests(context, container, facts)
        try:
            entries = container.sandbox.get_contents(LOG) or []
        except TooLargeError:
            entries = []
        yield container, {entry.path: entry.data for entry in entries if entry.kind == "file"}


def whole_programs(facts: TaskFacts) -> list[Deliverable]:
    return [file for file in facts.programs if file.text and not file.excerpt]


def named_paths(facts: TaskFacts) -> list[str]:
    """The files and folders that the programs may use without being told to."""
    source = "\n".join(file.text for file in facts.programs)
    named = {*ABSOLUTE_PATH.findall(facts.instruction), *ABSOLUTE_PATH.findall(source)}
    named |= {file.path for file in facts.inputs[:200]} | {
        file.path for file in facts.written[:200]
    }
    system = re.compile(r"/(usr|bin|lib|proc|sys|dev|tests|logs)\b|/\w+$")
    return sorted(
        path
        for path in named - {file.path for file in facts.programs}
        if posixpath.basename(path) in source and not system.match(path)
    )


def _prepare(container: Container, facts: TaskFacts, *, may_shim: bool) -> None:
    hook = f"HOME = {HOME!r}\n{script('sitecustomize.py.in')}"
    files = {name: script(name) for name in _SCRIPTS} | {"hook/sitecustomize.py": hook}
    files["named"] = "".join(f"{path}\n" for path in named_paths(facts))
    container.make_open_folders(HOME, LOG)
    container.sandbox.put([Entry(f"{HOME}/{name}", data=t.encode()) for name, t in files.items()])
    stems = {posixpath.basename(file.path).partition(".")[0] for file in facts.programs}
    names = "|".join(re.sub(r"[^\w-]", ".", stem) for stem in sorted(stems) if stem)
    is_needed = any(file.kind == "code" for file in facts.programs) or _may_serve(facts)
    if may_shim and is_needed:  # Elsewhere the programs to replace would be the host's own.
        mentions = shlex.quote(f"[ /]({names})[ .]|[ ][.][ ]")
        container.as_root(f"home={HOME} mentions={mentions}\n{script('shims.sh')}")


def _may_serve(facts: TaskFacts) -> bool:
    return bool(re.search(r"localhost|127\.0\.0\.1|0\.0\.0\.0", facts.tests_text))


def _solve(context: JobContext, container: Container, facts: TaskFacts) -> None:
    solution = Oracle().script(facts.task, context)
    with suppress(TimedOutError):
        solution.run(container, facts.task, context.variables.fill(solution.env, []))
    container.let_stragglers_run(BETWEEN_PHASES_SECONDS)


def _wrap_programs(container: Container, facts: TaskFacts) -> None:
    """They are written through, which keeps their owners and modes."""
    workdir = shlex.quote(container.workdir)
    steps = [f"rm -rf {LOG}/run-* {LOG}/sent-* {LOG}/processes-*"]
    if _may_serve(facts) and container.workdir != "/":
        is_small = f"(($(du -sk {workdir} | cut -f1) < {_MAX_STATE_KB}))"
        steps.append(f"{is_small} && tar -C {workdir} -cf {HOME}/state.tar .")
    for number, file in enumerate(whole_programs(facts)):
        if wrapped := _with_recorder(file, number):
            container.sandbox.put([Entry(f"{HOME}/wrapped-{number}", data=wrapped.encode())])
            name = shlex.quote(file.path)
            steps.append(f"[[ -f {name} ]] && cat {HOME}/wrapped-{number} > {name}")
    container.as_root("\n".join(steps))


def _with_recorder(file: Deliverable, number: int) -> str | None:
    first, _, rest = file.text.partition("\n") if file.text[:2] == "#!" else ("", "", file.text)
    if file.kind == "python":
        recorder = program(
            "record",
            source=file.text.removeprefix("\ufeff"),
            is_shell=False,
            log=f"{LOG}/calls-{number}",
            recorder=f"{HOME}/record.sh",
        )
        return f"{first}\n{recorder}"
    if file.kind == "shell":
        is_run = f'[ "${{0##*/}}" = {shlex.quote(posixpath.basename(file.path))} ]'
        record = f'exec bash {HOME}/record.sh "${{BASH:-sh}}" "${{BASH:-sh}}" "$0" "$@"'
        return f'{first}\n[ -z "${{SEATRIAL_RECORDING-}}" ] && {is_run} && {record}\n{rest}'
    return None


def _run_tests(context: JobContext, container: Container, facts: TaskFacts) -> None:
    """Whatever they make of the recorders, what was logged by then is good."""
    config = facts.task.config.verifier
    env = context.variables.fill(config.env, [])
    if _may_serve(facts) and reach_of(context.engine).is_whole:
        env = {"PYTHONPATH": f"{HOME}/hook", **env}
    with tempfile.TemporaryDirectory(prefix="seatrial-recording-") as folder, suppress(Fault):
        verify(container, facts.task, env, config.timeout_sec, Path(folder), [])
    context.cancel.check()
    container.as_root(f"rm -f {LOG}/binary-*")
