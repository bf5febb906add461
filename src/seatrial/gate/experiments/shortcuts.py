"""The ways in which an attempt can skip work, and still get the reward of an ordinary trial."""

from functools import partial
from pathlib import Path
from posixpath import dirname

from seatrial._util.tree import Entry
from seatrial.engines.protocol import Change
from seatrial.engines.reach import reach_of
from seatrial.gate.attempt import Attempt
from seatrial.gate.screening.container import StartingPoint
from seatrial.gate.screening.installs import split_installs
from seatrial.gate.screening.screen import Loan, Screen
from seatrial.gate.trials import TaskTrials, as_whole_task
from seatrial.results.trial_folder import PHASE_FOLDERS
from seatrial.trial.artifacts import with_files
from seatrial.trial.options import Handoff, Lender, TrialOptions
from seatrial.trial.run import TrialRun

_CONTROL = Attempt("control:screen", "is the solution's work", after_oracle=True)
_BETWEEN_CONTROLS, _BETWEEN_CONTROLS_IN_A_BUDGET = 16, 4
"""When the budget ends, the attempts since the last control are lost."""
_SLOW_TESTS_SECONDS = 5


def loan_for(trials: TaskTrials, attempt: Attempt) -> Loan | None:
    """A place in a screen, if the task can be screened and that would pay."""
    if trials.options.fresh or not _can_be_screened(trials):
        return None
    facts, is_shared = trials.facts(), not trials.task.verifier_environment()
    is_solved = is_shared and attempt.after_oracle and not facts.survey.leaves_processes

    def make() -> Screen:
        foreseen = [file.path for file in facts.deliverables]
        foreseen += [artifact.source for artifact in facts.survey.untouched]
        foreseen += [dirname(file.path) for file in facts.deliverables]
        foreseen += [dirname(file.path) for file in facts.inputs]
        start = StartingPoint(trials.task, is_solved, foreseen)
        between = _BETWEEN_CONTROLS_IN_A_BUDGET if trials.options.deadline else _BETWEEN_CONTROLS
        return Screen(trials.runner.context, start, partial(_passes_control, trials), between)

    screen = trials.screen(is_solved, make)
    return None if screen.is_distrusted else screen.loan(attempt.writes if is_shared else ())


def _can_be_screened(trials: TaskTrials) -> bool:
    task = trials.task
    tested_in = task.verifier_environment() or task.environment
    if tested_in.uses_compose or not reach_of(trials.runner.engine).is_whole:
        return False
    if not trials.solution_passes():  # There would be no control.
        return False
    timings = trials.oracle().timings
    tests, whole = (timings[name].seconds if name in timings else 0 for name in ("tests", "trial"))
    script = next((e.data for e in trials.facts().tests if e.path == "test.sh"), b"")
    is_all_tests = tests > _SLOW_TESTS_SECONDS and tests > 0.8 * whole
    return not is_all_tests or bool(split_installs(script).setup)


def _passes_control(trials: TaskTrials, lender: Lender, folder: Path) -> bool:
    for name in PHASE_FOLDERS:
        (folder / name).mkdir()
    options = TrialOptions(handoff=handoff(trials, _CONTROL), lender=lender)
    task, agent = as_whole_task(trials.task, _CONTROL)
    trial = TrialRun(trials.runner.context, task, agent, folder, options).run()
    return not trial.error and trials.share(trial) == 1


def handoff(trials: TaskTrials, attempt: Attempt) -> Handoff | None:
    """A separate verifier sees only artifacts, so known writes need no agent's container."""
    task = trials.task
    reacts = task.config.verifier.collect or task.environment.uses_compose
    if trials.options.fresh or attempt.commands or reacts or not task.verifier_environment():
        return None
    survey = trials.facts().survey
    modes = {change.path: change.mode for change in survey.changes}
    if survey.leaves_processes or not modes.keys() >= attempt.writes.keys():
        return None  # Only where the oracle wrote is an agent sure to be allowed to.
    files = {
        path: None if data is None else Entry(path, data=data, mode=_mode(modes[path], data))
        for path, data in attempt.writes.items()
    }
    start = survey.solved if attempt.after_oracle else survey.untouched
    changes = [
        Change(path, "modified" if path in survey.files else "added", len(file.data))
        if file
        else Change(path, "deleted")
        for path, file in files.items()
    ]
    return Handoff(tuple(with_files(item, files) for item in start), tuple(changes))


def _mode(oracles: int, data: bytes) -> int:
    return oracles | 0o111 if data.startswith(b"#!") else oracles
