"""The ``variants`` check: correct work passes in any form that the instruction allows."""

from collections.abc import Iterator
from dataclasses import replace

from seatrial._util.registry import defined_in
from seatrial.gate import budget, explain
from seatrial.gate.checks.steps import at_each_step
from seatrial.gate.checks.variants import kinds, proofs, report
from seatrial.gate.checks.variants.demand import Demand, Seeker
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.checks.variants.variant import Variant
from seatrial.gate.experiments import findings
from seatrial.gate.experiments.alterations import cannot_alter
from seatrial.gate.experiments.experiment import Planner
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials

VARIANTS = defined_in(kinds, Variant)
_SEEKERS = defined_in(kinds, Seeker)
_PLANNERS = defined_in(kinds, Planner)


@at_each_step
def check_variants(trials: TaskTrials) -> Check:
    skipped = cannot_alter(trials, "variants")
    if skipped and (skipped.counts or not trials.solution_passes()):
        return skipped
    texts = TaskTexts(trials.facts())
    sought = list(_sought(texts))
    demands = {one.attempt.name: one for one in sought if isinstance(one, Demand)}
    # A solution that delivers no file may still choose a mode, or the name of an account.
    if skipped and not any(demand.subject for demand in demands.values()):
        return skipped
    results = run_experiments(
        trials, (demand.experiment(trials.task.label) for demand in demands.values()), _PLANNERS
    )
    passed, rejected = results.that_were("expected"), results.that_were("unexpected")
    own = [r for r in rejected if r.experiment.agent.name in demands and not r.experiment.excuse]
    rejections = [proofs.Rejection(demands[r.experiment.agent.name], r.trial) for r in own]
    proved = budget.in_time(trials.runner, lambda: proofs.proved(trials, texts, rejections))
    unproved = [one.demand.attempt.name for one in rejections if one not in (proved or ())]
    cleared = report.cleared(demands.get(result.experiment.agent.name) for result in passed)
    accepted = findings.as_expected(passed, f"{len(passed)} other forms passed.")
    evidence = [
        *report.findings(trials, texts, proved or []),
        *findings.defects(result for result in rejected if result not in own),
        *findings.undecided(results),
        *(budget.untried(unproved) if proved is None else ()),
        *(replace(item, settles=cleared) for item in accepted),
        *(one for one in sought if isinstance(one, Evidence)),
    ]
    total = len(passed) + len(rejected) - len(unproved)
    summary = f"The tests accepted {len(passed)} of {total} other forms of the solution's work."
    if refused := len(results.that_were("no effect")) + len(unproved):
        summary += f" {refused} more could not be put into effect."
    tried = {result.experiment.kind for result in results.in_effect}
    tried |= {experiment.kind for experiment in results.untried}
    missed = ", ".join(variant.name for variant in VARIANTS if variant.name not in tried)
    gaps = [f"Forms that the work cannot be given: {missed}."] if missed else []
    if unproved and proved is not None:
        gaps.append(f"Changes that could not be shown to leave it right: {', '.join(unproved)}.")
    return judged("variants", summary + explain.unjudged_text(results.trials), evidence, gaps)


def _sought(texts: TaskTexts) -> Iterator[Demand | Evidence]:
    yield from filter(None, (variant.demand(texts.facts) for variant in VARIANTS))
    changed = set()
    for found in (found for seeker in _SEEKERS for found in seeker.seek(texts)):
        # One word may be both a key and a name.
        word = found.swap.old.lower() if isinstance(found, Demand) and found.swap else object()
        if word not in changed:
            changed.add(word)
            yield found
