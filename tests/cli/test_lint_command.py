"""``seatrial lint`` and ``seatrial explain``, as a user runs them."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.slow

MISPLACED = {"instruction.md": "Write `done` to /srv/out.txt.\n"}
CRLF = {"solution/solve.sh": b"#!/bin/bash\r\necho done > /app/out.txt\r\n"}


def test_json_and_exit_statuses(make_task, cli):
    make_task(name="set/fine")
    make_task(MISPLACED, name="set/wrong")
    done = cli("lint", "set", "nowhere", "--json")
    fine, wrong, nowhere = json.loads(done.stdout)["tasks"]
    assert (done.returncode, fine["path"], fine["error"]) == (1, "set/fine", None)
    assert "does not exist" in nowhere["error"]
    assert wrong["findings"][0].items() >= {
        ("rule", "mismatched-path"),
        ("group", "alignment"),
        ("severity", "error"),
        ("file", "tests/test.sh"),
        ("line", 2),
    }
    assert cli("lint", "set/fine").returncode == 0
    assert cli("lint", "set/fine", "nowhere").returncode == 2
    assert cli("lint", "set/fine", "--fail-on", "warning").returncode == 1


def test_a_wrong_option_is_named_and_still_gives_json(make_task, cli):
    done = cli("lint", make_task(), "--json", "--select", "leaks")
    assert done.returncode == 2
    assert "Did you mean 'leak'?" in json.loads(done.stdout)["error"]


def test_text_names_the_place_the_thing_and_the_next_step(make_task, cli):
    make_task(MISPLACED)
    place, message, advice = cli("lint", "task/tests/test.sh").stdout.splitlines()[:3]
    assert place == "task/tests/test.sh:2  error  mismatched-path:/app/out.txt"
    assert "The tests read /app/out.txt" in message
    assert "Use one path" in advice


def test_sarif(make_task, cli):
    make_task(MISPLACED, name="my task")
    [run] = json.loads(cli("lint", ".", "--format", "sarif", "--select", "alignment").stdout)[
        "runs"
    ]
    result = run["results"][0]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20task/tests/test.sh"},
        "region": {"startLine": 2, "startColumn": 18, "endColumn": 30},
    }


def test_sarif_leaves_out_accepted_findings(make_task, cli):
    def results():
        done = cli("lint", task, "--format", "sarif", "--select", "mismatched-path")
        return json.loads(done.stdout)["runs"][0]["results"]

    task = make_task(MISPLACED)
    assert results()
    accept = '[[accept]]\nfinding = "mismatched-path:/app/out.txt"\nreason = "Meant."\n'
    (task / "seatrial.toml").write_text(accept)
    assert not results()


def test_a_name_cannot_forge_a_github_annotation(make_task, cli):
    make_task(MISPLACED, name="a,b\n::error::forged")
    lines = cli(
        "lint", ".", "--format", "github", "--select", "mismatched-path"
    ).stdout.splitlines()
    assert len(lines) == 2
    assert lines[0].startswith("::error file=a%2Cb%0A%3A%3Aerror%3A%3Aforged/tests/test.sh,line=2,")


def test_fix_shows_and_applies_each_fix_and_keeps_the_rest(make_task, cli):
    task = make_task(CRLF | {"task.toml": b"[agent]\r\ntimeout_secs = 9  # Short.\r\n"})
    (task / "solution/solve.sh").chmod(0o750)
    assert cli("lint", task).returncode == 1
    done = cli("lint", task, "--fix")
    assert done.returncode == 0
    assert "+timeout_sec = 9" in done.stderr
    assert (task / "task.toml").read_bytes() == b"[agent]\r\ntimeout_sec = 9  # Short.\r\n"
    assert b"\r" not in (task / "solution/solve.sh").read_bytes()
    assert (task / "solution/solve.sh").stat().st_mode & 0o777 == 0o750


def test_many_tasks_come_back_in_order(make_task, cli):
    names = [f"set/{number:03}" for number in range(90)]
    for number, name in enumerate(names):
        make_task(MISPLACED if number % 2 else {}, name=name)
    tasks = json.loads(cli("lint", "set", "--json", "--select", "mismatched-path").stdout)["tasks"]
    assert [(task["path"], len(task["findings"])) for task in tasks] == [
        (name, number % 2) for number, name in enumerate(names)
    ]


def test_the_hook_lints_the_tasks_of_the_changed_files(make_task, cli, tmp_path):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    command = hook["entry"].split()[1:]
    make_task(MISPLACED, name="changed")
    make_task(CRLF, name="untouched")
    (tmp_path / "README.md").touch()
    done = cli(*command, "README.md", "changed/task.toml", "changed/tests/test.sh")
    assert (done.returncode, done.stdout.count("mismatched-path")) == (1, 1)
    assert "untouched" not in done.stdout
    assert cli(*command, "README.md").returncode == 0


@pytest.mark.timeout(60)
def test_watch_lints_again_on_a_save(make_task):
    task = make_task()
    command = [
        sys.executable,
        "-m",
        "seatrial",
        "lint",
        ".",
        "--watch",
        "--select",
        "mismatched-path",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watching:
        try:
            assert watching.stdout.readline() == "1 task: no findings.\n"
            (task / "new").write_text(MISPLACED["instruction.md"])
            (task / "new").replace(task / "instruction.md")
            assert any("mismatched-path" in line for line in watching.stdout)
        finally:
            watching.send_signal(signal.SIGTERM)
    assert watching.returncode == 130


def test_watch_lints_again_when_the_settings_above_change(make_task, tmp_path):
    task = make_task(MISPLACED, "set/task")
    command = [sys.executable, "-m", "seatrial", "lint", task, "--watch", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watching:
        try:
            assert any("mismatched-path" in line for line in watching.stdout)
            (tmp_path / "set" / "seatrial.toml").write_text("version = 99\n")
            assert any("Upgrade Seatrial" in line for line in watching.stdout)
        finally:
            watching.send_signal(signal.SIGTERM)


def test_explain(cli):
    assert "time.sleep(2)" in cli("explain", "fixed-sleep").stdout
    assert "unstated-key" in cli("explain").stdout
    assert cli("explain", "sleep").returncode == 2


def test_lint_imports_nothing_heavy(make_task, cli):
    report = cli("lint", make_task(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "seatrial.lint.run" in imported
    assert not imported & {"docker", "jinja2", "pandas", "scipy", "rich", "jupyter_server"}
