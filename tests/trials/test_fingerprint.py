import os

import pytest

from seatrial.trials.fingerprint import fingerprint


@pytest.mark.parametrize(
    "name", ["instruction.md", "tests/test.sh", "cases/new.sh", "seatrial.toml", "environment/new"]
)
def test_an_edit_changes_it(make_task, name):
    before = fingerprint(make_task())
    assert fingerprint(make_task({name: "other"})) != before


@pytest.mark.parametrize(
    "name", ["task.ipynb", "tests/__pycache__/a.pyc", "tests/.~test.sh", ".ipynb_checkpoints/a"]
)
def test_what_no_check_reads_does_not(make_task, name):
    before = fingerprint(make_task())
    assert fingerprint(make_task({name: "other"})) == before


def test_a_large_file_goes_by_its_time(make_task):
    path = make_task({"environment/data": bytes(2 << 20)})
    before = fingerprint(path)
    os.utime(path / "environment/data", (0, 0))
    assert fingerprint(path) != before
