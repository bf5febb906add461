"""Finding tasks that are nearly the same, without comparing every pair."""

import re
import zlib
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from seatrial.lint.facts.sources import Sources
from seatrial.results import bucket
from seatrial.task import TaskFolder
from seatrial.validity.results import Pattern

Likeness = tuple[float | None, float | None]

ON_AVERAGE, IN_EACH = 0.6, 0.35
"""How much two tasks must share of their instructions, and of their other files."""

# What more tasks than this share is a template, and says nothing of any two of them.
_BOILERPLATE_TASKS = 12
_PHRASE_WORDS = 3
_MAX_HASHES = 600
_LINES_OF_A_FILE = 2_000
_MAX_FILES = 200


@dataclass(frozen=True)
class Sketch:
    """Hashes of the instruction's phrases, and of the lines of the tests and the environment."""

    words: bytes
    files: bytes


def sketch_of(task: TaskFolder, sources: Sources) -> Sketch:
    words = re.findall(r"\w+", task.instruction.lower())
    starts = range(max(1, len(words) - _PHRASE_WORDS + 1))
    phrases = (" ".join(words[n : n + _PHRASE_WORDS]).encode(errors="replace") for n in starts)
    names = [name for folder in ("tests", "environment", "steps") for name in sources.below(folder)]
    lines = (line for name in names[:_MAX_FILES] for line in _lines(sources.head(name)))
    return Sketch(_smallest_hashes(phrases), _smallest_hashes(lines))


def near_duplicates(sketches: Mapping[str, Sketch]) -> list[Pattern]:
    # Exact copies count once, or enough of them would pass for a template.
    copies = list(bucket(sketches, sketches.__getitem__).values())
    if not copies:
        return []
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    distinct = [sketches[names[0]] for names in copies]
    words, files = _Overlap([s.words for s in distinct]), _Overlap([s.files for s in distinct])
    close = words.pairs_from(ON_AVERAGE) | files.pairs_from(ON_AVERAGE)
    likeness = {pair: (words.likeness(*pair), files.likeness(*pair)) for pair in close}
    links = {pair: both for pair, both in likeness.items() if _is_enough(both)}
    ends = [one for one, _ in links], [other for _, other in links]
    graph = coo_array(([1] * len(links), ends), shape=(len(copies), len(copies)))
    labels = connected_components(graph, directed=False)[1]
    own_links = bucket(links, lambda pair: labels[pair[0]])
    patterns = []
    for label, members in bucket(range(len(copies)), labels.__getitem__).items():
        names = tuple(name for member in members for name in copies[member])
        if len(names) > 1:
            message = _message([links[pair] for pair in own_links.get(label, ())])
            patterns.append(Pattern("near-duplicates", message, names))
    return sorted(patterns, key=lambda pattern: -len(pattern.tasks))


def _is_enough(likeness: Likeness) -> bool:
    known = [share for share in likeness if share is not None]
    return min(known) >= IN_EACH and fmean(known) >= ON_AVERAGE


def _message(links: Sequence[Likeness]) -> str:
    words, files = min(links, key=lambda link: fmean(filter(None, link)), default=(1.0, 1.0))
    shares = ["only the template" if one is None else f"{one:.0%}" for one in (words, files)]
    lead = "The least alike of the close pairs shares" if len(links) > 1 else "They share"
    return f"{lead} {shares[0]} of the instruction, and {shares[1]} of the tests and environment."


class _Overlap:
    """How much any two sets share, once the boilerplate is gone."""

    def __init__(self, sets: Sequence[bytes]) -> None:
        import numpy as np
        from scipy.sparse import csr_array, triu

        hashes = np.frombuffer(b"".join(sets), dtype=np.uintc)
        owners = np.repeat(np.arange(len(sets)), [len(one) // hashes.itemsize for one in sets])
        _, columns, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        # In a small set, a template is what most tasks have. Two or three may be true copies.
        is_own = counts[columns] <= min(_BOILERPLATE_TASKS, max(3, len(sets) // 2))
        cells = np.ones(int(is_own.sum()), dtype=np.int32), (owners[is_own], columns[is_own])
        matrix = csr_array(cells, shape=(len(sets), len(counts) + 1))
        self._sizes: Any = matrix.sum(axis=1)
        self._shared: Any = triu(matrix @ matrix.T, k=1, format="csr")

    def pairs_from(self, least: float) -> set[tuple[int, int]]:
        cells = self._shared.tocoo()
        union = self._sizes[cells.row] + self._sizes[cells.col] - cells.data
        close = cells.data >= least * union
        return set(zip(cells.row[close].tolist(), cells.col[close].tolist(), strict=True))

    def likeness(self, one: int, other: int) -> float | None:
        """Jaccard's index. None for two that hold nothing but boilerplate."""
        shared = int(self._shared[one, other])
        union = int(self._sizes[one] + self._sizes[other]) - shared
        return shared / union if union else None


def _lines(data: bytes) -> list[bytes]:
    if b"\0" in data:
        return [data]
    return [line.strip() for line in data.split(b"\n", _LINES_OF_A_FILE) if line.strip()]


def _smallest_hashes(pieces: Iterable[bytes]) -> bytes:
    """The smallest are a fair sample, and the same one for two tasks that share the pieces."""
    return array("I", sorted(set(map(zlib.crc32, pieces)))[:_MAX_HASHES]).tobytes()
