"""Nothing that a task wrote reaches a CI runner as one of its commands."""

import json

import pytest

pytestmark = pytest.mark.slow

SAID = "::error::forged\n  ::warning::forged\nsee ##[error]forged"
FAILS = f"#!/bin/bash\necho '{SAID}'\necho 0 > /logs/verifier/reward.txt\n"


def obeyed(done):
    assert "forged" in done.stdout + done.stderr
    lines = f"{done.stdout}\n{done.stderr}".splitlines()
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


@pytest.mark.parametrize("words", [["check", "--quick"], ["check", "--quick", "--json"], ["run"]])
def test_a_verifiers_output(cli, make_task, any_engine, words):
    silent = f"#!/bin/bash\necho '{SAID}'\n"
    task = make_task({"tests/test.sh": silent if words == ["run"] else FAILS})
    assert obeyed(cli(*words, task)) == []


def test_a_shells_output_under_github_and_nowhere_else(cli, make_task, any_engine):
    words = "shell", make_task(), "-c", f"echo '{SAID}'; echo '{SAID}' >&2"
    assert obeyed(cli(*words, env={"GITHUB_ACTIONS": "true"})) == []
    assert cli(*words, env={"GITHUB_ACTIONS": ""}).stdout.startswith(f"{SAID}\n")


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_folders_name(cli, make_task, form):
    task = make_task({"tests/test.sh": None}, name="::error::forged ##[error]")
    done = cli("lint", task.name, "--format", form)
    assert obeyed(done) == []
    if form == "json":
        assert json.loads(done.stdout)["tasks"][0]["path"].endswith(task.name)
