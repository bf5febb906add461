"""What to do about each kind of fault."""

from typing import NamedTuple

from seatrial.gate import Evidence
from seatrial.gate.explanations import without_step


class Remedy(NamedTuple):
    title: str
    command: str = ""
    """The one that writes the repair, without its path."""


# The most pressing first. Each lists the findings that call for it, and the checks, rows and flags
# whose findings have no ID.
_REMEDIES = {
    Remedy("Mend the files that Harbor cannot use", "lint --fix"): """
        lint invalid-task-config invalid-task-files unknown-config-field crlf-line-endings
        byte-order-mark misplaced-file missing-file syntax-error""",
    Remedy("Make the solution pass, every time"): "oracle stress T.2 T.8 O.f.2 unsolvable",
    Remedy("Write a solution"): "T.9",
    Remedy("Check the solution against the instruction"): "T.7",
    Remedy("Make the tests reject doing nothing"): "nop",
    Remedy("Give the same paths in the instruction and the tests"): "mismatched-path",
    Remedy("State what the tests demand, or loosen them", "loosen"): """
        unstated variant source-search exact-listing no-schema underspecified""",
    Remedy("Accept other wording, or state the answer's exact form"): "O.a.1 O.a.2",
    Remedy("Add tests that stop the wrong answers which pass", "strengthen"): """
        mutant question O.d.2 O.e.3 O.f.1""",
    Remedy("Compare the whole answer, exactly"): """
        hollow-answer loose-match substring-only existence-only O.b.1 O.b.2""",
    Remedy("Ask for an answer that cannot be guessed"): "O.b.3 O.h.2",
    Remedy("Take the answers out of the agent's image", "harden"): """
        leak answer-in-image agent-image-test-leak""",
    Remedy("Run the tests in a container of their own", "harden"): "shared-verifier follows-links",
    Remedy("Run the agent's code apart from the tests", "harden"): "privileged-code imported-code",
    Remedy("Keep the truth where the agent cannot edit it", "harden"): "editable-truth",
    Remedy("Put what the tests need in the image", "harden"): """
        verifier-runtime-install verifier-network-download T.3""",
    Remedy(
        "Have test.sh write a reward, whatever happens"
    ): "no-reward missing-reward crash-on-nop",
    Remedy("Give full reward only if every test passes"): "masked-failure ignored-failure",
    Remedy("Make the tests give each case its verdict"): "cases case",
    Remedy("Pin the versions of images and packages"): "unpinned-python-dependency T.1 T.6",
    Remedy("Meet the benchmark's own rules", "lint --fix"): "benchmark-rule",
    Remedy("Reword the criteria that the judge gets wrong"): "O.c.1 O.c.2",
}
_BY_NAME = {name: remedy for remedy, names in _REMEDIES.items() for name in names.split()}


def urgency(remedy: Remedy) -> int:
    return [*_REMEDIES, remedy].index(remedy)


def remedy_for(item: Evidence, source: str) -> Remedy:
    """``source`` is the check, row or flag that has it. A rare fault is left to its own advice."""
    name = without_step(item.id).partition(":")[0].partition("+")[0] if item.id else source
    known = _BY_NAME.get("unstated" if name.startswith("unstated-") else name)
    return known or Remedy(
        f"Mend `{name}`" if item.id else (item.advice or item.message).rstrip(".")
    )
