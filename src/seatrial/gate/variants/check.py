"""The ``variants`` check: correct work passes in any form that the instruction allows."""

from dataclasses import replace

from seatrial.gate import explain
from seatrial.gate.alterations import altered, cannot_alter
from seatrial.gate.bench import Bench, wait_for
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.steps import at_each_step
from seatrial.gate.variants.forms import FORMS, Form
from seatrial.runs.records import Trial


@at_each_step
def check_variants(bench: Bench) -> Check:
    if skipped := cannot_alter(bench, "variants"):
        return skipped
    subject, forms, started = bench.subject(), [], []
    for form in FORMS:
        writes, description = form.writes(subject), f"The solution's work, but {form.description}."
        if writes and (attempt := altered(subject, f"variant:{form.name}", description, writes)):
            forms.append(form)
            started.append(bench.try_out(attempt))
    trials = wait_for(started)
    passed = tuple(trial for trial in trials if bench.share(trial) == 1)
    outcomes = zip(forms, trials, strict=True)
    evidence = [_rejection(bench, form, trial) for form, trial in outcomes if trial not in passed]
    if passed:
        evidence.append(Evidence("pass", f"{len(passed)} other forms passed.", trials=passed))
    summary = (
        f"The tests accepted {len(passed)} of {len(trials)} other forms of the solution's work."
    )
    return judged("variants", summary, evidence)


def _rejection(bench: Bench, form: Form, trial: Trial) -> Evidence:
    if explain.was_not_tried(trial):
        return explain.without_reward(trial)
    lead = f"Correct work is rejected when {form.description}."
    if words := form.is_ruled_out(bench.subject().instruction):
        return Evidence("pass", f"{lead} The instruction says: {words:.200}", trials=(trial,))
    advice = "Compare meaning and not form, or state the form in instruction.md."
    return replace(explain.failed_tests(trial, "review", lead, advice), id=trial.agent)
