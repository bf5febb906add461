"""``check`` as a repository's CI uses it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt

from seatrial._util.errors import SeatrialError
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.task.git_changes import find_changes
from seatrial.views.gate_reports import Report, junit_report, markdown_report

WORKFLOW = re.search(
    r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/task-sets.md").read_text(), re.DOTALL
)[1]


def sh(script):
    subprocess.run(["bash", "-ec", script], check=True, capture_output=True)


@pytest.fixture
def repository(make_task, tmp_path, monkeypatch):
    """On the branch `work`, which is level with `main`."""
    for name in ("set/a", "set/ab", "other/é c"):
        make_task(name=f"repo/{name}")
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.chdir(tmp_path / "repo")
    sh("""mv set/ab/environment shared; ln -s ../../shared set/ab/environment
        echo 'ignored*' > .gitignore
        git init -b main; git add .; git commit -m one; git switch -c work""")
    return tmp_path / "repo"


def changed(ref="main", path="."):
    return [task.name for task in find_changes([Path(path)], ref).changed]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("touch README.md set/a/ignored.txt set/a/task.toml", []),
        ("echo >> set/a/task.toml; git commit -am two", ["a"]),
        ("echo >> set/a/task.toml; git add .", ["a"]),
        ("chmod +x set/ab/tests/test.sh", ["ab"]),
        ("touch 'other/é c/tests/new ü.txt'", ["é c"]),
        ("rm set/a/task.toml", ["a"]),
        ("git mv set/a/tests/test.sh set/ab/moved.sh", ["a", "ab"]),
        ("git mv set/a set/z; git commit -m two", ["z"]),
        ("touch set/seatrial.toml", ["a", "ab"]),
        ("echo >> shared/Dockerfile", ["ab"]),
        ("cp -r set/a ignored-copy", ["ignored-copy"]),
        ("git switch main; echo >> set/a/task.toml; git commit -am two; git switch work", []),
    ],
)
def test_what_counts_as_changed(repository, script, expected):
    sh(script)
    assert changed() == expected


def test_a_deleted_task_is_named_from_any_working_folder(repository, monkeypatch):
    sh("git rm -r set/a; echo >> shared/Dockerfile; git config diff.relative true")
    monkeypatch.chdir("set")
    changes = find_changes([Path()], "main")
    assert (changes.changed, changes.removed) == ((Path("ab"),), (repository / "set" / "a",))


def test_a_shallow_clone_says_what_it_lacks(repository, monkeypatch):
    sh(f"echo >> set/a/task.toml; git commit -am two; git clone --depth 1 file://{repository} ../c")
    monkeypatch.chdir("../c")
    with pytest.raises(SeatrialError, match=r"no commit 'origin/main'.*fetch-depth: 0"):
        changed("origin/main")
    sh("git fetch --depth 1 origin main:main")
    assert changed() == ["a"]
    assert "--unshallow" in find_changes([Path()], "main").notes[0]


@pytest.mark.parametrize(
    ("ref", "path", "message"),
    [
        ("mian", ".", "no commit 'mian'"),
        ("origin/main", ".", "no commit 'origin/main'. Fetch it"),
        ("--all", ".", "no commit '--all'"),
        ("", ".", "no commit ''"),
        ("main", "sett", "sett does not exist"),
        ("main", "..", "in a git repository"),
    ],
)
def test_a_slip_never_passes_for_no_change(repository, ref, path, message, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repository.parents[1]))
    with pytest.raises(SeatrialError, match=message):
        changed(ref, path)


@pytest.mark.slow
def test_with_nothing_changed_no_engine_is_needed_and_an_old_report_never_stays(repository, cli):
    words = ["--junit", "out/r.xml", "--markdown", "out/r.md", "--engine", "absent", "--json"]
    done = cli("check", "repo", "--changed-since", "main", *words)
    report, out = json.loads(done.stdout), repository.parent / "out"
    assert (done.returncode, report["tasks"], len(report["changes"]["unchanged"])) == (0, [], 3)
    assert "0 of 3 tasks changed since main" in (out / "r.md").read_text()
    assert ElementTree.parse(out / "r.xml").getroot().get("tests") == "0"
    assert cli("check", "repo", "--changed-since", "mian", *words).returncode == 2
    assert "no commit" in ElementTree.parse(out / "r.xml").find(".//error").get("message")


def test_reports_keep_text_as_text():
    nasty = "<img src=x> | [a](b) ]]> &amp; *c* \x00\x1b[31m\uffff \udcff\n```\n# d"
    evidence = (Evidence("review", nasty, nasty),)
    statuses = ("pass", "fail", "review", "error", "skipped")
    checks = tuple(Check(status, status, nasty, evidence) for status in statuses)
    report = Report([Gate(Path("fine"), ()), Gate(Path(nasty), checks, pending=("late",))])
    root = ElementTree.fromstring(junit_report(report).encode())
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("6131")
    assert "]]> &amp;" in root.find(".//failure").text
    page = MarkdownIt().enable("table").render(markdown_report(report))
    assert not re.search("<(img|a|em|h1)", page)
    assert page.index("✗ fail") < page.index("fine")
    assert page.count("<td>") == 2 * 10


def test_reports_lead_with_the_cause_and_give_a_reason_to_skip_once():
    lint = Check("lint", "fail", "1 error.", (Evidence("fail", "This is not valid TOML."),))
    skipped = [Check(name, "skipped", "The task did not load.") for name in ("oracle", "nop")]
    report = Report([Gate(Path("t"), (lint, *skipped))])
    failure = ElementTree.fromstring(junit_report(report).encode()).find(".//failure")
    assert failure.get("message") == "1 error. This is not valid TOML."
    assert "**oracle, nop: - skipped.** The task did not load." in markdown_report(report)


def test_a_huge_summary_is_cut_to_what_github_shows():
    check = Check("lint", "fail", "Bad.", (Evidence("fail", "é" * 5000),))
    text = markdown_report(Report([Gate(Path(f"t{n}"), (check,)) for n in range(200)]))
    assert len(text.encode()) < 1 << 20
    assert "| t199 |" in text
    assert "The rest is cut" in text


@pytest.mark.actionlint
def test_actionlint_accepts_the_documented_workflow():
    program = shutil.which(os.environ.get("SEATRIAL_ACTIONLINT", "actionlint"))

    def complaints(text):
        done = subprocess.run(
            [program, "-"], input=text, text=True, capture_output=True, check=False
        )
        return done.returncode, done.stdout

    assert complaints(WORKFLOW) == (0, "")
    assert complaints(WORKFLOW.replace("base_ref", "base_reff"))[0] == 1


@pytest.mark.slow
def test_the_workflows_own_step_fails_a_broken_task(repository, tmp_path, any_engine):
    sh("echo 'exit 0' > set/a/solution/solve.sh; git commit -am two")
    steps = yaml.safe_load(WORKFLOW)["jobs"]["check"]["steps"]
    [command] = [step["run"] for step in steps if step.get("run", "").startswith("seatrial")]
    script = f"{sys.executable} -m {command} --quick --engine {any_engine}"
    summary = tmp_path / "summary"
    env = {"BASE": "main", "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
    done = subprocess.run(["bash", "-c", script], env=os.environ | env, check=False)
    assert done.returncode == 1
    [suite] = ElementTree.parse(tmp_path / "seatrial" / "junit.xml").getroot()
    assert "seatrial run set/a" in suite.find("testcase[@name='oracle']/failure").text
    assert "| set/a | **✗ fail** |" in summary.read_text()
