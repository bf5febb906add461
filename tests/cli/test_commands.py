import json
import os
import pty
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

NO_DAEMON = {"DOCKER_HOST": "unix://no-such.sock"}


def test_new_lists_its_files_and_never_overwrites(cli, tmp_path):
    assert "tests/test.sh" in cli("new", "café task").stdout
    (tmp_path / "café task/instruction.md").write_text("mine")
    again = cli("new", "café task")
    assert (again.returncode, "already holds" in again.stderr) == (2, True)
    assert (tmp_path / "café task/instruction.md").read_text() == "mine"


def test_run_prints_json_alone_and_progress_apart(cli, make_task, any_engine):
    done = cli("run", make_task(), "--agent", "nop", "-k", 2, "-o", "my jobs", "--json")
    report = json.loads(done.stdout)
    rows = [(t["task"], t["agent"], t["reward"], t["error"]) for t in report["trials"]]
    assert (done.returncode, rows) == (0, [("task", "nop", 0, None)] * 2)
    assert "my jobs" in report["job"]
    assert "[2/2]" in done.stderr


def test_one_bad_task_never_stops_the_others(cli, make_task, any_engine):
    make_task({"task.toml": "[agent\n"}, name="set/a")
    make_task({"tests/test.sh": None}, name="set/b")
    make_task(name="set/deep/c")
    ran = cli("run", "set", "missing", "--json")
    errors = {trial["task"]: trial["error"] for trial in json.loads(ran.stdout)["trials"]}
    assert (ran.returncode, errors["c"]) == (2, None)
    assert "task.toml:1" in errors["a"]
    assert "tests/test.sh" in errors["b"]
    assert "does not exist" in errors["missing"]
    checked = cli("check", "set", "--quick", "--json")
    assert [task["verdict"] for task in json.loads(checked.stdout)["tasks"]] == [
        "fail",
        "fail",
        "pass",
    ]
    assert checked.returncode == 1


def test_a_job_is_never_written_inside_its_task(cli, make_task, any_engine, tmp_path):
    task = make_task()
    assert cli("run", ".", cwd=task).returncode == 0
    assert [(task / "jobs").exists(), (tmp_path / "jobs").exists()] == [False, True]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--agent", "oracel"], "Did you mean 'oracle'"),
        (["run", "--agent", "cheat:nope"], "conftest"),
        (["run", "--agent", "script:gone.sh"], "gone.sh"),
        (["run", "-k", "0"], "1 or more"),
        (["check", "--only", "orcale"], "Did you mean 'oracle'"),
        (["check", "--engine", "podmn"], "auto, docker, local"),
        (["check", "--engine", "docker"], "is not running"),
    ],
)
def test_a_wrong_call_says_what_to_do(cli, make_task, words, message):
    done = cli(*words, make_task(), "--json", env=NO_DAEMON)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert message in json.loads(done.stdout)["error"]


def test_what_a_trial_prints_cannot_drive_the_terminal(cli, make_task, any_engine):
    task = make_task({"solution/solve.sh": r"printf '[red]x[/red] \033]0;title\007 \033[2J \033c'"})
    printed = cli("run", task).stdout
    assert "[red]x[/red]" in printed
    assert "\x1b" not in printed


def test_the_user_is_asked_before_a_host_variable_is_passed(make_task, any_engine, monkeypatch):
    monkeypatch.setenv("MY_WORD", "done")
    files = {"task.toml": 'solution.env.W = "${MY_WORD}"', "solution/solve.sh": "echo $W > out.txt"}
    argv = [sys.executable, "-m", "seatrial", "run", make_task(files), "--json"]
    for answer, reward in ((b"n\n", None), (b"y\n", 1)):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        done = subprocess.run(
            argv, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, check=False
        )
        assert b"MY_WORD" in os.read(ours, 4096)
        assert json.loads(done.stdout)["trials"][0]["reward"] == reward
        os.close(ours)
        os.close(theirs)


def test_shell_opens_before_or_after_the_oracle(cli, make_task, engine_name):
    task = make_task()
    before = cli("shell", task, input="pwd; ls; exit 4\n")
    assert (before.returncode, before.stdout) == (4, "/app\n")
    after = cli("shell", task, "--after-oracle", "--with-tests", "-c", "cat out.txt; ls /tests")
    assert (after.returncode, after.stdout) == (0, "done\ntest.sh\n")


@pytest.mark.local
def test_doctor_explains_the_engine_that_does_not_work(cli):
    report = json.loads(cli("doctor", "--json", env=NO_DAEMON).stdout)
    assert report["engine"] == "local"
    assert [(e["name"], e["works"]) for e in report["engines"]] == [
        ("docker", False),
        ("local", True),
        ("inplace", False),
    ]
    assert cli("doctor", "--engine", "docker", env=NO_DAEMON).returncode == 2
