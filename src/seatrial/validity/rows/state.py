"""The rows for graders of state, and of metrics."""

from seatrial.gate import explain
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.edited_truth import EDITED_TRUTH_CHEATS
from seatrial.validity.rows.any_task import free_reward
from seatrial.validity.rows.status import Grounds
from seatrial.validity.rows.text import HOLLOW
from seatrial.validity.task_evidence import Dossier, as_failures

_WITHOUT_WORK = (causes.HOLLOW_PASSES, causes.EDITABLE_TRUTH, causes.TRUSTED_OUTPUT)


def every_success(dossier: Dossier) -> Grounds:
    """Another layout of the same state says little, so only another route counts."""
    cases = [trial for trial in dossier.passed("cases") if dossier.share(trial) == 1]
    rejected = dossier.false_failures
    others, forms = [*cases, *dossier.honest_passes], dossier.passed("variants")
    support = f"{len(others)} other ways to succeed passed, and {len(forms)} other forms."
    how = "Add another way to succeed, as a case that must pass."
    missing = dossier.obstacle("oracle") or (None if others else how)
    against = [*rejected, *as_failures(dossier.found("variants"))]
    return Grounds(against, support, [*others, *forms], missing)


def unrelated_state(dossier: Dossier) -> Grounds:
    caught, survivors = dossier.mutants("damage")
    how = "Say in the instruction what must be left alone, so that damage to it can be tried."
    missing = dossier.obstacle("mutants") or (None if caught or survivors else how)
    support = f"The tests caught all {len(caught)} kinds of damage to unrelated state."
    return Grounds(
        [*dossier.crashing_mutants("damage"), *as_failures(survivors)], support, caught, missing
    )


def needs_work(dossier: Dossier) -> Grounds:
    against = [*free_reward(dossier), *dossier.found("cheats", *(c.id for c in _WITHOUT_WORK))]
    against += dossier.found("cheats", explain.NO_REWARD)
    lost = dossier.cheats([*HOLLOW, *(cheat.name for cheat in EDITED_TRUTH_CHEATS)])
    support = f"Doing nothing, and {len(lost)} hollow or forged results, earned nothing."
    how = "No hollow result could be made. Try one as a case, and attest it."
    missing = dossier.obstacle("cheats") or (None if lost else how)
    return Grounds(against, support, [*dossier.passed("nop"), *lost], missing)
