"""A rule about keys and columns that the tests read and the instruction never gives."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from seatrial.lint.alignment.provenance import is_a_tools
from seatrial.lint.alignment.stated import (
    is_agents_work,
    is_data,
    is_from_a_service,
    is_given,
    is_input,
    near_match,
)
from seatrial.lint.alignment.unstated import unstated_hit
from seatrial.lint.facts.observations import HOLE, Fact
from seatrial.lint.facts.outputs import stated_fields
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule

# An answer that serves as a key is mostly a proper name, a date, a path or a numbered ID.
_FIELD_NAME = re.compile(r"_?[a-z][a-z0-9]*((_[a-z0-9]+)*|([A-Z][a-z0-9]*)+)(?<!\d)")
_ENDS_IN_A_TERM = re.compile(
    r"([a-z_]+_)?((sha|md|crc|blake|utf|base|ipv|iso|log|top|u?int|float)_?\d+"
    r"|p(25|50|75|9\d+)|[frl][12]|q[13])"
)
_CONFIGURATION = re.compile(r"(\.(ya?ml|toml|ini|conf|cfg|xml)|(package|config|lock)\.json)$")
_QUOTES_A_KEY = r'`<?\w+>?`|<\w+>|"\w+" ?:|\bkeys?\b|```\w+ \w+:'


class _Record(NamedTuple):
    """The keys that the tests read side by side."""

    keys: frozenset[str]
    has_a_stated_key: bool
    has_a_stated_compound: bool


@rule("alignment", "warning", merges=True)
def unstated_key(stage: Stage) -> Iterator[Hit]:
    """The tests read a key or a column that the instruction never names.

    A right answer under another name fails. It is a note if the starter files show the name, or in
    a configuration file for which the instruction quotes no key, as its tool has a schema. Keys
    that look like answers (names, dates, IDs, or values from the input) are never reported, and
    neither are those of a tool that the instruction names.

    Bad `instruction.md`:

        Write the orders' sum to `/app/summary.json`, as `{"sum": N}`.

    Good `instruction.md`:

        Write the orders' sum to `/app/summary.json`, as `{"total": N}`.
    """
    facts = [fact for fact in stage.seen.of("key") if is_agents_work(stage, fact.origin)]
    facts = [fact for fact in facts if not is_from_a_service(stage, fact.origin)]
    taken = frozenset(fact.value for fact in facts)
    facts = [f for f in facts if _is_stated(stage, f.value) or not is_a_tools(stage, f, f.value)]
    records = _records(stage, facts)
    # Keys that an example shows and the tests never read may be samples of a mapping's.
    has_samples = len({f.name for f in stated_fields(stage.told) if f.is_sample} - taken) > 1
    for fact in facts:
        if not _is_stated(stage, fact.value) and _is_part_of_a_schema(
            stage, fact, records[fact.origin, fact.keys], has_samples=has_samples
        ):
            doing = f'The tests read "{fact.value}" from {fact.origin}'
            is_configuration = _CONFIGURATION.search(str(fact.origin))
            is_standard = is_configuration and not stage.told.says(_QUOTES_A_KEY)
            yield unstated_hit(stage, fact, doing, taken, "note" if is_standard else None)


def _is_stated(stage: Stage, key: str) -> bool:
    return stage.told.names(key) or (
        key.isalpha() and key.islower() and key in stage.told.words_in_lower_case
    )


def _records(stage: Stage, facts: list[Fact]) -> dict[object, _Record]:
    keys = defaultdict(set)
    for fact in facts:
        keys[fact.origin, fact.keys].add(fact.value)
    records: dict[object, _Record] = {}
    for place, names in keys.items():
        stated = [name for name in names if _is_stated(stage, name)]
        records[place] = _Record(frozenset(names), bool(stated), "_" in "".join(stated))
    return records


def _is_part_of_a_schema(stage: Stage, fact: Fact, record: _Record, *, has_samples: bool) -> bool:
    """As opposed to an answer that serves as a key, such as the winner's name."""
    key, told = fact.value, stage.told
    if HOLE in key or is_given(stage, key) or is_data(stage, key):
        return False
    if fact.file is not None and is_input(stage, fact.file):
        return False
    is_in_a_record = fact.how == "sql" or record.has_a_stated_key
    is_a_name = _FIELD_NAME.fullmatch(key) or _ENDS_IN_A_TERM.fullmatch(key)
    if not is_a_name:  # Such as "Total Sum", beside a stated "total_sum".
        is_words = re.fullmatch(r"[A-Za-z][A-Za-z _-]+", key)
        return bool(is_in_a_record and is_words and near_match(key, told, record.keys))
    is_compound = not key.isalpha() or not key.islower()
    if told.describes_a_mapping:
        return record.has_a_stated_compound or (is_in_a_record and is_compound)
    is_in_a_mapping = fact.keys and has_samples
    return is_in_a_record or not (is_in_a_mapping or (fact.how == "expected" and not is_compound))
