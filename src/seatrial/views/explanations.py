"""What ``seatrial explain`` prints: lint's rules, and the gate's checks and findings."""

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.gate.explanations import CONCERNS, all_explanations, explanation_of, without_step
from seatrial.lint import reference
from seatrial.lint.catalogue import all_rules, find_rules
from seatrial.lint.results import GROUPS


def listing() -> str:
    rows = [reference.listing()]
    for concern in (None, *CONCERNS):
        title = f"the gate: {concern or 'checks'}"
        own = [one for one in all_explanations().values() if one.concern == concern]
        rows += ["", title, *(f"  {one.name:<33}{one.summary}" for one in own)]
    return "\n".join(rows)


def explained(name: str) -> str:
    """Lint and the gate may have a finding of one name, and then both are given."""
    name = name.strip("[]")
    if name in CONCERNS:
        own = [one.markdown for one in all_explanations().values() if one.concern == name]
        return "\n".join([f"## {name}\n\n{CONCERNS[name]}\n", *own])
    of_the_gate = explanation_of(name)
    texts = [of_the_gate.markdown] if of_the_gate else []
    try:
        rules = find_rules(without_step(name))
    except SeatrialError:
        rules = []
    # `leak` is a group of rules, and `leak:PLACE` a finding of the gate.
    if not (of_the_gate and ":" in name):
        texts += map(reference.explanation, rules)
    if not texts:
        known = [*all_explanations(), *CONCERNS, *all_rules(), *GROUPS]
        hint = "`seatrial explain` lists them."
        raise unknown_choice("rule or finding", name, known, instead_of_listing=hint)
    return "\n".join(texts)
