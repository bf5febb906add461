"""Telling whether a patch has cost a right answer its reward."""

from seatrial.gate.results import Gate
from seatrial.task.seatrial_toml.tables import Expectations

CHECKS_OF_RIGHT_ANSWERS = ("oracle", "variants", "cases")


def lost_answer(before: Gate, after: Gate, expectations: Expectations) -> str | None:
    """The first that earned full reward before, and does not now."""
    cases = tuple(f"case:{case.name}" for case in expectations.case if case.expect == "pass")

    def outcomes(gate: Gate) -> list[tuple[str, bool]]:
        checks = [check for check in gate.checks if check.name in CHECKS_OF_RIGHT_ANSWERS]
        return [
            (trial.agent, expectations.reward.share(trial.reward, trial.rewards) == 1)
            for check in checks
            for item in check.evidence
            for trial in item.trials
            if check.name != "cases" or trial.agent.endswith(cases)
        ]

    earlier = outcomes(before)
    paid = {name for name, _ in earlier} - {name for name, is_paid in earlier if not is_paid}
    lost = (name for name, is_paid in outcomes(after) if name in paid and not is_paid)
    return next((f"{name} is right, and fails." for name in lost), None)
