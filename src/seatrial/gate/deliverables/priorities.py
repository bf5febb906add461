"""Which files the survey reads, where it cannot read them all."""

import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping

from seatrial._util.tree import is_within, join
from seatrial.gate.checks.cheats.places.place import sounds_like_an_answer
from seatrial.gate.deliverables import formats
from seatrial.task import StepFolder, TaskFolder

MAX_FILE_BYTES = 4 << 20
MAX_PACKED_BYTES = 32 << 20
MAX_TOTAL_BYTES = 64 << 20
MAX_FILES = 20_000
MAX_CHANGES = 3_000
MAX_EXCERPTS = 200

ABSOLUTE_PATH = re.compile(r"(?<![\w/:.<$}~*])(?:/[\w.@+-]*[\w@+-])+")
BY_PRODUCTS = re.compile(
    r"/(\.git|\.cache|\.pytest_cache|node_modules|site-packages)/|-(wal|shm|journal)$"
)
ARCHIVES = ("zip", "tar", "gz", "tgz", "bz2", "xz")

_SMALL_BYTES = 64 << 10
_CROWD = 1_000


class Priorities:
    def __init__(self, task: TaskFolder) -> None:
        stages = [*(task.earlier if isinstance(task, StepFolder) else ()), task]
        code = formats.code_in([*task.upload("tests"), *task.upload("solution")])
        told = "\n".join([*(stage.instruction for stage in stages), code])
        self._names = {word.rstrip(".") for word in re.findall(r"[\w.@+-]+", told)}
        self._folders = {join("/", artifact.source) for artifact in task.config.artifacts}
        self._folders.update(ABSOLUTE_PATH.findall(told))
        self.digest = hashlib.sha256(told.encode(errors="replace")).hexdigest()

    def of_inputs(self, sizes: Mapping[str, int], workdir: str) -> list[str]:
        """Small files come early, since they cost little and an answer is most often one."""
        crowds = Counter(map(posixpath.dirname, sizes))

        def rank(path: str) -> tuple[bool, bool, bool, int]:
            stands_out = self._is_named(path) or sounds_like_an_answer(path)
            is_alone = crowds[posixpath.dirname(path)] < _CROWD
            is_cheap = sizes[path] <= _SMALL_BYTES and (stands_out or is_alone)
            return not is_cheap, not stands_out, not is_within(path, workdir), sizes[path]

        return sorted(sizes, key=rank)

    def of_changes(self, paths: Iterable[str], workdir: str) -> list[str]:
        folders = [folder for folder in self._folders if not is_within(workdir, folder)]

        def rank(path: str) -> tuple[bool, bool, bool]:
            is_by_product = bool(BY_PRODUCTS.search(path))
            is_in_a_named_folder = any(is_within(path, folder) for folder in folders)
            return is_by_product, not self._is_named(path), not is_in_a_named_folder

        return sorted(paths, key=rank)

    def _is_named(self, path: str) -> bool:
        return posixpath.basename(path) in self._names


def is_packed(path: str) -> bool:
    """Whether its name says that it is of no use in part, as an archive or a database is."""
    return formats.suffix_of(path) in ARCHIVES or formats.kind_of(path, None) == "sqlite"


def within_budget(
    paths: Iterable[str], sizes: Mapping[str, int], count: int, packed_bytes: int = MAX_FILE_BYTES
) -> list[str]:
    """The first of these that can be read whole."""
    chosen, total = [], 0
    for path in paths:
        limit = packed_bytes if is_packed(path) else MAX_FILE_BYTES
        if sizes[path] <= limit and total + sizes[path] <= MAX_TOTAL_BYTES:
            chosen.append(path)
            total += sizes[path]
    return chosen[:count]
