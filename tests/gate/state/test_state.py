"""Changed solutions on real containers."""

import re

import pytest

import seatrial as st
from seatrial.gate.results import Witness

from ..test_mutants import verifier
from . import state_tasks

WEAKNESSES = {
    "SERVICE": [
        "the shell of the user statusd",
        "the mode of /etc/statusd/statusd.ini",
        "the mode of /var/lib/statusd",
        "the address of a listener on port 8741",
        "the user of the process statusd.py",
        "a line of /etc/statusd/statusd.ini",
    ],
    "ACCOUNTS": ["the user boris", "the user dana in the group ops", "the mode of /srv/reports"],
    "HISTORY": ["the type of v1.4.0 of /repo", "feature/export of /repo"],
    "SERVER": ["the schema of shop", "the column status in orders of shop"],
    "SIDECAR": ["the column count in parts of /var/stock.db in the service store"],
}


def mutants_of(make_task, files):
    return st.load(make_task(files)).check(only=["mutants"])["mutants"]


@pytest.mark.thorough
def test_only_the_mode_that_is_asked_for_is_a_finding(make_task, any_engine):
    files = {
        "instruction.md": "Make an empty `/app/key` with mode 600.\n",
        "solution/solve.sh": "#!/bin/bash\ninstall -m 600 /dev/null key\nmkdir -m 700 scratch\n",
        "tests/test.sh": verifier("test -f key -a ! -s key"),
    }
    task = st.load(make_task(files))
    check = task.check(only=["mutants"])["mutants"]
    [finding] = [item for item in check.evidence if item.status == "fail"]
    assert finding.witness == Witness("the mode of /app/key", "600", "644")
    assert "Make an empty `/app/key` with mode 600." in finding.message
    assert "1 that passed break nothing" in check.summary
    assert finding.id in task.strengthen(write=True).closed
    added = (task.path / "tests/more_tests.sh").read_text()
    assert re.findall(r"(?m)^(\w+)\(\)", added) == ["fail"]
    assert task.strengthen().diff == ""


@pytest.mark.docker
@pytest.mark.release
@pytest.mark.parametrize("name", ["ACCOUNTS", "HISTORY"])
def test_new_tests_stop_a_wrong_state(make_task, monkeypatch, name):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    result = st.load(make_task(getattr(state_tasks, name).tested(sound=False))).strengthen()
    assert {test.input for test in result.tests} >= set(WEAKNESSES[name])
    assert {name for test in result.tests for name in test.kills} <= set(result.closed)


@pytest.mark.docker
@pytest.mark.release
@pytest.mark.parametrize("name", WEAKNESSES)
@pytest.mark.parametrize("is_sound", [False, True])
def test_weak_tests_are_exposed_and_sound_ones_pass(make_task, monkeypatch, name, is_sound):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    check = mutants_of(make_task, getattr(state_tasks, name).tested(sound=is_sound))
    found = {item.witness.input for item in check.evidence if item.status == "fail"}
    assert check.status == ("pass" if is_sound else "fail"), check.evidence
    assert is_sound or found >= set(WEAKNESSES[name])
    if name == "SERVER" and not is_sound:  # Both of these are in the schema.
        messages = " ".join(item.message for item in check.evidence)
        assert "UNIQUE (code)" in messages
        assert "GRANT ALL" in messages
