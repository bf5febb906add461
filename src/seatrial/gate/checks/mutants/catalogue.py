"""Every mutator, by name."""

from seatrial._util.registry import Registry
from seatrial.gate.checks.mutants.kinds import omissions
from seatrial.gate.checks.mutants.kinds.data import mutate_data
from seatrial.gate.checks.mutants.kinds.database import mutate_databases
from seatrial.gate.checks.mutants.kinds.middle import change_middles
from seatrial.gate.checks.mutants.kinds.other_code import mutate_other_code
from seatrial.gate.checks.mutants.kinds.python_code import mutate_python
from seatrial.gate.checks.mutants.mutation import Mutator

BUILT_IN: dict[str, Mutator] = {
    "files": omissions.leave_out_files,
    "hunks": omissions.leave_out_hunks,
    "python": mutate_python,
    "other-code": mutate_other_code,
    "data": mutate_data,
    "sqlite": mutate_databases,
    "binary": omissions.cut_binaries,
    "middle": change_middles,
    "bystanders": omissions.damage_bystanders,
}
MUTATORS = Registry("mutator", BUILT_IN)
