"""The ``variants`` check: correct work passes in any form that the instruction allows."""

from seatrial._util.registry import defined_in
from seatrial.gate import explain
from seatrial.gate.checks.steps import at_each_step
from seatrial.gate.checks.variants import kinds
from seatrial.gate.checks.variants.variant import Variant
from seatrial.gate.experiments import findings
from seatrial.gate.experiments.alterations import cannot_alter
from seatrial.gate.experiments.experiment import Planner
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.results import Check, judged
from seatrial.gate.trials import TaskTrials

VARIANTS = defined_in(kinds, Variant)
_PLANNERS = defined_in(kinds, Planner)


@at_each_step
def check_variants(trials: TaskTrials) -> Check:
    if skipped := cannot_alter(trials, "variants"):
        return skipped
    planned = (variant.experiment(trials.facts()) for variant in VARIANTS)
    results = run_experiments(trials, filter(None, planned), _PLANNERS)
    passed, rejected = results.that_were("expected"), results.that_were("unexpected")
    evidence = [
        *findings.defects(rejected),
        *findings.undecided(results),
        *findings.as_expected(passed, f"{len(passed)} other forms passed."),
    ]
    total = len(passed) + len(rejected)
    summary = f"The tests accepted {len(passed)} of {total} other forms of the solution's work."
    if refused := results.that_were("no effect"):
        summary += f" {len(refused)} more could not be put into effect."
    tried = {result.experiment.kind for result in results.in_effect}
    tried |= {experiment.kind for experiment in results.untried}
    missed = ", ".join(variant.name for variant in VARIANTS if variant.name not in tried)
    gaps = [f"Forms that the work cannot be given: {missed}."] if missed else []
    return judged("variants", summary + explain.unjudged_text(results.trials), evidence, gaps)
