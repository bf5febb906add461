"""Lookups that stay quick when thousands of facts are each compared with thousands of others."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Generic, TypeVar

K = TypeVar("K")

WORD = re.compile(r"\w+")
_SEARCHES_WORTH_AN_INDEX = 50
_NEIGHBOURS = 100


def has_word(text: str, word: str) -> bool:
    start = text.find(word)
    while start >= 0 and word:
        before, after = text[start - 1 : start], text[start + len(word) : start + len(word) + 1]
        if not (_joins(before, word[0]) or _joins(after, word[-1])):
            return True
        start = text.find(word, start + 1)
    return False


def _joins(one: str, other: str) -> bool:
    return bool(one) and all(character.isalnum() or character == "_" for character in one + other)


class Texts(Generic[K]):
    """Texts by their keys. A few searches read them all, and later ones use an index."""

    def __init__(self, texts: Mapping[K, str]) -> None:
        self._texts, self._searches = texts, 0

    def having(self, word: str) -> Iterator[K]:
        """Those for which `has_word` holds, in order."""
        self._searches += 1
        parts = WORD.findall(word) if self._searches > _SEARCHES_WORTH_AN_INDEX else ()
        keys = min((self._index.get(part, []) for part in parts), key=len, default=self._texts)
        is_sure = list(parts) == [word]
        return (key for key in keys if is_sure or has_word(self._texts[key], word))

    @cached_property
    def _index(self) -> dict[str, list[K]]:
        index = defaultdict(list)
        for key, text in self._texts.items():
            for word in set(WORD.findall(text)):
                index[word].append(key)
        return index


class Paths:
    """POSIX paths, compared by name alone, as `is_within` does."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)

    def any_within(self, folder: str) -> bool:
        return folder in self._paths or folder.rstrip("/") in self._parents

    def any_below(self, folder: str) -> bool:
        return folder in self._parents

    def holding(self, path: str) -> list[str]:
        """Those that are the path, or a folder above it."""
        above = (f"{parent}{end}" for parent in _parents_of(path) for end in ("", "/"))
        return [folder for folder in (path, *above) if folder in self._paths]

    @cached_property
    def _parents(self) -> set[str]:
        return {parent for path in self._paths for parent in _parents_of(path)}


def _parents_of(path: str) -> Iterator[str]:
    return (path[: slash.start()] for slash in re.finditer("/", path))


def closest(name: str, in_order: Sequence[str], cutoff: float) -> str | None:
    """The likest of some sorted names. Of very many, only those that sort near it are compared."""
    start = max(0, min(bisect(in_order, name) - _NEIGHBOURS, len(in_order) - 2 * _NEIGHBOURS))
    near = in_order[start : start + 2 * _NEIGHBOURS]
    return next(iter(get_close_matches(name, near, n=1, cutoff=cutoff)), None)
