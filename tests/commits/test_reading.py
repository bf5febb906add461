"""What is read from a commit, before anything runs."""

import json
import subprocess
from pathlib import Path

import pytest

import seatrial as st
from seatrial.commits import instruction, node, python
from seatrial.commits.change import Change
from seatrial.commits.parts import roots_of_tests
from seatrial.commits.repository import candidates, read_commit

START = {"calc.py": "def add(a, b):\n    return a - b\n", "tests/test_calc.py": "import calc\n"}
FIX = {"calc.py": "def add(a, b):\n    return a + b\n", "tests/test_calc.py": "import calc, os\n"}
READER = Path(instruction.__file__).parent / "files/results.awk"


def change_of(project, ref="HEAD"):
    return Change(read_commit(project.path, ref))


def test_tests_are_told_from_code_by_whole_parts():
    tests = {
        "tests/data/a.bin": "tests",
        "src/pkg/tests/helper.py": "src/pkg/tests",
        "lib/test/test_a.py": "lib/test",
        "src/a.test.ts": "src/a.test.ts",
        "src/__snapshots__/a.snap": "src/__snapshots__",
        "conftest.py": "conftest.py",
    }
    code = ["latest.py", "contest/a.py", "pkg/testing/tools.py", "pkg/test/client.py", "attest.js"]
    assert roots_of_tests([*tests, *code]) == tests


def test_only_commits_of_both_code_and_tests_are_offered(repository):
    project = repository()
    project.commit(START)
    project.commit(FIX, "Add, and do not subtract")
    project.commit({"README.md": "Hi", "tests/test_calc.py": "pass\n"})
    project.commit({"latest.py": ""})
    assert [one.subject for one in candidates(project.path)] == ["Add, and do not subtract"]


def test_a_merge_is_taken_against_its_first_parent(repository):
    project = repository()
    project.commit(START)
    project.git("switch", "-qc", "side")
    project.commit(FIX)
    project.git("switch", "-q", "main")
    project.commit({"other.py": ""})
    project.git("merge", "-q", "side", "-m", "Merge branch 'side'\n\nMend add\n\nSigned-off-by: A")
    change = change_of(project)
    assert (change.code, change.tests) == (["calc.py"], ["tests/test_calc.py"])
    assert instruction.draft(change).endswith("`/app`.\n\nMend add\n")


def test_a_submodule_is_included_or_named(repository, tmp_path):
    inner, project = repository("inner"), repository()
    inner.commit({"util.py": "X = 1\n"})
    project.git("submodule", "add", "-q", inner.path, "vendor")
    project.commit(START)
    project.commit(FIX)
    assert change_of(project).commit.before["vendor/util.py"].data == b"X = 1\n"
    project.git("clone", "-q", ".", tmp_path / "bare")
    assert "submodule vendor is not" in read_commit(tmp_path / "bare", "HEAD").notes[0]


@pytest.mark.parametrize(
    ("later", "ref", "said"),
    [
        (FIX, "HEAD~1", "is the first commit"),
        (FIX, "--all", "has no commit"),
        ({"calc.py": ""}, "HEAD", "adds no test"),
        ({"tests/test_calc.py": "", "NEWS.md": "Hi"}, "HEAD", "changes no code"),
        ({"main.go": "", "main_test.go": ""}, "HEAD", "Give the --image"),
    ],
)
def test_a_commit_that_makes_no_task_leaves_nothing(repository, tmp_path, later, ref, said):
    project = repository()
    project.commit(START)
    project.commit(later)
    with pytest.raises(st.SeatrialError, match=said):
        st.new(tmp_path / "tasks/new", from_commit=ref, repo=project.path)
    assert not (tmp_path / "tasks").exists()


def test_a_shallow_clone_is_told_how_to_deepen(repository, tmp_path):
    project = repository()
    project.commit(START)
    project.commit(FIX)
    project.git("clone", "-q", "--depth=1", project.path.as_uri(), tmp_path / "shallow")
    with pytest.raises(st.SeatrialError, match="git fetch --deepen 1"):
        st.new(tmp_path / "new", from_commit="HEAD", repo=tmp_path / "shallow")


def test_an_option_for_commits_needs_one(tmp_path):
    with pytest.raises(st.SeatrialError, match="Name the commit too"):
        st.new(tmp_path / "new", test="make check")


def test_the_author_is_told_what_to_state_and_what_to_take_out(repository):
    project = repository()
    project.commit(START)
    code = (
        "def add(a, b, ceiling=9):\n    total = min(a + b, ceiling)\n    raise E('far too high')\n"
    )
    tests = "total = calc.add(1, 2, ceiling=2)\nraises(match='far too high').too\n"
    project.commit({"calc.py": code, "tests/test_calc.py": tests})
    change = change_of(project)
    assert instruction.new_names(change) == ["ceiling", "far too high"]
    told = "Add a `ceiling`, with total = min(a+b, ceiling). See #12."
    names, line, reference = instruction.cautions(change, told)
    assert names.endswith("State them: `far too high`.")
    assert ("min(a + b, ceiling)" in line, "#12" in reference) == (True, True)


@pytest.mark.parametrize(
    ("stated", "image"), [(">=3.8", "3.11"), (">=3.12", "3.12"), ("<3.10", "3.9")]
)
def test_the_python_is_one_that_the_project_allows(repository, stated, image):
    project = repository()
    project.commit(START | {"pyproject.toml": f'[project]\nrequires-python = "{stated}"\n'})
    project.commit(FIX)
    assert python.python_images(change_of(project).commit) == [f"python:{image}-slim"]


def test_an_old_commit_falls_back_on_its_own_day(repository, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2022-03-04T12:00:00Z")
    project = repository()
    project.commit(START | {"package.json": '{"name": "calc"}'})
    project.commit(FIX)
    change = change_of(project)
    probes = python.python_recipe(change, python.python_images(change.commit)).probes
    told = [b"".join(probe.files.values()) for probe in probes]
    assert [(b"day=2022-03-05" in one, b"python:3.10" in one) for one in told] == [
        (False, False),
        (True, False),
        (True, True),
    ]
    today, then = node.node_recipe(change, "node", "mocha").probes
    assert b"--before 2022-03-04T12:00:00Z" in then.files["Dockerfile"]
    brings_itself = b'{"packages": {"node_modules/calc": {}}}'
    assert then.pin(brings_itself)["package-lock.json"] == brings_itself
    with pytest.raises(st.SeatrialError, match="may hold the fix"):
        today.pin(brings_itself)


@pytest.mark.parametrize(
    ("name", "given"),
    [("test_b.py", "tests"), ("testb.py", "tests/test_calc.py tests/testb.py")],
)
def test_pytest_is_given_a_file_that_it_would_not_find(repository, name, given):
    project = repository()
    project.commit(START)
    project.commit({"calc.py": "", f"tests/{name}": "class B(TestCase):\n  def testIt(self): 1\n"})
    assert python.python_recipe(change_of(project), ["python"]).commands[0].endswith(f"app {given}")


@pytest.mark.parametrize(
    ("scripts", "start"),
    [
        ({"test": "xo && ava"}, "ava  --tap"),
        ({"test": "npm run unit", "unit": "TZ=UTC nyc mocha -R dot --bail t/"}, "TZ=UTC mocha t/ "),
        ({"test": "c8 node --test test/"}, "node --test --test-reporter=tap test/"),
        ({"test": "node --import tsx --test"}, "node --test --test-reporter=tap --import tsx"),
        (
            {"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js src"},
            "NODE_OPTIONS=--experimental-vm-modules jest src ",
        ),
        ({"test": "make test"}, "mocha test/a.js "),
    ],
)
def test_the_runner_is_found_among_the_scripts(repository, scripts, start):
    project, package = repository(), {"scripts": scripts, "devDependencies": {"mocha": "*"}}
    project.commit({"package.json": json.dumps(package)})
    project.commit({"a.js": "", "test/a.js": ""})
    assert node.node_recipe(change_of(project), "node", None).commands[0].startswith(start)


JUNIT = """<testsuite><testcase classname="t.test_a.K" name="one[a &lt; b]" file="t/test_a.py"/>
<testcase classname="s" name="two"><failure message="a > b">x</failure></testcase>
<testcase classname="s" name="two"><skipped/></testcase></testsuite>"""


@pytest.mark.parametrize(
    ("form", "text", "results"),
    [
        ("junit", JUNIT, "passed t/test_a.py::K::one[a < b]|failed s::two|skipped s::two (2)"),
        ("", "# sums\nok 1 - a\nnot ok 2 b\n# tests 2", "passed sums: a|failed sums: b"),
        (
            "",
            "# Subtest: a\n# 0.7\n    # Subtest: b\n    ok 1 - b\nok 1 - a",
            "passed a: b|passed a",
        ),
        ("", "--- PASS: TestA (0.0s)\nok  \tpkg\t0.1s", "passed TestA"),
        ("", "test a::b ... FAILED", "failed a::b"),
        ("", "All is well.", "passed the test command"),
    ],
)
def test_each_tests_own_result_is_read(form, text, results):
    words = ["awk", "-v", f"form={form}", "-v", "status=0", "-f", READER]
    printed = subprocess.check_output(words, input=text, text=True)
    assert "|".join(printed.replace("\t", " ").splitlines()) == results
