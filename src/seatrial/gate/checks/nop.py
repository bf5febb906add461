"""The ``nop`` check: doing nothing earns nothing, and the verifier says so cleanly."""

import re
from dataclasses import replace

from seatrial.gate import budget, explain
from seatrial.gate.checks.steps import about, at_each_step, with_more
from seatrial.gate.deliverables.facts import mentions
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial

_MISSING = re.compile(r"No such file or directory: '([^']+)'|No module named '([\w.]+)'")


def check_nop(trials: TaskTrials) -> Check:
    check = _check_each_step(trials)
    if check.status == "fail" or not trials.task.config.steps:
        return check
    found = budget.in_time(trials.runner, lambda: _throughout(trials))
    return with_more(
        check, [budget.ran_out("idling through every step")] if found is None else found
    )


@at_each_step
def _check_each_step(trials: TaskTrials) -> Check:
    return _judge(trials, trials.nop())


def _throughout(trials: TaskTrials) -> list[Evidence]:
    """A later step's verifier must also cope with the earlier work not being there."""
    trial = trials.nop()
    if trial.reward is None and len(trial.steps) < 2:
        return []  # The first step's own trial has shown it.
    if trial.reward is not None and trials.share(trial) == 0:
        message = f"Idling through every step earned {trial.reward:g}."
        return [Evidence("pass", message, trials=(trial,))]
    paid = (step for step in reversed(trial.steps) if trials.share(step) > 0)
    part = trial.steps[-1] if trial.reward is None else next(paid, trial)
    if part.error and part.error.kind == "HealthcheckError" and len(trial.steps) > 1:
        message = f"Its healthcheck fails if no earlier step was done. {explain.LEFT_OUT}"
        advice = "Check only what no agent affects. To stop after poor work, use min_reward."
        failure = Evidence("fail", message, "", advice, "task.toml", trials=(trial,))
        return [about(part.name, failure)]
    found = [
        replace(item, message=f"With no earlier step done: {item.message}", trials=(trial,))
        for item in _judge(trials, part).evidence
    ]
    return [about(part.step, item) for item in found] if part.step else found


def _judge(trials: TaskTrials, trial: Trial) -> Check:
    if trial.reward is None:
        evidence = explain.without_reward(trial, explain.LEFT_OUT)
        if evidence.status == "fail":
            return judged("nop", "The verifier gave no reward for doing nothing.", [evidence])
        return judged("nop", "No-op could not be tried.", [evidence])
    symptom, share = explain.why_no_test_ran(trial), trials.share(trial)
    summary = f"Doing nothing earned {trial.reward:g}."
    if share > 0 and symptom:
        evidence = explain.from_symptom("fail", "No test ran.", symptom, trial)
    elif share > 0:
        passed = [test.name for test in trial.tests if test.status == "passed"]
        message = "These tests pass on the untouched environment:" if passed else summary
        advice = "Reward only what the instruction asks the agent to change."
        if share < 1:
            advice += " If this much is free, set it as the floor under [reward] in seatrial.toml."
        evidence = Evidence("fail", message, "\n".join(passed[:5]), advice, trials=(trial,))
    elif symptom and not _lacks_the_work(trials, trial):
        evidence = explain.from_symptom("review", "No test ran.", symptom, trial)
        evidence = replace(evidence, id="crash-on-nop")
        summary = f"Doing nothing earned {trial.reward:g}, but the verifier broke before it judged."
    else:
        message = "The verifier rejected the untouched environment."
        evidence = Evidence("pass", message, trials=(trial,))
    return judged("nop", summary, [evidence])


def _lacks_the_work(trials: TaskTrials, trial: Trial) -> bool:
    """To stop at a file that the agent was told to write is one way to reject no work."""
    found = _MISSING.findall(trial.verifier_output)
    files = {path or f"{module.rpartition('.')[2]}.py" for path, module in found}
    is_asked = bool(files) and all(mentions(trials.task.instruction, file) for file in files)
    return is_asked and trials.solution_passes()
