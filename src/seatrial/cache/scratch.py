"""Folders for work in progress, which the next run removes if their process was killed."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from seatrial.cache.owner import Owner

_FOLDER = "scratch"


@contextmanager
def scratch_folder(cache_dir: Path) -> Iterator[Path]:
    with closing(Owner(cache_dir)) as owner:
        folder = cache_dir / _FOLDER / owner.name
        folder.mkdir(parents=True, mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def remove_dead_scratch(cache_dir: Path) -> list[Path]:
    if not (folders := list((cache_dir / _FOLDER).glob("*"))):
        return []
    with closing(Owner(cache_dir)) as judge:
        dead = [folder for folder in folders if judge.is_dead(folder.name)]
    for folder in dead:
        shutil.rmtree(folder, ignore_errors=True)
    return dead
