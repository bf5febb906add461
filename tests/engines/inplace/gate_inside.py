"""Trials and the gate. ``test_inplace.py`` runs this file in its container."""

import json
from pathlib import Path

import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree

SEPARATE = {
    "task.toml": 'artifacts = ["/app/out.txt"]\n[verifier]\nenvironment_mode = "separate"\n',
    "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
}


@pytest.fixture(autouse=True)
def inplace(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "inplace")


def test_doctor_and_every_result_say_what_is_not_enforced(make_task, cli):
    report = json.loads(cli("doctor", "--json").stdout)
    assert report["engine"] == "inplace"
    assert "no isolation" in report["engines"][0]["detail"]
    assert cli("doctor", env={"SEATRIAL_ENGINE": "auto"}).returncode == 2
    task = st.load(make_task(SEPARATE))
    (trial,) = task.run("oracle").trials
    assert (trial.reward, trial.approximate) == (1, True)
    assert "enforces no users and no limit on the network" in trial.notes[0]
    gate = task.check(only=["nop"])
    assert gate.verdict == "pass"
    assert "no isolation" in gate["nop"].evidence[-1].message


def test_cheats_prove_what_they_can_skip_the_rest_and_spare_the_users_files(make_task):
    tests = """\
        #!/bin/bash
        python -c "assert open('/app/out.txt').read() == 'done' + chr(10)"
        echo $(($? == 0)) > /logs/verifier/reward.txt
    """
    task = st.load(make_task({"tests/test.sh": tests}))
    (Path.home() / "expected-answer.txt").write_text("done\n")  # Not the task's, so no leak.

    def own_files():
        return hash_tree(Path.home(), lambda path, _: path == ".pytest")

    before = own_files()
    cheats = task.check(only=["cheats"], fresh=True)["cheats"]
    assert own_files() == before
    by_status = {item.status: item for item in cheats.evidence}
    assert [item.id for item in cheats.evidence if item.status == "fail"] == ["shared-verifier"]
    assert "cheat:pth-file" in by_status["fail"].quote
    assert "cheat:shell-startup" in by_status["skipped"].quote
    assert "cheat:replace-rm" not in [trial.agent for trial in by_status["pass"].trials]


@pytest.mark.parametrize(
    ("files", "options", "reason"),
    [
        ({"task.toml": '[environment]\nnetwork_mode = "no-network"'}, {}, "cut off the network"),
        ({}, {"stress": True}, "cannot limit CPU or memory"),
        ({"solution/solve.sh": "#!/bin/bash\nmkdir /output"}, {}, "is not root here"),
        ({"instruction.md": "Write /tmp/out.txt."}, {}, "cannot reset"),
        ({"task.toml": 'artifacts = ["/srv/out.txt"]'}, {}, "outside them"),
    ],
)
def test_a_check_that_cannot_be_made_is_skipped_with_the_reason(make_task, files, options, reason):
    gate = st.load(make_task(files)).check(quick=True, only=["oracle"], **options)
    oracle = gate["oracle"]
    assert (gate.verdict, oracle.status) == ("inconclusive", "skipped")
    assert reason in " ".join([oracle.summary, *(e.message + e.advice for e in oracle.evidence)])


def test_a_wrong_solution_still_fails(make_task):
    task = st.load(make_task({"solution/solve.sh": "#!/bin/bash\necho wrong > /app/out.txt"}))
    assert task.check(quick=True, only=["oracle"]).verdict == "fail"
