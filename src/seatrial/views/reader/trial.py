"""One trial: its trajectory, a batch of steps at a time, beside its verdict and its files."""

import base64
import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from seatrial._util.files import short_path
from seatrial.analysis.review.failures import failures_of
from seatrial.analysis.review.labels import VERDICTS
from seatrial.judge.answers import Basis
from seatrial.results import Trial
from seatrial.results.logs import agent_logs, read_log
from seatrial.results.trajectory.files import FILE
from seatrial.results.trajectory.records import Media, Trajectory
from seatrial.views.analysis import render_analysis
from seatrial.views.grades import trial_grades_view
from seatrial.views.jinja import excerpt
from seatrial.views.phrases import reward_text
from seatrial.views.reader.grid import STATUSES, status_of
from seatrial.views.steps import clipped

STEPS_IN_A_BATCH = 50

_MAX_LOG_BYTES = 40_000
_MAX_MEDIA_BYTES = 10 << 20
_MAX_FILES = 50
# None of these can hold a script, or a link that a browser would follow.
_MEDIA_TYPES = frozenset(
    """
    image/png image/jpeg image/gif image/webp
    audio/wav audio/mpeg audio/mp4 audio/aac audio/ogg audio/flac audio/webm
    """.split()
)


@dataclass(frozen=True)
class TrialPages:
    trial: Trial
    trajectory: Trajectory

    @property
    def batches(self) -> int:
        return math.ceil(len(self.trajectory.steps) / STEPS_IN_A_BATCH)

    def first_screen(self, pass_at: float | None, basis: Basis | None = None, job: str = "") -> str:
        """``job`` names its job, where there are several."""
        trial, status = self.trial, status_of(self.trial, pass_at)
        logs = [*agent_logs(trial.path), "trial.log", "exception.txt"]
        return render_analysis(
            "reader/trial",
            data_url,
            trial=trial,
            job=job,
            trajectory=self.trajectory,
            steps=self.trajectory.steps[:STEPS_IN_A_BATCH],
            batches=self.batches,
            status=status,
            mark=STATUSES[status],
            grades=trial_grades_view(trial, basis),
            verdicts=VERDICTS,
            parts=[_verdict(part, pass_at) for part in trial.parts],
            headings=self._headings(),
            logs={name: read_log(trial.path, name, _MAX_LOG_BYTES) for name in logs},
            freeze=self._freeze(),
        )

    def batch(self, number: int) -> str:
        steps = self.trajectory.steps[number * STEPS_IN_A_BATCH :][:STEPS_IN_A_BATCH]
        return render_analysis(
            "reader/batch", data_url, steps=steps, headings=self._headings(), freeze=self._freeze()
        )

    def _freeze(self) -> str:
        return shlex.join(["seatrial", "freeze", short_path(self.trial.path), "--reason", "WHY"])

    def _headings(self) -> dict[str, str]:
        """For the file with which each step of a multi-step trial starts."""
        return {
            f"steps/{step.step}/agent/{FILE}": f"Step {step.step} · {reward_text(step)}"
            for step in self.trial.steps
        }


def _verdict(trial: Trial, pass_at: float | None) -> dict[str, Any]:
    """Of a trial, or of one of its steps."""
    status = status_of(trial, pass_at)
    return {
        "trial": trial,
        "status": status,
        "mark": STATUSES[status],
        "failures": {failure.test: failure for failure in failures_of(trial)},
        "files": list(_files(trial)),
        "verifier_output": clipped(trial.verifier_output, _MAX_LOG_BYTES),
    }


def _files(trial: Trial) -> Iterator[tuple[str, str, str]]:
    """What happened to each file, its path and its text. Harbor keeps only the artifacts."""
    if trial.changes is None:
        saved = trial.state["artifacts"].items()
        files = [("saved", path, str(file.relative_to(trial.path))) for path, file in saved]
    else:
        files = [(change.kind, change.path, f"changes{change.path}") for change in trial.changes]
    for place, (kind, path, name) in enumerate(files):
        yield kind, path, excerpt(trial, name, _MAX_LOG_BYTES) if place < _MAX_FILES else ""


def data_url(media: Media) -> str | None:
    if media.file is None or media.media_type not in _MEDIA_TYPES:
        return None
    try:
        data = media.file.read_bytes() if media.file.stat().st_size <= _MAX_MEDIA_BYTES else None
    except OSError:
        return None
    return f"data:{media.media_type};base64,{base64.b64encode(data).decode()}" if data else None
