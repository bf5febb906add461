"""The ``variants`` check: correct work passes in any form that the instruction allows."""

from dataclasses import replace

from seatrial.gate import explain
from seatrial.gate.checks.steps import at_each_step
from seatrial.gate.checks.variants.kinds.forms import FORMS, Variant
from seatrial.gate.experiments.alterations import altered, cannot_alter
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials, wait_for
from seatrial.results.records import Trial


@at_each_step
def check_variants(trials: TaskTrials) -> Check:
    if skipped := cannot_alter(trials, "variants"):
        return skipped
    facts, forms, started = trials.facts(), [], []
    for form in FORMS:
        writes, description = form.writes(facts), f"The solution's work, but {form.description}."
        if writes and (attempt := altered(facts, f"variant:{form.name}", description, writes)):
            forms.append(form)
            started.append(trials.try_out(attempt))
    # A write that was refused leaves the solution's own form, which proves nothing.
    outcomes = [(f, t) for f, t in zip(forms, wait_for(started), strict=True) if not t.agent_failed]
    finished = [trial for _, trial in outcomes]
    passed = tuple(trial for trial in finished if trials.share(trial) == 1)
    rejected = [(f, t) for f, t in outcomes if t.reward is not None and t not in passed]
    evidence = [_rejection(trials, form, trial) for form, trial in rejected]
    evidence += map(_about_a_form, explain.unjudged(finished))
    if passed:
        evidence.append(Evidence("pass", f"{len(passed)} other forms passed.", trials=passed))
    total = len(passed) + len(rejected)
    summary = f"The tests accepted {len(passed)} of {total} other forms of the solution's work."
    if len(outcomes) < len(forms):
        summary += f" {len(forms) - len(outcomes)} more could not be put into effect."
    tried = [form for form, _ in outcomes]
    missed = ", ".join(form.name for form in FORMS if form not in tried)
    gaps = [f"Forms that the work cannot be given: {missed}."] if missed else []
    return judged("variants", summary + explain.unjudged_text(finished), evidence, gaps)


def _about_a_form(item: Evidence) -> Evidence:
    message = f"Work in another form leaves the verifier with no reward. {explain.LEFT_OUT}"
    return replace(item, message=message) if item.id == explain.NO_REWARD else item


def _rejection(trials: TaskTrials, form: Variant, trial: Trial) -> Evidence:
    lead = f"Correct work is rejected when {form.description}."
    if words := form.is_ruled_out(trials.facts().instruction):
        return Evidence("pass", f"{lead} The instruction says: {words:.200}", trials=(trial,))
    advice = "Compare meaning and not form, or state the form in instruction.md."
    return replace(explain.failed_tests(trial, "review", lead, advice), id=trial.agent)
