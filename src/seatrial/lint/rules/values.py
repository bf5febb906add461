"""Rules about values, modes and owners that the solution chose and the tests insist on."""

import re
from collections.abc import Iterator

from seatrial.lint.alignment.provenance import is_a_tools_settings, is_the_systems
from seatrial.lint.alignment.stated import is_agents_work, is_from_a_service, is_given
from seatrial.lint.facts.indexes import WORD
from seatrial.lint.facts.observations import Fact, shown
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule

# Anything with digits, or longer than this, has most likely been worked out.
_LABEL = re.compile(r"(?!(?i:true|false|null|none)$)[A-Za-z][A-Za-z_/-]{1,30}( [A-Za-z]+){0,2}")
_USUAL_MODES = ("644", "755")
_DESCRIBES_A_MODE = (
    r"(read|writ|access)[ai]ble\b|read.only|\bprivate\b|\bowner\b|\br[w-][x-][r-]|\.ssh\b"
    r"|\b(no|only|nobody)\b[^.]{0,40}\b(can|may) (read|write|access)"
)
_GIVES_A_MODE = r"(mode|permission|chmod)[^.]{0,60}\b(0o?)?[0-7]{3}\b"


@rule("alignment", "warning", merges=True)
def unstated_value(stage: Stage) -> Iterator[Hit]:
    """The tests demand a word that only they and the solution have.

    The agent has nothing to work it out from. Numbers are taken to be answers. It is a note if the
    build may make inputs that lint cannot see.

    Bad `solution/solve.sh`:

        echo '{"total": 1250, "unit": "pence"}' > /app/summary.json

    Bad `instruction.md`:

        Write the `total` and its `unit` to `/app/summary.json`.

    Bad `tests/test_outputs.py`:

        import json

        def test_unit():
            assert json.load(open("/app/summary.json"))["unit"] == "pence"

    Good `instruction.md`:

        Write the `total` and its `unit`, which is `pence`, to `/app/summary.json`.
    """
    for fact in stage.seen.of("answer"):
        if _is_the_solutions_choice(stage, fact) and not _is_visible(stage, fact.value):
            where = f'for "{shown(fact.keys[-1])}" in' if fact.keys else "from"
            demand = f'The tests demand "{fact.value}" {where} {fact.origin}'
            message = f"{demand}, but nothing that the agent can see has that value."
            advice = "Give it in the instruction, or accept any value that is right."
            is_unsure = stage.image.is_opaque or stage.hides_code or stage.compose.sidecars
            yield Hit(fact.place, fact.value, message, advice, "note" if is_unsure else None)


@rule("alignment", "warning", merges=True)
def unstated_mode(stage: Stage) -> Iterator[Hit]:
    """The tests demand a file's mode or owner, and the instruction never gives it.

    The right contents with the usual permissions fail.

    Bad `tests/test_outputs.py`:

        import os

        def test_mode():
            assert os.stat("/app/summary.json").st_mode & 0o777 == 0o640

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`, with mode 640.
    """
    for fact in stage.seen.of("mode", "owner"):
        path = fact.origin.name if fact.origin else ""
        if is_the_systems(path) or path in stage.seen.made or _is_settled(stage, fact):
            continue
        demand = f"The tests demand the {fact.kind} {fact.value} for {fact.origin}"
        message = f"{demand}, but the instruction never gives it."
        advice = "State it in the instruction, or stop checking it."
        yield Hit(fact.place, f"{shown(path)}:{fact.value}", message, advice)


def _is_the_solutions_choice(stage: Stage, fact: Fact) -> bool:
    """A literal of the solution. As the whole of a file, one is more likely the answer."""
    if fact.how != "==" or not _LABEL.fullmatch(fact.value) or (fact.file and not fact.keys):
        return False
    is_agents = is_agents_work(stage, fact.origin) and not is_from_a_service(stage, fact.origin)
    return (
        is_agents and stage.solution.has(fact.value) and not is_a_tools_settings(stage, fact.file)
    )


def _is_visible(stage: Stage, value: str) -> bool:
    """In the instruction, the image or the tests' inputs, in any usual letter case."""
    words = re.split(r"[\W_]+", value.lower())
    if stage.told.names(value) or stage.told.words_in_lower_case.issuperset(words):
        return True
    if value.lower() in stage.told.words_in_lower_case or value in stage.image.first_names:
        return True
    spellings = {value, value.lower(), value.upper(), value.title()}
    if any(stage.image.where(one) or is_given(stage, one) for one in spellings):
        return True
    parts = WORD.findall(value)
    return len(parts) > 1 and all(is_given(stage, part) for part in parts)


def _is_settled(stage: Stage, fact: Fact) -> bool:
    """Whether it is stated, usual, or so already without the solution's doing."""
    told, value, solution = stage.told, fact.value, stage.solution
    if fact.kind == "owner":
        return value == "root" or told.names(value) or solution.lacks(value)
    if value in _USUAL_MODES or told.says(rf"\b(0o?)?{value}\b") or told.says(_DESCRIBES_A_MODE):
        return True
    if told.says(r"permission|\bmodes?\b") and not told.says(_GIVES_A_MODE):
        return True
    return all(map(solution.lacks, ("chmod", "fchmod", "umask", value, f"0{value}", f"0o{value}")))
