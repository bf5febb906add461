"""A terminal in a task's container."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from seatrial._util.plain_text import inert
from seatrial._util.tree import placed
from seatrial.engines.protocol import TimedOutError
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.task.snapshots import Snapshots
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.containers.container import Container, JobContext, open_job_context
from seatrial.trial.masks import Masks
from seatrial.trial.plan import require_runnable
from seatrial.trial.step_start import agents_container

_STANDARD_OUTPUTS = (1, 2)


def open_shell(
    path: Path,
    settings: Settings,
    tell: Callable[[str], None],
    *,
    after_oracle: bool = False,
    with_tests: bool = False,
    command: str | None = None,
    step: str | None = None,
) -> int:
    """Run bash, or ``command``, where the agent would run. Return its exit code."""
    with ExitStack() as stack:
        task = stack.enter_context(Snapshots(settings)).take(path)
        require_runnable(task)
        if step or task.config.steps:
            names = [one.name for one in task.config.steps]
            task = task.at(step or names[-1 if after_oracle else 0])
            done = " The oracle does the earlier ones first." if task.earlier else ""
            tell(f"This is the step {task.step.name}, of {', '.join(names)}.{done}")
        context = stack.enter_context(open_job_context(settings))
        tell(context.engine_reason)
        masks = context.masks(task)
        if masks.values or _is_in_github():
            stack.enter_context(_filtered_output(partial(_shown, masks)))
        container = stack.enter_context(agents_container(context, task, []))
        if after_oracle:
            tell(_run_oracle(context, container, task))
        if with_tests:
            container.sandbox.put(placed(task.upload("tests"), "/tests"))
        if command is None:
            tell(f"This is a throwaway container of {task.name}. Type `exit` to remove it.")
        env = {"TERM": os.environ.get("TERM", "xterm")}
        with container.phase(connected=container.network.agent):
            shell = container.command(command or "exec bash", task.config.agent.user, env)
            return container.sandbox.terminal(shell)


def _is_in_github() -> bool:
    """Anywhere else, a file that is piped out of the container must stay as it is."""
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _shown(masks: Masks, line: bytes) -> bytes:
    blanked = masks.blank(line)
    return os.fsencode(inert(os.fsdecode(blanked))) if _is_in_github() else blanked


def _run_oracle(context: JobContext, container: Container, task: TaskFolder) -> str:
    script = Oracle().script(task, context)
    try:
        code = script.run(container, task, context.variables.fill(script.env, []))
    except TimedOutError:
        return f"The oracle passed its timeout and is still running. See {script.output}."
    return f"The oracle ended with exit code {code}. Its output is in {script.output}."


@contextmanager
def _filtered_output(change: Callable[[bytes], bytes]) -> Iterator[None]:
    """Of files and pipes, a line at a time. Not of a terminal, since a prompt is no whole line."""
    with ExitStack() as stack:
        for number in _STANDARD_OUTPUTS:
            if not os.isatty(number):
                stack.enter_context(_filtered(number, change))
        yield


@contextmanager
def _filtered(number: int, change: Callable[[bytes], bytes]) -> Iterator[None]:
    original, (reader, writer) = os.dup(number), os.pipe()

    def copy() -> None:
        with (
            suppress(BrokenPipeError),
            os.fdopen(reader, "rb") as source,
            os.fdopen(original, "wb", closefd=False) as target,
        ):
            for line in source:
                target.write(change(line))
                target.flush()

    os.dup2(writer, number)
    os.close(writer)
    thread = threading.Thread(target=copy, daemon=True)
    thread.start()
    try:
        yield
    finally:
        os.dup2(original, number)
        thread.join()
        os.close(original)
