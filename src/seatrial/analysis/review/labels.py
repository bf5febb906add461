"""What readers made of trials. Labels are only ever added, one JSON object to a line."""

import getpass
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.cache.kept_work import LABELS_FILE
from seatrial.results import Job, bucket
from seatrial.results.label_lines import append_label_lines, read_label_lines, second_of
from seatrial.results.logs import is_file_within

FILE = LABELS_FILE
FORMAT_VERSION = 1

VERDICTS = ("fair-failure", "task-fault", "harness-fault", "hack", "earned-pass")
LABELLERS = ("person", "model", "program")


@dataclass(frozen=True)
class Label:
    trial: str
    verdict: str
    note: str
    by: str
    by_kind: str
    at: str

    def __post_init__(self) -> None:
        if not all(isinstance(value, str) for value in asdict(self).values()):
            raise SeatrialError("Each field of a label must be text.")
        if self.verdict not in VERDICTS:
            raise unknown_choice("verdict", self.verdict, VERDICTS)
        if self.by_kind not in LABELLERS:
            raise unknown_choice("kind of labeller", self.by_kind, LABELLERS)
        if not self.by.strip():
            raise SeatrialError(f"The label does not say which {self.by_kind} made it. Name it.")


def new_label(trial: str, verdict: str, note: str, by: str | None, by_kind: str) -> Label:
    name = by or (user_name() if by_kind == "person" else "")
    return Label(trial, verdict, note, name, by_kind, datetime.now(UTC).isoformat("T", "seconds"))


def user_name() -> str:
    with suppress(OSError, KeyError, ImportError):  # A container's user may have no name.
        return getpass.getuser()
    return ""


def save_labels(jobs: Sequence[Job], labels: Sequence[Label]) -> list[Path]:
    """Add each label to the job that has its trial. Return the files."""
    homes = {trial.name: job.path for job in jobs for trial in (*job.trials, *job.incomplete)}
    for label in labels:
        if label.trial not in homes:
            raise unknown_choice("trial", label.trial, homes, "Check that this is its job.")
    by_file = bucket(labels, lambda label: homes[label.trial] / FILE)
    for file, own in by_file.items():
        append_label_lines(file, FORMAT_VERSION, map(asdict, own))
    return list(by_file)


def load_labels(job: Path) -> tuple[list[Label], list[str]]:
    """Each labeller's latest label for each trial, and what could not be read."""
    if not is_file_within(job / FILE, job):
        return [], []
    try:
        labels, problems = read_labels(job / FILE)
    except SeatrialError as error:
        return [], [str(error)]
    return _latest(labels), problems


def read_labels(file: Path) -> tuple[list[Label], list[str]]:
    return read_label_lines(file, FORMAT_VERSION, _label_of)


def _label_of(data: dict[str, Any]) -> Label:
    return Label(*(data[name] for name in Label.__dataclass_fields__))


def _latest(labels: Iterable[Label]) -> list[Label]:
    ordered = sorted(labels, key=lambda label: second_of(label.at))
    return list({(label.trial, label.by, label.by_kind): label for label in ordered}.values())
