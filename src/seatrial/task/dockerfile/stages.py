"""Which stages of a Dockerfile a build needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from seatrial.task.dockerfile.parser import Instruction, expand, global_arguments, split_from


def needed_steps(
    instructions: Sequence[Instruction], given: Mapping[str, str], target: str | None = None
) -> list[Instruction]:
    """The steps that lead to ``target``, or to the last stage. BuildKit skips all others.

    Raises KeyError if no stage has that name.
    """
    starts = [index for index, step in enumerate(instructions) if step.keyword == "FROM"]
    stages = [instructions[a:b] for a, b in zip(starts, [*starts[1:], None], strict=False)]
    if len(stages) < 2 and not target:
        return list(instructions)
    arguments = global_arguments(instructions, given)
    froms = [split_from(stage[0], arguments) for stage in stages]
    numbers = {alias: number for number, (_, alias) in enumerate(froms) if alias}
    needed = {numbers[target.lower()] if target else len(stages) - 1}
    numbers |= {str(number): number for number in range(len(stages))}
    for number in reversed(range(len(stages))):
        if number in needed:
            names = [expand(name, arguments) for step in stages[number] for name in step.origins]
            used = (numbers.get(name.lower(), number) for name in (froms[number][0], *names))
            needed.update(other for other in used if other < number)
    renumbered = {str(old): str(new) for new, old in enumerate(sorted(needed))}
    kept = [_renumbered(step, renumbered) for number in sorted(needed) for step in stages[number]]
    return [*instructions[: starts[0]], *kept]


def _renumbered(step: Instruction, numbers: Mapping[str, str]) -> Instruction:
    def change(table: Mapping[str, str]) -> dict[str, str]:
        return {key: numbers.get(v, v) if key == "from" else v for key, v in table.items()}

    return replace(step, flags=change(step.flags), mounts=tuple(map(change, step.mounts)))
