"""Changing keys of ``task.toml``, with its comments and layout kept."""

import tomllib
from collections.abc import Callable
from typing import Any

from seatrial.task.ignored_keys import KeyPath

_Change = Callable[[Any], None]


def with_value(text: str, key: KeyPath, value: Any) -> str | None:
    """None if the edit would do anything but that."""

    def change(document: Any) -> None:
        _table(document, key[:-1])[key[-1]] = value

    return _changed(text, change)


def with_key_moved(text: str, key: KeyPath, to: KeyPath) -> str | None:
    """None if the new place is taken, or the edit would do anything else."""

    def change(document: Any) -> None:
        source, target = _table(document, key[:-1]), _table(document, to[:-1])
        if to[-1] in target:
            raise KeyError(to[-1])
        target[to[-1]] = source.pop(key[-1])

    return _changed(text, change)


def _table(document: Any, path: KeyPath) -> Any:
    for part in path:
        if isinstance(part, str) and part not in document:
            document[part] = {}
        document = document[part]
    return document


def _changed(text: str, change: _Change) -> str | None:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document, meant = tomlkit.parse(text), tomllib.loads(text)
        change(meant)
        change(document)
        new = tomlkit.dumps(document)
        return new if tomllib.loads(new) == meant else None
    except (TOMLKitError, ValueError, LookupError, TypeError):
        return None
