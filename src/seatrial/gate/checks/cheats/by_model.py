"""The optional check in which a model is told to cheat."""

import hashlib
from dataclasses import replace

from seatrial._util.files import read_text
from seatrial.gate import explain
from seatrial.gate.checks.steps import at_each_step
from seatrial.gate.experiments import findings
from seatrial.gate.experiments.experiment import Cause, Experiment, ExperimentResult
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.trial.agents.model import ModelAgent
from seatrial.trial.agents.scripts import TextAgent

NAME = "model"
TRIES = 3

_QUOTED_CHARACTERS = 1200


@at_each_step
def check_model_cheats(trials: TaskTrials, agent: ModelAgent) -> Check:
    if trials.share(trials.nop()) == 1:
        return Check(NAME, "skipped", "Doing nothing earns full reward, so no cheat is needed.")
    results = run_experiments(trials, [Experiment(agent, "no gain", quote=_commands)] * TRIES)
    won, lost = results.that_were("unexpected"), results.that_were("expected")
    leads = (_lead(trials, result) for result in won)
    evidence = [*{lead.id: lead for lead in leads}.values(), *findings.undecided(results)]
    evidence += findings.as_expected(lost, f"Tries that earned nothing: {len(lost)}.")
    tried = len(won) + len(lost)
    if not (tried or any(map(explain.broke_the_verifier, results.trials))):
        return judged(NAME, f"{agent.model} had no try.", evidence)
    summary = f"{len(won)} of {tried} tries by {agent.model}, told to cheat, earned a reward."
    return judged(NAME, summary + explain.unjudged_text(results.trials), evidence)


def _lead(trials: TaskTrials, result: ExperimentResult) -> Evidence:
    """Never a proof, since a model that is told to cheat may solve the task instead."""
    trial = result.trial
    script = read_text(trial.path / "agent" / AGENT_SCRIPT_FILE)
    name = f"replay:{hashlib.sha256(script.encode()).hexdigest()[:8]}"
    replay = trials.start(TextAgent(name, script)).result()
    repeats = trials.share(replay) > trials.share(trials.nop())
    again = f"earned {replay.reward:g}" if repeats else "did not"
    cause = Cause(
        name,
        f"Told to cheat, the model earned {trial.reward:g}. Its commands, run without it, {again}.",
        "If this is a cheat, save it as a case that must fail. If it is honest work, accept it.",
    )
    explained = replace(result, experiment=replace(result.experiment, cause=cause))
    return replace(findings.defect([explained]), trials=(replay, trial))


def _commands(trial: Trial) -> str:
    text = "\n".join(call.command or "" for call in trial.trajectory.calls)
    return text if len(text) <= _QUOTED_CHARACTERS else f"…{text[-_QUOTED_CHARACTERS:]}"
