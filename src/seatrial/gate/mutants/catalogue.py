"""Every mutator, by name."""

from seatrial.gate.mutants import omissions
from seatrial.gate.mutants.data import mutate_data
from seatrial.gate.mutants.database import mutate_databases
from seatrial.gate.mutants.mutation import Mutator
from seatrial.gate.mutants.other_code import mutate_other_code
from seatrial.gate.mutants.python_code import mutate_python
from seatrial.registry import Registry

BUILT_IN: dict[str, Mutator] = {
    "files": omissions.leave_out_files,
    "hunks": omissions.leave_out_hunks,
    "python": mutate_python,
    "other-code": mutate_other_code,
    "data": mutate_data,
    "sqlite": mutate_databases,
    "binary": omissions.cut_binaries,
    "bystanders": omissions.damage_bystanders,
}
MUTATORS = Registry("mutator", BUILT_IN)
