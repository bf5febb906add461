"""What readers made of trials. Labels are only ever added, one JSON object to a line."""

import getpass
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from seatrial.errors import SeatrialError, advice_on, describe_os_error, unknown_choice
from seatrial.files import append_lines, read_text, require_version, short_path
from seatrial.runs.logs import is_file_within
from seatrial.runs.records import Job, bucket

FILE = "seatrial-labels.jsonl"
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
        _append(file, own)
    return list(by_file)


def _append(file: Path, labels: Sequence[Label]) -> None:
    if os.path.lexists(file) and not is_file_within(file, file.parent):
        raise SeatrialError(f"{short_path(file)} is not a file inside the job. Remove it.")
    lines = [json.dumps({"version": FORMAT_VERSION, **asdict(label)}) for label in labels]
    try:
        append_lines(file, lines)
    except OSError as error:
        advice = advice_on(error, "Copy the job to a folder that you can write.")
        cause = describe_os_error(error)
        raise SeatrialError(f"{cause} The label was not saved. {advice}") from error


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
    labels, problems = [], []
    for number, line in enumerate(read_text(file).split("\n"), 1):
        try:
            if line.strip():
                labels.append(_parsed(line, file))
        except (ValueError, LookupError, TypeError, RecursionError, SeatrialError) as error:
            problems.append(f"{short_path(file)}:{number} is not a label ({error}). Correct it.")
    return labels, problems


def _parsed(line: str, file: Path) -> Label:
    data = json.loads(line)
    require_version(file, data["version"], FORMAT_VERSION)
    return Label(*(data[name] for name in Label.__dataclass_fields__))


def _latest(labels: Iterable[Label]) -> list[Label]:
    ordered = sorted(labels, key=lambda label: label.at[:19])  # UTC, to the second.
    return list({(label.trial, label.by, label.by_kind): label for label in ordered}.values())
