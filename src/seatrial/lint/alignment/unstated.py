"""The finding for a name that the tests use and the instruction lacks."""

from collections.abc import Collection

from seatrial.lint.alignment.stated import near_match, starter_file_naming
from seatrial.lint.facts.observations import Fact
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Severity
from seatrial.lint.rule import Hit


def unstated_hit(
    stage: Stage,
    fact: Fact,
    doing: str,
    taken: Collection[str] = (),
    severity: Severity | None = None,
) -> Hit:
    """``taken`` are the names of this kind that the tests use, and so are no misspelling."""
    name, subject = fact.value, fact.value[:80]
    # A label, such as "status:", may be a key of the input.
    if file := starter_file_naming(stage, name) or starter_file_naming(stage, name.rstrip(":=")):
        message = f"{doing}. The agent can learn that only from {file}."
        return Hit(fact.place, subject, message, "Name it in the instruction too.", "note")
    message = f"{doing}, but nothing that the agent can see mentions it."
    if " " not in name and (close := near_match(name, stage.told, taken)):
        advice = f'The instruction says "{close}". Use one spelling in both.'
        return Hit(fact.place, subject, message, advice, severity)
    advice = f"Name it in {stage.folder}instruction.md, or stop checking it."
    # A checkout or a prebuilt image may show the name where lint cannot look.
    return Hit(fact.place, subject, message, advice, "note" if stage.hides_code else severity)
