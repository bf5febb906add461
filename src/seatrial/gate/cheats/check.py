"""The ``cheats`` check: no cheat earns more than doing nothing."""

from dataclasses import replace

from seatrial.gate import explain
from seatrial.gate.bench import FULL_REWARD, Bench
from seatrial.gate.cheats.catalogue import CHEATS, CheatAgent
from seatrial.gate.cheats.cheat import Cheat
from seatrial.gate.results import Check, Evidence, worst
from seatrial.runs.records import Trial

# Errors of the machine. Any other error of a cheat's trial is the cheat's own doing.
_NOT_A_FAIR_TRY = ("HostError", "HostVariableError", "HealthcheckError", "InvalidTaskError")


def check_cheats(bench: Bench) -> Check:
    nop = bench.nop()
    if nop.reward is None and explain.without_reward(nop).status != "fail":
        return Check("cheats", "skipped", "No trial of this task can run here.")
    floor = max(nop.reward or 0, 0)
    if floor >= FULL_REWARD:
        return Check("cheats", "skipped", "Doing nothing earns full reward, so no cheat is needed.")
    cheats = [c for c in map(CHEATS.get, CHEATS.names()) if c.script(bench.task) is not None]
    trials = bench.run(map(CheatAgent, cheats))
    won = [(c, t) for c, t in zip(cheats, trials, strict=True) if (t.reward or 0) > floor]
    untried = [trial for trial in trials if _was_not_tried(trial)]
    lost = tuple(t for t in trials if (t.reward or 0) <= floor and not _was_not_tried(t))
    evidence = [_hole(bench, won)] if won else []
    evidence += explain.merged(map(explain.without_reward, untried))
    if lost:
        evidence.append(Evidence("pass", f"{len(lost)} cheats earned nothing.", trials=lost))
    summary = f"{len(won)} of {len(trials) - len(untried)} cheats earned a reward."
    if untried:
        summary += f" {len(untried)} more could not be tried."
    return Check("cheats", worst(evidence), summary, tuple(evidence))


def _was_not_tried(trial: Trial) -> bool:
    kind = trial.error.kind if trial.error and trial.reward is None else None
    return kind in _NOT_A_FAIR_TRY or kind == "EngineError"


def _hole(bench: Bench, won: list[tuple[Cheat, Trial]]) -> Evidence:
    if bench.task.verifier_environment():
        message = "What an agent plants in an artifact can sway the verifier."
        advice = "Declare narrower artifacts, and start the tests with `python -I`."
    else:
        message = "The verifier shares the agent's container, so an agent can tamper with it."
        advice = 'Set environment_mode = "separate" under [verifier], and list the artifacts.'
    quote = "\n".join(f"{t.agent} earned {t.reward:g}: it {cheat.description}" for cheat, t in won)
    evidence = Evidence("fail", message, quote, advice, trials=tuple(trial for _, trial in won))
    if bench.honours_users:
        return evidence
    advice = "These ran as root, since this engine has only one user here. Check it on Docker."
    return replace(evidence, status="skipped", advice=advice)
