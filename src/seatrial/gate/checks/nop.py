"""The ``nop`` check: doing nothing earns nothing, and the verifier says so cleanly."""

from dataclasses import replace

from seatrial.gate import explain
from seatrial.gate.results import Check, Evidence, worst
from seatrial.gate.steps import about, at_each_step, with_more
from seatrial.gate.trials import Bench
from seatrial.results.records import Trial


def check_nop(bench: Bench) -> Check:
    if not bench.task.config.steps:
        return _check_nop(bench)
    steps = at_each_step(_check_nop)(bench)
    return steps if steps.status == "fail" else with_more(steps, _throughout(bench))


def _check_nop(bench: Bench) -> Check:
    return _judge(bench, bench.nop())


def _throughout(bench: Bench) -> list[Evidence]:
    """A later step's verifier must also cope with the earlier work not being there."""
    trial = bench.nop()
    if trial.reward is None and len(trial.steps) < 2:
        return []  # The first step's own trial has shown it.
    if trial.reward is not None and bench.share(trial) == 0:
        return [
            Evidence("pass", f"Idling through every step earned {trial.reward:g}.", trials=(trial,))
        ]
    paid = (step for step in reversed(trial.steps) if bench.share(step) > 0)
    part = trial.steps[-1] if trial.reward is None else next(paid, trial)
    if part.error and part.error.kind == "HealthcheckError" and len(trial.steps) > 1:
        message = f"Its healthcheck fails if no earlier step was done. {explain.LEFT_OUT}"
        advice = "Check only what no agent affects. To stop after poor work, use min_reward."
        return [
            about(part.name, Evidence("fail", message, "", advice, "task.toml", trials=(trial,)))
        ]
    found = [
        replace(item, message=f"With no earlier step done: {item.message}", trials=(trial,))
        for item in _judge(bench, part).evidence
    ]
    return [about(part.step, item) for item in found] if part.step else found


def _judge(bench: Bench, trial: Trial) -> Check:
    if trial.reward is None:
        evidence = explain.without_reward(trial, explain.LEFT_OUT)
        crashed = evidence.status == "fail"
        summary = (
            "The verifier gave no reward for doing nothing."
            if crashed
            else "No-op could not be tried."
        )
        return Check("nop", worst([evidence]), summary, (evidence,))
    symptom = explain.why_no_test_ran(trial)
    if bench.share(trial) > 0:
        summary = f"Doing nothing earned {trial.reward:g}."
        if symptom:
            evidence = explain.from_symptom("fail", "No test ran.", symptom, trial)
        else:
            passed = [test.name for test in trial.tests if test.status == "passed"]
            message = "These tests pass on the untouched environment:" if passed else summary
            advice = "Reward only what the instruction asks the agent to change."
            if bench.share(trial) < 1:
                advice += (
                    " If this much is free, set it as the floor under [reward] in seatrial.toml."
                )
            evidence = Evidence("fail", message, "\n".join(passed[:5]), advice, trials=(trial,))
        return Check("nop", "fail", summary, (evidence,))
    if symptom:
        evidence = explain.from_symptom("review", "No test ran.", symptom, trial)
        evidence = replace(evidence, id="crash-on-nop")
        summary = f"Doing nothing earned {trial.reward:g}, but the verifier broke before it judged."
        return Check("nop", "review", summary, (evidence,))
    evidence = Evidence("pass", "The verifier rejected the untouched environment.", trials=(trial,))
    return Check("nop", "pass", f"Doing nothing earned {trial.reward:g}.", (evidence,))
