"""Bringing the agent's container to the start of a step."""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from seatrial._util.plain_text import plain
from seatrial._util.tree import join, placed
from seatrial.engines.protocol import Change
from seatrial.results import Trial
from seatrial.results.diagnosis import indent, last_lines
from seatrial.results.steps import shortfall
from seatrial.task import StepFolder, TaskFolder
from seatrial.trial.agents.scripts import Nop, Oracle
from seatrial.trial.containers.container import (
    Container,
    JobContext,
    run_healthcheck,
    start_container,
)
from seatrial.trial.draft import Draft
from seatrial.trial.faults import MACHINE_FAULTS, Fault
from seatrial.trial.options import TrialOptions
from seatrial.trial.plan import network_for
from seatrial.trial.turn import Turn, clear_tests


@contextmanager
def agents_container(
    context: JobContext,
    task: TaskFolder,
    notes: list[str],
    busy_loops: int = 0,
    solved: list[Change] | None = None,
) -> Iterator[Container]:
    """The container as the agent finds it.

    At one step, the oracle has done the earlier ones, and its changes are added to ``solved``.
    """
    whole = task.whole if isinstance(task, StepFolder) else task
    started = start_container(context, whole, task.environment, notes, busy_loops=busy_loops)
    with started as container:
        if isinstance(task, StepFolder):
            for earlier in task.earlier:
                changes = _solve(context, container, earlier)
                if solved is not None:
                    solved += changes
            enter_step(context, container, task)
        yield container


def enter_step(context: JobContext, container: Container, task: StepFolder) -> None:
    container.network = network_for(task, task.environment, context.settings)
    container.empty_folder("/logs/agent")
    if task.earlier and not task.earlier[-1].verifier_environment():
        clear_tests(container)
    if files := placed(task.upload("workdir"), container.workdir):
        container.sandbox.put(files)
    if task.has_setup:
        _run_setup(container, task)
    if task.step.healthcheck:
        run_healthcheck(container, task.step.healthcheck, task.config.agent.user)


def _run_setup(container: Container, task: StepFolder) -> None:
    was_quiet = not container.let_stragglers_run(0)
    text = f"bash {shlex.quote(join(container.workdir, 'setup.sh'))}"
    done = container.sandbox.run(container.command(text, task.config.agent.user))
    if done.code:
        lead = f"{task.source('workdir/setup.sh')} ended with exit code {done.code}."
        printed = f"{lead}\n{indent(last_lines(plain(done.output)))}".strip()
        raise Fault(
            "RuntimeError",  # Harbor's name for it, under which the earlier steps still count.
            f"{printed}\nMake it succeed whatever the agent did before.",
        )
    if was_quiet:  # Otherwise an agent's own process would pass for the environment's.
        container.expect_running_processes()


def _solve(context: JobContext, container: Container, task: StepFolder) -> Sequence[Change]:
    """A shared verifier runs too, since it leaves its marks. A separate one leaves none."""
    with tempfile.TemporaryDirectory(prefix="seatrial-step-") as folder:
        draft = Draft(Trial(Path(folder), task.name, task.path, Oracle.name))
        turn = Turn(context, task, Oracle() if task.has_solution else Nop(), draft, TrialOptions())
        with draft.catching():
            turn.plan()
            enter_step(context, container, task)
            turn.work(container)
        trial, failed = draft.trial, draft.trial.agent_failed
    if trial.error and trial.error.kind in MACHINE_FAULTS:
        raise Fault(trial.error.kind, trial.error.message)
    if trial.error:
        problem = trial.error.message
    elif trial.rewards:
        problem = shortfall(trial.rewards, task.step.min_reward)
    else:
        problem = f"{task.source('solution/solve.sh')} failed." if failed else ""
    if problem:
        raise Fault(
            "EarlierStepError",
            f"The solution did not get through the earlier step {task.step.name}. {problem}",
        )
    return trial.changes or ()
