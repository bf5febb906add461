"""Every mutator, by name."""

from seatrial._util.registry import Registry, defined_in
from seatrial.gate.checks.mutants import kinds
from seatrial.gate.checks.mutants.mutation import Mutator
from seatrial.gate.experiments.experiment import Planner

BUILT_IN = {found.name: found.mutate for found in defined_in(kinds, Mutator)}
MUTATORS = Registry("mutator", BUILT_IN)
PLANNERS = defined_in(kinds, Planner)
