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
    # A write that was refused leaves the solution's own form, which proves nothing.
    outcomes = [(f, t) for f, t in zip(forms, wait_for(started), strict=True) if not t.agent_failed]
    passed = tuple(trial for _, trial in outcomes if bench.share(trial) == 1)
    evidence = [_rejection(bench, form, trial) for form, trial in outcomes if trial not in passed]
    if passed:
        evidence.append(Evidence("pass", f"{len(passed)} other forms passed.", trials=passed))
    summary = (
        f"The tests accepted {len(passed)} of {len(outcomes)} other forms of the solution's work."
    )
    if len(outcomes) < len(forms):
        summary += f" {len(forms) - len(outcomes)} more could not be put into effect."
    return judged("variants", summary, evidence)


def _rejection(bench: Bench, form: Form, trial: Trial) -> Evidence:
    if explain.was_not_tried(trial):
        return explain.without_reward(trial)
    lead = f"Correct work is rejected when {form.description}."
    if words := form.is_ruled_out(bench.subject().instruction):
        return Evidence("pass", f"{lead} The instruction says: {words:.200}", trials=(trial,))
    advice = "Compare meaning and not form, or state the form in instruction.md."
    return replace(explain.failed_tests(trial, "review", lead, advice), id=trial.agent)
