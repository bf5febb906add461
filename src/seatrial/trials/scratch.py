"""Folders for work in progress, which the next run removes if their process was killed."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from seatrial.engines.owner import Owner


@contextmanager
def scratch_folder(cache_dir: Path) -> Iterator[Path]:
    with closing(Owner(cache_dir)) as owner:
        folder = cache_dir / "scratch" / owner.name
        folder.mkdir(parents=True, mode=0o700)
        for other in folder.parent.iterdir():
            if other != folder and owner.is_dead(other.name):
                shutil.rmtree(other, ignore_errors=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
