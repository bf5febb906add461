"""Next steps that fit the task: one for every finding, and none that the task has already taken."""

import re
from dataclasses import replace
from typing import NamedTuple

from seatrial.gate.deliverables import formats
from seatrial.gate.results import Check, Evidence
from seatrial.task import TaskFolder


class _Taken(NamedTuple):
    advice: str
    """Words of the usual advice."""
    sign: str
    """What the tests hold if they follow it."""
    instead: str


_TAKEN = (
    _Taken(
        "`python -I`",
        r"python[\d.]* +(-\w+ +)*-\w*I",
        "Declare narrower artifacts. Or see that the tests load nothing from one: keep it off "
        "sys.path, and out of pytest's rootdir.",
    ),
    _Taken(
        "`echo 0 > /logs/verifier/reward.txt`",
        r"""(?m)^echo ["']?0["']? *> */logs/verifier/reward\.txt""",
        "test.sh does write 0 first, and something later empties or spoils that file. Write the "
        "result elsewhere, and move it into place only when it is whole.",
    ),
    _Taken(
        "unprivileged child",
        r"setuid|setpriv|runuser|\buser=|verifier_helpers",
        "The tests do drop privileges, but not wherever the agent's code runs, or not far enough. "
        "See that every import and build of it does, and that its user can neither read /tests "
        "nor write /logs/verifier.",
    ),
    _Taken(
        "verifier_helpers.fresh_random",
        r"fresh_random|SystemRandom|urandom|\bsecrets\.",
        "The tests do draw something afresh, and the same outputs still pass. Let the inputs "
        "depend on what is drawn, and compare the results for those.",
    ),
)
_HELPER = re.compile(r", as verifier_helpers\.\w+ does| with verifier_helpers\.\w+")
# A trial's error ends with a next step if it has several lines, or is about how a file is saved.
_HAS_ITS_OWN = re.compile(r"\n|\. Save it (with|as) ")
_OTHERWISE = {
    "mutants": "Add an assertion that notices this. If the instruction allows it, accept it.",
    "oracle": "Rerun the trial, and read what the solution and the tests printed.",
    "nop": "Have the tests write 0 when the agent has done nothing.",
}


def with_fitting_advice(check: Check, task: TaskFolder) -> Check:
    if all(item.status == "pass" for item in check.evidence):
        return check
    return replace(check, evidence=tuple(_fitted(check, item, task) for item in check.evidence))


def _fitted(check: Check, item: Evidence, task: TaskFolder) -> Evidence:
    if item.status not in ("fail", "review", "warning"):
        return item
    if not item.advice:
        needs_one = item.status != "warning" and not _HAS_ITS_OWN.search(item.message)
        return replace(item, advice=_OTHERWISE.get(check.name, "")) if needs_one else item
    taken = [one for one in _TAKEN if one.advice in item.advice]
    if not (taken or _HELPER.search(item.advice)):
        return item
    text = _tests_text(task, item)
    if found := next((one for one in taken if re.search(one.sign, text)), None):
        return replace(item, advice=found.instead)
    # Only some templates bring that module.
    return (
        item if "verifier_helpers" in text else replace(item, advice=_HELPER.sub("", item.advice))
    )


def _tests_text(task: TaskFolder, item: Evidence) -> str:
    step = item.trials[0].parts[-1].step if item.trials else None
    entries = (task.at(step) if step else task.stages[0]).upload("tests")
    return formats.code_in(e for e in entries if not e.path.endswith("verifier_helpers.py"))
