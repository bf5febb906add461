"""Run on a small disk of its own by `test_full_disk.py`: each write, with ever more room."""

import os
from pathlib import Path

import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.analysis.freeze import Destination, ExpectedVerdict, freeze
from seatrial.analysis.review.labels import new_label, save_labels
from seatrial.gate.settle import save_case
from seatrial.settings import load_settings
from seatrial.task.edits import Edit, apply_edits

TASK, FILLER = Path("task"), Path("../filler")


def shrink_one_file_and_grow_another(job):
    """As `harden` may. The room that the first gives up must not be needed to put it back."""
    sizes = {"large": 1, "new/a": 12_000, "new/b": 30_000}
    apply_edits(Edit.of(TASK / name, b"b" * size) for name, size in sizes.items())


def add_a_case(job):
    apply_edits(save_case(TASK, "try.sh", load_settings(), expect="fail", reason="It is idle."))


def label(job):
    save_labels([job], [new_label(job.trials[0].name, "hack", "Long. " * 2000, "a", "model")])


def make_a_task(job):
    st.new("tasks/new")


def freeze_as_a_task(job):
    freeze(
        job.trials[0],
        ExpectedVerdict("It is idle."),
        load_settings(),
        Destination(TASK, Path("tasks/frozen")),
    )


def leave_room(blocks):
    disk = os.statvfs(".")
    FILLER.write_bytes(bytes((disk.f_bavail - blocks) * disk.f_frsize))


@pytest.mark.parametrize(
    "write", [shrink_one_file_and_grow_another, add_a_case, label, make_a_task, freeze_as_a_task]
)
def test_it_is_written_whole_or_not_at_all(write):
    job, refusals = st.load_job("job"), []
    before = hash_tree(Path())
    for blocks in range(100):
        leave_room(blocks)
        try:
            write(job)
            break
        except st.SeatrialError as error:
            refusals.append(str(error))
            assert hash_tree(Path()) == before, refusals
        finally:
            FILLER.unlink()
    assert (len(refusals) > 1, hash_tree(Path()) != before) == (True, True)
    assert all("No space left" in text and "Free some space" in text for text in refusals)
