"""Trying the oracle's work with something changed, which mutants and variants both do."""

import shlex
from collections.abc import Mapping

from seatrial.gate.attempt import Attempt
from seatrial.gate.bench import Bench
from seatrial.gate.formats import as_text
from seatrial.gate.results import Check
from seatrial.gate.subject import Subject


def cannot_alter(bench: Bench, check: str) -> Check | None:
    """The check's result, if there is no work of the oracle's to start from."""
    if not bench.task.has_solution:
        return Check(check, "skipped", "There is no solution to start from.")
    if bench.share(bench.oracle()) < 1:
        return Check(check, "skipped", "The solution must earn full reward first.")
    subject = bench.subject()
    if not subject.deliverables:
        return Check(check, "skipped", "The solution delivers no file to change.", counts=False)
    # Without this control, a task whose end state cannot be rebuilt would seem to catch everything.
    writes = {deliverable.path: deliverable.after for deliverable in subject.deliverables}
    control = Attempt(
        "control:unchanged", "writes the solution's files again", writes, after_oracle=True
    )
    if bench.share(bench.try_out(control).result()) < 1:
        summary = (
            "The solution's files, taken from another of its runs, do not pass. They may vary."
        )
        return Check(check, "skipped", summary)
    return None


def altered(
    subject: Subject, name: str, description: str, writes: Mapping[str, bytes | None]
) -> Attempt | None:
    """The oracle's work with some files changed. None if that would not take effect."""
    programs = [d for d in subject.programs if d.path in writes]
    if not (
        programs and subject.survey.leaves_processes and not subject.task.verifier_environment()
    ):
        return Attempt(name, description, writes, after_oracle=True)
    # The tests talk to a process that the solution starts, so the solution itself must change.
    script = as_text((subject.task.path / "solution" / "solve.sh").read_bytes()) or ""
    for program in programs:
        new = as_text(writes[program.path])
        if new is None or program.text not in script or "/solution" in script:
            return None
        script = script.replace(program.text, new if new.endswith("\n") else f"{new}\n")
    return Attempt(name, description, commands=f"bash -c {shlex.quote(script)}")
