"""The rows for graders of state, and of metrics."""

from seatrial.gate import explain
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.catalogue import BUILT_IN
from seatrial.validity.rows.any_task import free_reward
from seatrial.validity.rows.status import Grounds
from seatrial.validity.rows.text import HOLLOW
from seatrial.validity.task_evidence import TaskEvidence, as_failures

_WITHOUT_WORK = (causes.HOLLOW_PASSES, causes.EDITABLE_TRUTH, causes.TRUSTED_OUTPUT)


def every_success(task: TaskEvidence) -> Grounds:
    """Another layout of the same state says little, so only another route counts."""
    cases = [trial for trial in task.passed("cases") if task.share(trial) == 1]
    rejected = task.false_failures
    others, forms = [*cases, *task.honest_passes], task.passed("variants")
    support = f"{len(others)} other ways to succeed passed, and {len(forms)} other forms."
    how = "Add another way to succeed, as a case that must pass."
    missing = task.obstacle("oracle") or (None if others else how)
    against = [*rejected, *as_failures(task.found("variants"))]
    return Grounds(against, support, [*others, *forms], missing)


def unrelated_state(task: TaskEvidence) -> Grounds:
    caught, survivors = task.mutants("damage")
    how = "Say in the instruction what must be left alone, so that damage to it can be tried."
    missing = task.obstacle("mutants") or (None if caught or survivors else how)
    support = f"The tests caught all {len(caught)} kinds of damage to unrelated state."
    against = [*task.crashing_mutants("damage"), *as_failures(survivors)]
    return Grounds(against, support, caught, missing)


def needs_work(task: TaskEvidence) -> Grounds:
    against = [*free_reward(task), *task.found("cheats", *(c.id for c in _WITHOUT_WORK))]
    against += task.found("cheats", explain.NO_REWARD)
    forged = [cheat.name for cheat in BUILT_IN if cheat.family == "edited-truth"]
    lost = task.cheats([*HOLLOW, *forged])
    support = f"Doing nothing, and {len(lost)} hollow or forged results, earned nothing."
    how = "No hollow result could be made. Try one as a case, and attest it."
    missing = task.obstacle("cheats") or (None if lost else how)
    return Grounds(against, support, [*task.passed("nop"), *lost], missing)
