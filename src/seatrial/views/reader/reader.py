"""Every page of some jobs, by name. ``frontend/src/reader/source.ts`` is the browser's side."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import permutations
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial._util.plain_text import first_few
from seatrial.analysis.comparison import Comparison, compare_sides
from seatrial.analysis.outcomes.run import Outcomes
from seatrial.analysis.outcomes.selection import measure_jobs
from seatrial.analysis.pass_mark import require_pass_mark
from seatrial.analysis.review import labels
from seatrial.analysis.review.run import Review, TrialReview, gather, review_trial
from seatrial.analysis.sides import possible_sides
from seatrial.analysis.summary import Stats, summarise
from seatrial.judge.answers import Basis
from seatrial.results import Job, Trial
from seatrial.results.job_folder import find_jobs, fingerprint, job_names, read_job
from seatrial.results.logs import phase_folders
from seatrial.results.regrades import counted_once
from seatrial.results.trajectory.files import FILE
from seatrial.views.analysis import render_analysis, trial_id
from seatrial.views.comparison import comparison_view
from seatrial.views.outcomes import outcomes_view
from seatrial.views.reader.grid import grid_view
from seatrial.views.reader.trial import TrialPages
from seatrial.views.review import review_view
from seatrial.views.stats import stats_view
from seatrial.views.tables import csv_text

_OPEN_TRIALS = 2
_COMPARISONS_IN_A_FILE = 60

Result = list[Job] | Stats | Review | Outcomes | Comparison


@dataclass(frozen=True)
class NewLabel:
    id: str
    verdict: str
    note: str
    by: str


class Reader:
    """Any thread may ask for a page. A trajectory is read only when a page needs it."""

    def __init__(
        self,
        paths: Sequence[Path],
        pass_at: float | None = None,
        tasks: Sequence[Path] = (),
        vet: Callable[[Path], None] = lambda _: None,
    ) -> None:
        """``vet`` raises for a task whose rubric may not be read."""
        self._basis = Basis(vet=vet)
        require_pass_mark(pass_at)
        self.paths = [absolute(path) for path in find_jobs(paths)]
        self._names = job_names(self.paths)
        self.jobs: list[Job] = []
        self.pooled: list[Job] = []
        """The same, with each regraded attempt once. Its earlier verdicts can still be compared."""
        self.trials: dict[str, Trial] = {}
        self._pass_at, self._tasks = pass_at, [absolute(task) for task in tasks]
        self._lock = threading.RLock()
        self._version = ""
        self._open: dict[Path, TrialPages] = {}
        self._reviewed: dict[Path, TrialReview] = {}
        self._outcomes: Outcomes | None = None
        self._refresh()

    @property
    def title(self) -> str:
        return first_few(list(self._names.values()), 1)

    def answer(self, page: str, label: NewLabel | None = None) -> str:
        """Save the label, if there is one, and then give the page."""
        with self._lock:
            if label:
                self._save(label)
            return self._page(page)

    def saved_view(self, opened: Sequence[str]) -> str:
        """Plain HTML of the trials with these IDs, or else of the grid."""
        with self._lock:
            reviewed = [self._review(self.trials[key]) for key in opened if key in self.trials]
            if not reviewed:
                return grid_view(self.pooled, self._pass_at, in_reader=False)
            labelled = gather(self.jobs, reviewed).trials
            return render_analysis("reader/saved_trials", reviewed=labelled, jobs=self._names)

    def page_names(self) -> Iterator[str]:
        """All that an offline copy needs. Ask for each in turn: that reads each trajectory once."""
        for key, trial in self.trials.items():
            yield from (f"trial/{key}", f"flags/{key}")
            yield from (f"steps/{key}/{n}" for n in range(1, self._opened(trial).batches))
        compared = [f"compare/{a}/{b}" for a, b in self._comparable()[:_COMPARISONS_IN_A_FILE]]
        for name in ("grid", "stats", "review", "outcomes", *compared):
            yield from (name, f"csv/{name}")
        yield from ("frame", "sides", "status")

    def _comparable(self) -> list[tuple[int, int]]:
        """The pairs of sides that have a task in common, by position."""
        tasks = [{trial.task for trial in side.trials} for side in possible_sides(self.jobs)]
        return [(a, b) for a, b in permutations(range(len(tasks)), 2) if tasks[a] & tasks[b]]

    def _page(self, name: str) -> str:
        match name.split("/"):
            case ["status"]:
                return self._status()
            case ["frame"]:
                return render_analysis("reader/frame", title=self.title)
            case ["sides"]:
                first = next(iter(self._comparable()), (0, 1))
                return render_analysis("reader/sides", sides=possible_sides(self.jobs), first=first)
            case ["csv", *parts]:
                return csv_text(self._result(parts))
            case [("trial" | "flags" | "steps") as part, key, *rest] if key in self.trials:
                return self._trial_page(part, self.trials[key], rest)
            case parts:
                return self._view(self._result(parts))

    def _save(self, label: NewLabel) -> None:
        if label.id not in self.trials:
            raise SeatrialError("That trial is no longer in the job. Open the job again.")
        trial = self.trials[label.id]
        made = labels.new_label(trial.name, label.verdict, label.note, label.by, "person")
        labels.save_labels([job for job in self.jobs if job.path == trial.path.parent], [made])

    def _read(self, path: Path) -> Job:
        return read_job(path, self._tasks)

    def _refresh(self) -> None:
        version = "".join(map(fingerprint, self.paths))
        if version != self._version:
            self.jobs = [self._read(path) for path in self.paths]
            self.pooled = counted_once(self.jobs)
            self.trials = {
                trial_id(t): t for job in self.jobs for t in (*job.trials, *job.incomplete)
            }
            self._version, self._outcomes = version, None

    def _status(self) -> str:
        self._refresh()
        ids = {trial.path: key for key, trial in self.trials.items()}
        saved = [
            {"id": ids.get(job.path / label.trial), **asdict(label)}
            for job in self.jobs
            for label in labels.load_labels(job.path)[0]
        ]
        status = {
            "version": self._version,
            # A result that looks damaged may only be half written.
            "running": any(job.unfinished or job.incomplete for job in self.jobs),
            "growth": sum(_trajectory_bytes(t) for job in self.jobs for t in job.incomplete),
            "labels": saved,
            "user": labels.user_name(),
        }
        return json.dumps(status)

    def _result(self, name: list[str]) -> Result:
        match name:
            case ["grid"]:
                return self.pooled
            case ["stats"]:
                return summarise(self.pooled, self._pass_at)
            case ["review"]:
                reviewed = [self._review(trial) for job in self.pooled for trial in job.trials]
                return gather(self.pooled, reviewed, pass_at=self._pass_at)
            case ["outcomes"]:
                self._outcomes = self._outcomes or measure_jobs(self.pooled, {}, self._tasks)
                return self._outcomes
            case ["compare", first, second]:
                sides = {str(place): side for place, side in enumerate(possible_sides(self.jobs))}
                if first != second and {first, second} <= sides.keys():
                    pair = sides[first], sides[second]
                    return compare_sides(*pair, task_paths=self._tasks, pass_at=self._pass_at)
                raise SeatrialError("There is nothing to compare. Choose two different sides.")
        raise SeatrialError(f"There is no page {'/'.join(name):.80}. Open the job again.")

    def _view(self, result: Result) -> str:
        match result:
            case Stats():
                return stats_view(result, in_reader=True)
            case Review():
                return review_view(result, in_reader=True)
            case Outcomes():
                return outcomes_view(result, in_reader=True)
            case Comparison():
                return comparison_view(result, in_reader=True)
            case _:
                return grid_view(result, self._pass_at)

    def _trial_page(self, part: str, trial: Trial, rest: list[str]) -> str:
        if part == "trial":
            self._open.pop(trial.path, None)  # A running trial's trajectory grows.
            job = self._names[trial.path.parent] if len(self.paths) > 1 else ""
            return self._opened(trial).first_screen(self._pass_at, self._basis, job)
        if part == "flags":
            return render_analysis("reader/flags", reviewed=self._review(trial))
        return self._opened(trial).batch(int(rest[0]) if rest and rest[0].isdecimal() else 0)

    def _opened(self, trial: Trial) -> TrialPages:
        pages = self._open.pop(trial.path, None) or TrialPages(trial, trial.trajectory)
        self._open = dict([*self._open.items(), (trial.path, pages)][-_OPEN_TRIALS:])
        return pages

    def _review(self, trial: Trial) -> TrialReview:
        known = self._reviewed.get(trial.path)
        if known is None or known.trial != trial or trial.reward is None:
            pages = self._open.get(trial.path)
            trajectory = pages.trajectory if pages and pages.trial == trial else trial.trajectory
            self._reviewed[trial.path] = review_trial(trial, trajectory, self._pass_at)
        return self._reviewed[trial.path]


def _trajectory_bytes(trial: Trial) -> int:
    with suppress(OSError):
        return sum((path / FILE).stat().st_size for path in phase_folders(trial.path, "agent"))
    return 0
