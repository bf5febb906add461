"""What the gate cannot tell of a Compose task, and what it advises there."""

import re
from dataclasses import replace

from seatrial._util.tree import is_within
from seatrial.gate.checks.cheats.causes import SHARED_VERIFIER
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.experiment import Cause
from seatrial.gate.results import Check, Evidence
from seatrial.task import StepFolder
from seatrial.task.folder import COMPOSE_FILE
from seatrial.task.seatrial_toml.tables import Expectations

_FILE = f"environment/{COMPOSE_FILE}"
# A client such as psql reads its host from a variable that the tests never name.
_HOSTS = ("PGHOST", "MYSQL_HOST")


def tests_call_a_service(facts: TaskFacts) -> bool:
    """Whether they seem to name one as a host, outright or through a variable."""
    text = facts.tests_text
    variables = {**facts.survey.variables, **facts.task.config.verifier.env}
    values = [f'"{value}"' for name, value in variables.items() if name in text or name in _HOSTS]
    everything = "\n".join([text, *values])
    return any(
        re.search(rf"""(//|[@="']|-h ){re.escape(host)}(?![\w.-])""", everything)
        for host in facts.survey.wiring.hosts
    )


def comes_from_compose(facts: TaskFacts, place: str) -> bool:
    """Whether a leaked file, or ``$VARIABLE``, is out of the Dockerfile's reach."""
    if place.startswith("$"):
        return place[1:] in facts.survey.wiring.variables
    return any(is_within(place, mount) for mount in facts.survey.wiring.mounts)


def fitted(facts: TaskFacts, cause: Cause) -> Cause:
    """The cause, with advice that works for this task's services."""
    kind, _, place = cause.id.partition(":")
    if kind == "leak" and comes_from_compose(facts, place):
        advice = f"{_FILE} gives it to main. Take it out there, or mount a narrower folder."
    elif cause == SHARED_VERIFIER and tests_call_a_service(facts):
        advice = (
            "A separate verifier cannot reach the agent's services. Export their state with a "
            "[[verifier.collect]] hook, declare that file as the service's artifact, and test it "
            'with environment_mode = "separate".'
        )
    else:
        return cause
    return replace(cause, advice=advice)


def not_varied(facts: TaskFacts, expectations: Expectations, files: Check) -> Evidence:
    """Only the author can write a near miss of work that is done in a service."""
    step = facts.task.step.name if isinstance(facts.task, StepFolder) else None
    message = "The gate cannot tell whether the tests catch a wrong use of a service."
    if facts.programs and any(item.status == "pass" for item in files.evidence):
        return Evidence("warning", "A service was used wrongly only through the delivered code.")
    cases = [case for case in expectations.case if case.step in (None, step)]
    if any(case.expect != "pass" for case in cases):
        return Evidence("warning", f"{message} Only your cases show that.")
    advice = "Add one to seatrial.toml, as a case that must fail."
    return Evidence("skipped", message, advice=advice)
