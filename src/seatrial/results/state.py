"""The final state that a task chose to record, and the artifacts that its trial saved."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from seatrial._util.files import require_version
from seatrial.results.fields import read_object
from seatrial.results.logs import is_file_within, phase_folders

FILE = "state.json"
FORMAT_VERSION = 1

_VERSION_KEY, _ARTIFACTS_KEY = "state_version", "artifacts"
# The second is where an older Harbor put what was in /logs/artifacts.
_AMONG_ARTIFACTS = (f"/logs/artifacts/{FILE}", f"/{FILE}")


class State(Mapping[str, Any]):
    """The keys of ``state.json``, and ``artifacts``: each saved file, by its path in the container.

    It is read on first use, so that a damaged file spoils only the measurements that need it.
    """

    def __init__(self, trial_folder: Path) -> None:
        self._folder = trial_folder

    def __getitem__(self, key: str) -> Any:
        return self._artifacts if key == _ARTIFACTS_KEY else self._recorded[key]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._recorded, _ARTIFACTS_KEY: None})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"State({self._folder.name!r})"

    @cached_property
    def _recorded(self) -> dict[str, Any]:
        # The verifier's comes first, since the agent can write to /logs/artifacts.
        written = [folder / FILE for folder in phase_folders(self._folder, "verifier")]
        file = next((path for path in reversed(written) if os.path.lexists(path)), None)
        file = file or next(filter(None, map(self._artifacts.get, _AMONG_ARTIFACTS)), None)
        if file is None:
            return {}
        data = read_object(file, self._folder)
        require_version(file, data.pop(_VERSION_KEY, FORMAT_VERSION), FORMAT_VERSION)
        return data

    @cached_property
    def _artifacts(self) -> dict[str, Path]:
        found = {}
        for top in phase_folders(self._folder, "artifacts"):
            for parent, _, names in os.walk(top):
                for file in (Path(parent, name) for name in sorted(names)):
                    if file != top / "manifest.json" and is_file_within(file, self._folder):
                        found[f"/{file.relative_to(top).as_posix()}"] = file
        return found
