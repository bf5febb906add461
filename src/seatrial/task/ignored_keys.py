"""The keys of ``task.toml`` that Harbor passes over without a word, and what was meant."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from seatrial.task.config import AgentTable, ConfigTable, Environment, Package, TaskConfig, Verifier

KeyPath = Sequence[str | int]

_TABLES: dict[str, type[ConfigTable]] = {
    "environment": Environment,
    "verifier": Verifier,
    "agent": AgentTable,
}


class IgnoredKey(NamedTuple):
    path: KeyPath
    advice: str
    is_mistake: bool = True
    """Whether it was clearly meant as one of Harbor's settings."""
    spelling: str | None = None
    """The name that it can safely be changed to."""
    home: KeyPath | None = None
    """The key that it can safely be moved to."""

    @property
    def message(self) -> str:
        return f"Harbor ignores the unknown key {dotted(self.path)}."


def ignored_keys(config: TaskConfig) -> list[IgnoredKey]:
    unknown = [
        _unknown((*path, key), key, table)
        for path, table in _tables(config, ())
        for key in table.model_extra or {}
    ]
    return [*unknown, *_lost_in_metadata(config)]


def dotted(path: KeyPath) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in path).lstrip(".")


def _unknown(path: KeyPath, key: str, table: ConfigTable) -> IgnoredKey:
    home: KeyPath | None
    if key in TaskConfig.model_fields:
        home = None if "steps" in path else (key,)
        return IgnoredKey(
            path, "Move it to the top of the file, above the first [table].", home=home
        )
    if homes := [name for name, model in _TABLES.items() if key in model.model_fields]:
        home = (homes[0], key) if len(homes) == 1 and "steps" not in path else None
        return IgnoredKey(path, f"Did you mean to put it under [{homes[0]}]?", home=home)
    fields = type(table).model_fields
    is_typo = bool(get_close_matches(key, fields, cutoff=0.85))
    if isinstance(table, TaskConfig | Package) and not (is_typo or _holds_settings(table, key)):
        return IgnoredKey(path, "Move it to [metadata].", is_mistake=False, home=("metadata", key))
    for close in get_close_matches(key, fields, n=1):
        is_typo = close in get_close_matches(key, fields, cutoff=0.85)
        is_typo = is_typo and close not in table.model_fields_set
        # The same number in another unit is another setting.
        is_safe = is_typo and not key.endswith(("_gb", "_kb", "_ms", "_min"))
        return IgnoredKey(path, f"Did you mean {close}?", is_typo, close if is_safe else None)
    return IgnoredKey(path, "Remove it or move it to [metadata].", is_mistake=False)


def _holds_settings(table: ConfigTable, key: str) -> bool:
    """A table or a limit under another name is no description of the task."""
    is_a_table = isinstance((table.model_extra or {})[key], dict)
    return is_a_table or bool(re.search("timeout|memory|cpu|gpu|storage|image|network", key))


def _lost_in_metadata(config: TaskConfig) -> Iterator[IgnoredKey]:
    """``[metadata]`` takes any key, so a setting that slips under it is never applied."""
    for key, value in config.metadata.items():
        is_table = key in _TABLES and isinstance(value, dict)
        if is_table and value.keys() & _TABLES[key].model_fields.keys():
            yield IgnoredKey(
                ("metadata", key), f"Move it out of [metadata], to [{key}].", home=(key,)
            )
        elif key == "artifacts" and isinstance(value, list) and not config.artifacts:
            yield _unknown(("metadata", key), key, config)


def _tables(value: object, path: KeyPath) -> Iterator[tuple[KeyPath, ConfigTable]]:
    if isinstance(value, ConfigTable):
        yield path, value
        for name in type(value).model_fields:
            yield from _tables(getattr(value, name), (*path, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _tables(item, (*path, index))
