import os

import pytest

from seatrial.task.hashes import hash_task, task_checksum

RELEASED = "710d01f00a3ff58ca4b4125096a879e12876f09d41445af6cd93c85ac93fad48"
CONDITION = '[[condition]]\nname = "hard"\nfiles = {"environment/data" = "harder/data"}\n'


@pytest.mark.parametrize(
    "name",
    [
        "instruction.md",
        "tests/test.sh",
        "cases/new.sh",
        "seatrial.toml",
        "rubric.toml",
        "../seatrial.toml",
        "environment/new",
        "environment/.ipynb_checkpoints/draft.py",
        "harder/data",
    ],
)
def test_an_edit_changes_it(make_task, name):
    before = hash_task(make_task({"seatrial.toml": CONDITION}))
    assert hash_task(make_task({"seatrial.toml": CONDITION, name: "other"})) != before


@pytest.mark.parametrize(
    "name", ["task.ipynb", "tests/__pycache__/a.pyc", "tests/.~test.sh", ".ipynb_checkpoints/a"]
)
def test_what_no_check_reads_does_not(make_task, name):
    before = hash_task(make_task())
    assert hash_task(make_task({name: "other"})) == before


def test_a_large_file_goes_by_its_content_and_not_its_time(make_task):
    path = make_task({"environment/data": bytes(2 << 20)})
    before = hash_task(path)
    os.utime(path / "environment/data", (0, 0))
    assert hash_task(path) == before
    (path / "environment/data").write_bytes(b"1" * (2 << 20))
    os.utime(path / "environment/data", (0, 0))
    assert hash_task(path) != before


def test_what_a_linked_instruction_says_counts(make_task, tmp_path):
    path, shared = make_task({"instruction.md": None}), tmp_path / "shared.md"
    (path / "instruction.md").symlink_to(shared)
    shared.write_text("One.")
    before = task_checksum(path)
    shared.write_text("Two.")
    assert task_checksum(path) != before


def test_the_checksum_is_the_one_that_saved_jobs_hold(make_task):
    path = make_task({"environment/Dockerfile": "FROM python:3.12-slim\nWORKDIR /app\n"})
    for file in path.rglob("*"):
        file.chmod(0o755)
    assert task_checksum(path) == RELEASED
