import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.lint.catalogue import all_rules
from seatrial.lint.facts.sources import Place
from seatrial.lint.fix import fix_edits
from seatrial.lint.results import Fix
from seatrial.lint.rule import Hit, Rule
from seatrial.lint.run import lint_task

REWARD = "/logs/verifier/reward.txt"
BY_STATUS = f"if [ $? -eq 0 ]; then echo 1 > {REWARD}; else echo 0 > {REWARD}; fi"
BY_VARIABLE = f'if [ "$rc" != 0 ]; then echo 0 > {REWARD}; exit 1; else echo 1 > {REWARD}; fi'


def script(*lines):
    return {"tests/test.sh": "\n".join(["#!/bin/bash", *lines, ""])}


@pytest.mark.parametrize(
    "files",
    [
        {"task.toml": '[[sources]]\nurl = "a"\n\n[[sources]]\nurl = "b"\n'},
        {"task.toml": '[[artifact]]\nsource = "/a"\n\n[[artifact]]\nsource = "/b"\n'},
        {"task.toml": '[agent]\ntimeout_secs = "long"\n'},
        script("set -e", "pytest /tests", 'echo "status $?"', f"echo 1 > {REWARD}"),
        script("set -e", "pytest /tests", "rc=$?", f"echo 1 > {REWARD}"),
        script("set -e", "pytest /tests", BY_STATUS.replace("-eq 0", "-le 1")),
        script("set -e", "pytest /tests", BY_STATUS.replace("-eq", "-ne")),
        script("set -e", "pytest /tests", BY_STATUS, f"echo 1 > {REWARD}"),
        script("set -e", "pytest /tests", BY_STATUS.replace("then", "then cat /app/out.txt;")),
        script("set -e", "pytest /tests/a.py; pytest /tests/b.py", BY_STATUS),
        script("set -e", "pytest /tests; pytest /tests", BY_STATUS.replace("-eq 0", "-ge 0")),
        script("pytest /tests | head -n 5", BY_STATUS),
        script("pytest /tests | head", f"if [ $? = 0 ]; then echo 1; else echo 0; fi > {REWARD}"),
        script("if ls /a /b | grep -q a; then exit; fi", "pytest /tests | tee log", BY_STATUS),
        {"tests/test.sh": b"#!/bin/bash\ncmp /app/out.txt - <<E\na\r\nE\n" + BY_STATUS.encode()},
    ],
)
def test_a_fix_that_could_change_a_reward_is_not_made(make_task, files):
    task = make_task(files)
    untouched = hash_tree(task)
    lint = st.load(task).lint(fix=True)
    assert hash_tree(task) == untouched
    assert lint.count("error")
    assert not any(finding.fixable for finding in lint.findings)


@pytest.mark.parametrize(
    ("lines", "added"),
    [
        (["set -e", "pytest /tests", BY_STATUS], "set +e"),
        (["set -e", "pytest /tests", "rc=$?", 'echo "Got $rc"', BY_VARIABLE, "exit 0"], "set +e"),
        (["set -eo pipefail", "pytest \\", "  /tests | tee log", BY_STATUS], "set +e"),
        (["env | sort", "pytest /tests | tee log", BY_STATUS], "set -o pipefail"),
    ],
)
def test_a_fix_that_only_lets_a_failure_earn_0_is_made(make_task, lines, added):
    task = make_task(script(*lines))
    st.load(task).lint(fix=True)
    assert set((task / "tests/test.sh").read_text().splitlines()) == {"#!/bin/bash", *lines, added}


def test_of_two_fixes_that_clash_one_is_left_to_the_author(make_task, cli):
    task = make_task({"task.toml": "[agent]\ntimeout_secs = 9\ntimeout_sek = 8\n"})
    done = cli("lint", task, "--fix")
    assert (task / "task.toml").read_text() == "[agent]\ntimeout_sec = 9\ntimeout_sek = 8\n"
    assert "unknown-config-field:agent.timeout_sek" in done.stdout


def test_any_rules_fix_is_dropped_if_it_adds_an_error_even_an_ignored_one(make_task, monkeypatch):
    files = script("pytest /tests", BY_STATUS)
    task = make_task(files | {"seatrial.toml": '[lint]\nignore = ["masked-failure"]\n'})
    hit = Hit(Place("tests/test.sh", 2), "", "", "", fix=Fix(2, "/tests", "/tests || true"))
    monkeypatch.setitem(
        all_rules(), "theirs", Rule("theirs", "verifier", "note", lambda _: [hit], "")
    )
    told = []
    assert fix_edits(task, lint_task(task).findings, told.append) == []
    assert [text.partition(" With it")[0] for text in told] == ["The fix for theirs is left out."]
