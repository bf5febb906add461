"""The ``oracle`` check: the reference solution earns full reward, every time."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from dataclasses import replace

from seatrial._util.tree import is_within, join
from seatrial.gate import budget, explain
from seatrial.gate.checks import ignored_failures, image_faults, solution_faults, steadiness
from seatrial.gate.checks.reach import FLAKY, ON_DOCKER, ignores_users
from seatrial.gate.checks.steps import about, is_ignored
from seatrial.gate.results import Check, Evidence, judged, worst
from seatrial.gate.trials import ORACLE_TRIES, TaskTrials
from seatrial.results import Trial
from seatrial.results.diagnosis import diagnose, last_lines
from seatrial.results.steps import why_it_stops
from seatrial.task import StepFolder
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.artifacts import declared_artifacts
from seatrial.trial.options import TrialOptions

_NOTHING_RAN = ("No test was collected", "Every test was skipped")


def check_oracle(trials: TaskTrials) -> Check:
    if unsolved := [stage for stage in trials.task.stages if not stage.has_solution]:
        file = unsolved[0].source("solution/solve.sh")
        summary = f"There is no {file}, so nothing shows that the task can be solved."
        return Check("oracle", "skipped", summary)
    tries = 1 if trials.options.quick else ORACLE_TRIES
    finished = _repeated(trials, tries)
    faults = {trial.name: fault for trial in finished if (fault := _fault(trials, trial))}
    passed = tuple(trial for trial in finished if trial.name not in faults)
    evidence = explain.merged(faults.values())
    summary = f"The solution passed {len(passed)} of {len(finished)} trials."
    if worst(evidence) in ("error", "skipped") and not passed:
        summary = "The solution could not be tried."
    elif passed and worst(evidence) == "fail":
        summary += FLAKY
    stressed: list[Trial] = []
    if passed and trials.options.stress:
        outcome = budget.in_time(trials.runner, lambda: steadiness.under_stress(trials))
        stressed, failures = outcome or ([], [budget.ran_out("the trials under stress")])
        steady = sum(trials.share(trial) == 1 for trial in stressed)
        summary += f" Under stress it passed {steady} of {len(stressed)}."
        evidence += failures
    if left := tries - len(finished):
        evidence.append(budget.ran_out(f"{left} of the solution's {tries} trials"))
    if passed and ignores_users(trials):
        message = "The task names a user, but this engine has only one here, who may do anything."
        evidence.append(Evidence("skipped", message, advice=ON_DOCKER))
    evidence += steadiness.flipping_tests([*finished, *stressed])
    if passed:
        evidence += ignored_failures.of_the_solution(trials, passed[0])
        is_telling = not faults and len(finished) > 1
        message = steadiness.what_clean_runs_show(len(finished)) if is_telling else "Full reward."
        evidence.append(Evidence("pass", message, trials=passed))
    return judged("oracle", summary, [*evidence, *_margins(trials, passed)], _gaps(trials))


def _repeated(trials: TaskTrials, tries: int) -> list[Trial]:
    """Those that end within the budget."""
    first = trials.oracle()  # Alone, so that no repeat takes a thread before no-op has asked.
    if tries > 1:
        wait(trials.order.before_repeats)
    rest = [(number, trials.start(Oracle(), TrialOptions(number))) for number in range(1, tries)]
    return [first, *(one.result() for _, one in budget.ended_in_time(trials.runner, rest))]


def _gaps(trials: TaskTrials) -> Iterator[str]:
    if trials.options.quick:
        yield "Repeats of the solution, which would show flakiness."
    if not trials.options.stress:
        yield "The solution on a crowded machine (--stress)."


def _margins(trials: TaskTrials, passed: Sequence[Trial]) -> Iterator[Evidence]:
    for place, stage in enumerate(trials.task.stages):
        if found := steadiness.margins(stage, [trial.parts[place] for trial in passed]):
            yield about(stage.step.name, found) if isinstance(stage, StepFolder) else found


def _fault_of_steps(trials: TaskTrials, trial: Trial) -> Evidence | None:
    """Under "final", an early step may rightly earn less than full reward."""
    is_full = trials.share(trial) == 1
    for part in trial.steps:
        is_excused = is_full and not part.error and trials.share(part) < 1
        if is_excused or (is_ignored(trials.task.at(part.name)) and not part.error):
            continue
        if fault := _fault(trials.at(part.name), part):
            return about(part.name, replace(fault, trials=(trial,)))
    last = trial.steps[-1]
    if trial.steps_not_run:
        reason = why_it_stops(last, trials.task.at(last.name).step)
        advice = "Correct its min_reward, or the solution."
        message = f"The solution goes no further. {reason}"
        return about(last.name, Evidence("fail", message, "", advice, "task.toml", trials=(trial,)))
    if is_full:
        return None
    quote = "\n".join(f"{step.name}: {', '.join(step.rewards)}" for step in trial.steps)
    return Evidence(
        "fail",
        f"The solution passed each step, but earned {trial.reward:g}. The steps write these keys:",
        quote,
        "In the mean, a step that lacks a key has 0 for it. Write the same keys at every step.",
        trials=(trial,),
    )


def _fault(trials: TaskTrials, trial: Trial) -> Evidence | None:
    if trial.steps:
        return _fault_of_steps(trials, trial)
    if trial.reward is None:
        return explain.without_reward(trial)
    if trial.error:
        message = f"The solution earned {trial.reward:g}. {trial.error.message}"
        return Evidence("fail", message, trials=(trial,))
    if trials.share(trial) < 1:
        evidence = _why_short(trials, trial, f"The solution earned {trial.reward:g}.")
        evidence = replace(evidence, advice=_likelier_advice(trials, trial) or evidence.advice)
        if not trials.honours_users:
            advice = "This task has users, and this engine has only one here. Check it on Docker."
            return replace(evidence, status="skipped", advice=advice)
        return evidence
    symptom = explain.why_no_test_ran(trial)
    if symptom and symptom.cause.startswith(_NOTHING_RAN):
        return explain.from_symptom("fail", "The reward is full, but no test ran.", symptom, trial)
    return None


def _why_short(trials: TaskTrials, trial: Trial, lead: str) -> Evidence:
    if trial.agent_failed:
        lead += f" {trials.task.source('solution/solve.sh')} failed."
        if symptom := diagnose(trial.agent_output):
            return explain.from_symptom("fail", lead, symptom, trial)
        quote, advice = last_lines(trial.agent_output), "Correct the solution."
        return explain.located(Evidence("fail", lead, quote, advice, trials=(trial,)), quote)
    if symptom := explain.why_no_test_ran(trial):
        return explain.from_symptom("fail", f"{lead} No test ran.", symptom, trial)
    if symptom := diagnose(trial.agent_output):
        return explain.from_symptom("fail", f"{lead} It went wrong in solve.sh.", symptom, trial)
    if skipped := solution_faults.skipped_tests(trials.task, trial, lead):
        return skipped
    advice = "Correct the solution, or the tests if they ask for too much."
    if trial.reward and all(test.status == "passed" for test in trial.tests):
        advice += " If this is full marks, say so under [reward] in seatrial.toml."
    return explain.failed_tests(trial, "fail", lead, advice)


def _missing_paths(output: str) -> list[str]:
    lines = [line for line in last_lines(output).splitlines() if "No such file" in line]
    return [path for line in lines for path in re.findall(r"(?<![\w.])/[\w./-]*\w", line)]


def _likelier_advice(trials: TaskTrials, trial: Trial) -> str | None:
    """A slip outside the solution, which would explain the failure better than its output does."""
    task, symptom = trials.task, diagnose(f"{trial.agent_output}\n{trial.verifier_output}")
    image = trials.runner.context.images.get(task.environment).image
    if refused := image_faults.refused_user(task, trial, image):
        return refused
    # A program is also missing after a failed install, or in a script with Windows line endings.
    if not (symptom and symptom.explains_a_missing_tool) and (
        lacking := image_faults.missing_program(task, trial)
    ):
        return lacking
    if astray := solution_faults.module_out_of_reach(trials, trial):
        return astray
    missing = _missing_paths(trial.agent_output) if trial.agent_failed else []
    if promised := next((path for path in missing if path in task.instruction), None):
        return (
            f"The instruction mentions {promised}, which was not there. If the agent is given it, "
            "add it in environment/Dockerfile. Otherwise correct the solution."
        )
    if task.verifier_environment():
        declared = [join("/", artifact.source) for artifact in declared_artifacts(task)]
        stranded = [
            change.path
            for change in trial.changes or ()
            if change.path in trial.verifier_output
            and not any(is_within(change.path, source) for source in declared)
        ]
        if stranded:
            return (
                f"The solution wrote {', '.join(stranded[:3])}, but only artifacts reach a "
                "separate verifier. Add it to `artifacts`, at the top of task.toml."
            )
    elif (task.path / task.source("tests/Dockerfile")).exists():
        return (
            "The verifier is shared, so tests/Dockerfile is not used. "
            'To use it, set environment_mode = "separate" under [verifier].'
        )
    return None
