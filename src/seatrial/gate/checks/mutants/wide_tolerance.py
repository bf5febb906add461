"""Why a function that returns only zeros passes: a tolerance that is above its results."""

import re
from collections.abc import Sequence
from dataclasses import replace

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.findings import control_passes
from seatrial.gate.checks.mutants.kinds.results import scaled_by
from seatrial.gate.checks.mutants.mutation import Mutation
from seatrial.gate.checks.mutants.sample import Survivor
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.results import Evidence, Witness
from seatrial.gate.trials import TaskTrials
from seatrial.gate.verifier_source import Place, VerifierSource

_MAGNIFIED = {"magnified": (1_000_000_000, "magnified")}
_ABSOLUTE = re.compile(
    r"\b(abs_tol|atol|abs|delta|places|decimal)\s*=|abs\(.*\)\s*[<>]|AlmostEqual|toBeCloseTo"
    r"|InDelta|allclose|isclose|\bround\("
)


def with_its_cause(trials: TaskTrials, item: Evidence, survivors: Sequence[Survivor]) -> Evidence:
    """If zeros pass and magnified results do not, the tests take zero for a result that is not."""
    zeros = [s for s in survivors if s.name in item.mutants and s.mutant.mutation.kind == "zeros"]
    place = _tolerance_in(VerifierSource.of(zeros[0].result.trial)) if zeros else None
    for one in zeros if place else ():
        mutation = one.mutant.mutation
        twin = _magnified(trials.facts(), mutation)
        if place and twin and control_passes(trials, twin.path, twin.make) is False:
            seen = Witness("The tests' own inputs", "results that are not zero", "zeros")
            rest = [other for other in survivors if other.name in item.mutants and other is not one]
            return replace(
                item,
                status="fail",
                message=f"{faults.ZEROS.message} In {mutation.path}, {mutation.description}.",
                quote=place.text,
                advice=faults.ZEROS.advice,
                file=place.file,
                line=place.line,
                witness=item.witness if item.status == "fail" else seen,
                id=one.name,
                mutants=tuple(other.name for other in (one, *rest)),
                trials=tuple(other.result.trial for other in (one, *rest)),
            )
    return item


def _magnified(facts: TaskFacts, zeros: Mutation) -> Mutation | None:
    twins = scaled_by(_MAGNIFIED, facts)
    return next((one for one in twins if (one.path, one.line) == (zeros.path, zeros.line)), None)


def _tolerance_in(source: VerifierSource) -> Place | None:
    places = (
        Place(file, number, text.strip())
        for file, lines in source.files.values()
        for number, text in enumerate(lines, 1)
        if _ABSOLUTE.search(text) and not text.lstrip().startswith(("#", "//"))
    )
    return min(places, key=lambda place: "abs" not in place.text, default=None)
