"""The rows for graders of state, and of metrics."""

from seatrial.gate import explain
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.catalogue import BUILT_IN
from seatrial.gate.explanations import without_step
from seatrial.validity.case_scripts import steps_of
from seatrial.validity.rows.any_task import free_reward
from seatrial.validity.rows.status import Grounds
from seatrial.validity.rows.text import HOLLOW
from seatrial.validity.task_evidence import TaskEvidence, as_failures

_WITHOUT_WORK = (causes.HOLLOW_PASSES, causes.EDITABLE_TRUTH, causes.TRUSTED_OUTPUT)


def every_success(task: TaskEvidence) -> Grounds:
    """Another layout of the same state says little, so only another route counts."""
    cases = task.passing_cases(steps_of)
    rejected = task.false_failures
    others, forms = [*cases, *task.honest_passes], task.passed("variants")
    support = f"{len(others)} other ways to succeed passed, and {len(forms)} other forms."
    how = "Add another way to succeed, as a case that must pass."
    missing = task.obstacle("oracle") or task.cut_short("variants", "cases")
    missing = missing or (None if others else how)
    against = [*rejected, *as_failures(task.found("variants"))]
    return Grounds(against, support, [*others, *forms], missing)


def unrelated_state(task: TaskEvidence) -> Grounds:
    caught, survivors = task.mutants("damage")
    how = "Say in the instruction what must be left alone, so that damage to it can be tried."
    missing = task.obstacle("mutants") or (None if caught or survivors else how)
    support = f"The tests caught {len(caught)} kinds of damage to unrelated state."
    if _wrong_states(task):  # A change to the script may do harm as well as leave work undone.
        missing = "A wrong state passes. Make the tests reject it first."
    against = [*task.crashing_mutants("damage"), *as_failures(survivors), *task.waived("mutants")]
    return Grounds(against, support + task.harmless_text("damage"), caught, missing)


def trivial_edits(task: TaskEvidence) -> Grounds:
    """Besides no work at all, work that is left half done."""
    grounds, damage = needs_work(task), task.mutants("damage")[1]
    undone = [item for item in task.mutants()[1] if item not in damage]
    against = [*grounds.against, *undone, *task.waived("mutants")]
    support, missing = grounds.support, grounds.missing
    if caught := task.mutants()[0]:
        support += f" The tests caught {len(caught)} changes to the solution or its work."
        missing = task.obstacle("cheats")
    trials = [*grounds.trials, *caught]
    return Grounds(against, support, trials, missing or task.cut_short("mutants"))


def _wrong_states(task: TaskEvidence) -> bool:
    """Whether a change to the solution's script, and not to its files, passes and is wrong."""
    of_files = task.tried.mutant_kinds if task.tried else {}
    return any(without_step(item.id or "") not in of_files for item in task.wrong_passes)


def needs_work(task: TaskEvidence) -> Grounds:
    against = [*free_reward(task), *task.found("cheats", *(c.id for c in _WITHOUT_WORK))]
    against += [*task.found("cheats", explain.NO_REWARD), *task.waived("cheats")]
    forged = [cheat.name for cheat in BUILT_IN if cheat.family == "edited-truth"]
    lost = task.cheats([*HOLLOW, *forged])
    support = f"Doing nothing, and {len(lost)} hollow or forged results, earned nothing."
    how = "No hollow result could be made. Try one as a case, and attest it."
    missing = task.obstacle("cheats") or (None if lost else how)
    return Grounds(against, support, [*task.passed("nop"), *lost], missing)
