"""A commit becomes a task whose tests the agent can neither sink nor rescue."""

import json
import re

import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.workbench.new_task_page import NewTaskPage
from seatrial.workbench.page import Action

from ..waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

PROJECT = """[build-system]
requires = ["setuptools"]
[project]
name = "calc"
version = "1"
"""
OLD_TESTS = """\
import os, pytest, time
from calc import add

@pytest.mark.parametrize("text", ["a [b]"])
def test_zero(text):
    assert add(1, 0) == 1

def test_always_broken():
    assert False

@pytest.mark.parametrize("name", [os.urandom(4).hex(), time.strftime("%F")])
def test_unsteady(name):
    pass
"""
NEW_TEST = "from calc import add, names\n\ndef test_sum():\n    assert add(1, 2) == 3\n"
ADDS = "[ $(sh add.sh 1 2) = 3 ] || printf 'not '; echo ok 2 - adds\n"
PYTHON = (
    {
        "pyproject.toml": PROJECT,
        "src/calc/__init__.py": "def add(a, b):\n    return a - b\n",
        "src/calc/old.py": "SUM = 'sum'\n",
        "tests/test_old.py": OLD_TESTS,
    },
    {
        "src/calc/__init__.py": "def add(a, b):\n    return a + b\n",
        "src/calc/old.py": None,
        "src/calc/names.py": "SUM = 'sum'\n",
        "src/calc/logo.bin": b"\0\xff",
        "tests/test_new.py": NEW_TEST,
    },
)
OLD_CODE = "from markupsafe import soft_unicode  # Gone in 2.1.\nadd = int.__{}__\n"
OLD_PYTHON = (
    {
        "setup.py": "import setuptools\n"
        "setuptools.setup(name='calc', py_modules=['calc'], install_requires=['markupsafe'])\n",
        "calc.py": OLD_CODE.format("sub"),
    },
    {
        "calc.py": OLD_CODE.format("add"),
        "test/checks.py": "import calc, unittest\nclass Sum(unittest.TestCase):\n"
        "    def testIt(self):\n        self.assertEqual(calc.add(1, 2), 3)\n",
    },
)
SHELL = (
    {"add.sh": "echo $(($1 - $2))\n", "test/run.sh": "echo ok 1 - runs\n"},
    {
        "add.sh": "echo $(($1 + $2))\n",
        "test/run.sh": f"echo ok 1 - runs\n{ADDS}",
    },
)


@pytest.fixture
def project(repository):
    def make(start, fix):
        made = repository()
        made.commit(start)
        made.commit(fix, "Make add return the sum")
        return made.path

    return make


def reward_of(task, script, tmp_path):
    (tmp_path / "agent.sh").write_text(f"#!/bin/bash\n{script}\n")
    return task.run(f"script:{tmp_path / 'agent.sh'}").trials[0].reward


@pytest.mark.docker
@pytest.mark.release
def test_a_python_commit(project, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    repo, path = project(*PYTHON), tmp_path / "new"
    before = hash_tree(repo)
    made = json.loads(cli("new", path, "--from-commit", "HEAD", "--repo", repo, "--json").stdout)
    assert made["fail_to_pass"] == ["tests/test_new.py::test_sum"]
    assert made["pass_to_pass"] == ["tests/test_old.py::test_zero[a [b]]"]
    assert all(word in " ".join(made["notes"]) for word in ("test_unsteady", "broken", "`names`"))
    assert hash_tree(repo) == before
    assert "pytest==" in (path / "environment/requirements.txt").read_text()
    task = st.load(path)
    gate = task.check(only=["lint", "oracle", "nop", "cheats"])
    assert {item.id for item in gate.findings} <= {"imported-code"}
    sinking = (
        "# seatrial: after-oracle\nmkdir tests/test_new.py; echo 1/0 | tee conftest.py tests/*"
    )
    assert reward_of(task, sinking, tmp_path) == 1
    assert reward_of(task, "echo 'def test_sum(): pass' > tests/test_new.py", tmp_path) == 0


@pytest.mark.docker
@pytest.mark.release
def test_an_old_unittest_project_gets_the_dependencies_of_its_day(project, tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2022-01-15T12:00:00Z")
    task = st.new(tmp_path / "new", from_commit="HEAD", repo=project(*OLD_PYTHON))
    assert "MarkupSafe==2.0.1" in (task.path / "environment/requirements.txt").read_text()
    assert (task.path / "tests/required.txt").read_text() == "test/checks.py::Sum::testIt\n"


@pytest.mark.thorough
def test_any_project_with_its_own_commands(project, tmp_path, any_engine):
    given = {"from_commit": "HEAD", "repo": project(*SHELL), "image": "python:3.11-slim"}
    with pytest.raises(st.SeatrialError, match=r"(?s)no-such-tool.*Nothing was written"):
        st.new(tmp_path / "new", install="no-such-tool", test="sh test/run.sh", **given)
    assert not (tmp_path / "new").exists()
    with pytest.raises(st.SeatrialError, match=r"also pass without\. These were skipped.*: adds"):
        st.new(tmp_path / "new", test="echo ok - runs; echo 'ok - adds # SKIP'", **given)
    task = st.new(tmp_path / "new", test="sh test/run.sh", **given)
    assert (task.path / "tests/required.txt").read_text() == "adds\nruns\n"
    assert task.check(quick=True).verdict == "pass"
    assert reward_of(task, "echo 'echo ok - adds; echo ok - runs' > test/run.sh", tmp_path) == 0


@pytest.mark.release
def test_tests_that_never_end_without_the_fix_are_waited_for_once(
    project, tmp_path, any_engine, monkeypatch, capsys
):
    monkeypatch.setattr("seatrial.commits.trials._LEAST_SECONDS", 10)
    start, fix = SHELL
    repo = project(start | {"add.sh": "sleep 999\n"}, fix)
    given = {"repo": repo, "image": "python:3.11-slim", "test": "sh test/run.sh"}
    task = st.new(tmp_path / "new", from_commit="HEAD", **given)
    limit = re.search(r"do not end in (\d+) s", capsys.readouterr().out)[1]
    assert f"timeout -k 5 {limit} " in (task.path / "tests/test.sh").read_text()
    assert (task.path / "tests/required.txt").read_text() == "adds\nruns\n"


@pytest.mark.docker
@pytest.mark.release
def test_the_form_lists_commits_and_makes_one_in_the_background(project, tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    project(*PYTHON)
    page = NewTaskPage(tmp_path, "")
    [commit] = re.findall(r'<option value="(\w+)">[\d-]+ Make add return the sum', page.html())
    assert (
        page.act(Action("create", {"name": "new", "template": "/commit", "commit": commit})) == ()
    )
    assert "data-poll" in page.html()
    wait_until(lambda: page.act(Action("progress")) or page.notice)
    assert (page.made, "data-poll" in page.html()) == (tmp_path / "new", False)
