"""Running saved notebooks again, to see whether what they record still holds."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, short_path
from seatrial._util.plain_text import plain
from seatrial._util.threads import run_each
from seatrial.batch.differences import NotebookChange, changes_between, findings_in
from seatrial.batch.execute import NotebookRequest, first_error
from seatrial.batch.folder import EDITED, stamp_of
from seatrial.batch.inputs import BATCH_FILE, paths_named
from seatrial.batch.notebooks import Notebook, cleared, declared_parameters, read_notebook
from seatrial.batch.places import place_for
from seatrial.batch.records import require_known_results
from seatrial.gate.run import jobs_dir_of_checks
from seatrial.settings import Settings
from seatrial.task import looks_like_task
from seatrial.task.loader import NEVER_SEARCHED
from seatrial.views.json_data import Data
from seatrial.views.phrases import count


@dataclass(frozen=True)
class Verified:
    path: Path
    status: Literal["holds", "changed", "error", "pending"] = "pending"
    n_compared: int = 0
    changes: tuple[NotebookChange, ...] = ()
    error: str | None = None


def find_notebooks(paths: Sequence[Path]) -> list[Path]:
    """A path with no notebook in it is kept, to be refused."""
    found = (file for path in paths for file in list(_notebooks_below(path)) or [path])
    return list(dict.fromkeys(map(absolute, found)))


def verify(
    files: Sequence[Path],
    inputs: Sequence[Path],
    settings: Settings,
    seconds: float,
    finished: Callable[[Verified], None],
) -> None:
    """No notebook is written to."""
    cancel = Cancel()

    def work(file: Path) -> Verified:
        try:
            saved = _read_saved(file)
            folder, own = _surroundings(saved, file)
        except SeatrialError as error:
            return Verified(file, "error", error=str(error))
        needed = tuple(dict.fromkeys(map(absolute, (*own, *inputs))))
        # Not a temporary folder: a check remembers its trials, as the proof of a task's history.
        jobs = jobs_dir_of_checks(settings) / f"verify-{secrets.token_hex(4)}"
        order = NotebookRequest(
            cleared(saved), None, folder, needed, jobs, place.variables, seconds
        )
        fresh = place.execute(order, cancel)
        if fresh.status == "error":
            return Verified(file, "error", error=fresh.error)
        compared, changes = changes_between(saved, fresh.notebook)
        return Verified(file, "changed" if changes else "holds", compared, tuple(changes))

    with place_for(settings, len(files)) as place:
        run_each(files, work, place.at_once, cancel, finished=finished)


def verified_data(verified: Verified) -> Data:
    return {**asdict(verified), "path": str(verified.path)}


def verified_lines(every: Sequence[Verified]) -> Iterator[str]:
    for item in every:
        counts = f"{item.n_compared - len(item.changes)} of {item.n_compared} results hold"
        has_stopped = any(change.what == "error" for change in item.changes)
        detail = "" if has_stopped or not item.n_compared else f"  {counts}"
        yield plain(f"{item.status:<8}{item.error or short_path(item.path) + detail}")
        for change in item.changes:
            yield plain(f"  {change.what}\n    was: {change.recorded!r}\n    now: {change.now!r}")
    holding = sum(item.status == "holds" for item in every)
    yield f"The results still hold in {holding} of {count(len(every), 'notebook')}."


def _notebooks_below(top: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(".ipynb"))
        # A notebook in a task or a trial is an agent's material, and must not run on the host.
        folders[:] = sorted(name for name in folders if _is_searched(Path(parent, name)))


def _is_searched(folder: Path) -> bool:
    is_hidden = folder.name[0] == "." or folder.name in NEVER_SEARCHED
    is_of_a_job = any(os.path.lexists(folder / name) for name in ("result.json", "trial.log"))
    is_replaced = folder.name == EDITED and (folder.parent / BATCH_FILE).exists()
    return not (is_hidden or is_of_a_job or is_replaced or looks_like_task(folder))


def _read_saved(file: Path) -> Notebook:
    shown = short_path(file)
    if file.is_dir():
        raise SeatrialError(f"{shown} holds no notebook. Give a batch's folder, or a .ipynb file.")
    saved = read_notebook(file)
    require_known_results(saved, file)
    if stamp_of(saved, file).get("status") == "error":
        raise SeatrialError(f"{shown} is from a run that broke off. Run its batch again.")
    if not findings_in(saved) and not first_error(saved):
        raise SeatrialError(f"{shown} has no saved results to verify. Run it, and save it.")
    return saved


def _surroundings(saved: Notebook, file: Path) -> tuple[Path, list[Path]]:
    """The folder that a notebook ran in, and its inputs."""
    stamp = stamp_of(saved, file)
    folder = (file.parent / str(stamp.get("folder", "."))).resolve()
    if not folder.is_dir():
        raise SeatrialError(f"{short_path(file)} ran in {folder}, which is gone. Put it back.")
    if not stamp:
        return folder, list(paths_named(declared_parameters(saved), folder))
    inputs = [absolute(folder / str(name)) for name in stamp.get("inputs", ())]
    if lost := next((path for path in inputs if not path.exists()), None):
        raise SeatrialError(
            f"{short_path(file)} read {short_path(lost)}, which is gone. "
            "Put it back, or keep the batch where it was beside its inputs."
        )
    return folder, inputs
