"""Lesson 6's scripted agent, and a way to measure a judge of its notes."""

import csv
import runpy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import seatrial as st
from coach.runner import TASKS

_SCRIPT = TASKS / "outage-note" / "agents" / "scripted_writer.py"
WRITER = f"script:{_SCRIPT}"


class Note(NamedTuple):
    seed: int
    text: str
    facts: dict[str, bool]
    """For each criterion, whether the writer chose to meet it."""


def notes(seeds: Iterable[int]) -> list[Note]:
    """What the writer delivers with each seed, without the wait for a trial."""
    compose = runpy.run_path(str(_SCRIPT))["compose"]
    return [Note(seed, *compose(seed)) for seed in seeds]


def measure_judge(
    judge: Callable[[str], bool],
    file: Path,
    labelled: Iterable[Note],
    unlabelled: Iterable[Note] = (),
) -> st.Calibration:
    """Write a judge's verdicts on ``cause`` beside the reference labels, and calibrate it."""
    references = [(note, note.facts["cause"]) for note in labelled]
    references += [(note, "") for note in unlabelled]
    with file.open("w", newline="", encoding="utf-8") as target:
        table = csv.writer(target)
        table.writerow(["system", "item", "reference", "judge"])
        for note, reference in references:
            verdict = bool(judge(note.text))
            table.writerow(["scripted writer", f"seed {note.seed}", reference, verdict])
    return st.calibrate(file)
