"""The tasks of contract.toml, under the real Harbor and under Seatrial.

It is one test, so that parallel workers do not each start a Harbor job.
"""

import json
import os
import re
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import seatrial as st

pytestmark = [pytest.mark.harbor, pytest.mark.docker, pytest.mark.slow]

HERE = Path(__file__).parent
CONTRACT = tomllib.loads((HERE / "contract.toml").read_text())


@pytest.fixture
def tasks(make_task, tmp_path):
    for name, case in CONTRACT.items():
        files = {path: None if text is False else text for path, text in case["files"].items()}
        make_task({**files, "tests/facts.sh": (HERE / "facts.sh").read_text()}, f"tasks/{name}")
    for number, dockerfile in enumerate(tmp_path.rglob("Dockerfile")):
        # Harbor otherwise waits ten seconds for each container to stop.
        dockerfile.write_text(dockerfile.read_text() + "\nSTOPSIGNAL SIGKILL\n")
        # BuildKit takes two Dockerfiles of one size and time for the same file.
        os.utime(dockerfile, (dockerfile.stat().st_mtime - number,) * 2)
    return tmp_path / "tasks"


def expected(case, tool):
    facts = re.findall(r"^fact (\w+)", case["files"].get("tests/test.sh", ""), re.MULTILINE)
    return {
        "rewards": case.get("rewards", dict.fromkeys(facts, 1)),
        "steps": case.get("steps", []),
        "error": case.get(f"{tool}_error", case.get("error", "")),
    }


def rewards_of(part):
    return (part.get("verifier_result") or {}).get("rewards") or {}


def recorded(job):
    """Read as plain JSON, so that a fault in Seatrial's reader cannot hide a difference."""
    results = [json.loads(file.read_text()) for file in job.glob("*/result.json")]
    return {
        result["task_name"]: {
            "rewards": rewards_of(result),
            "steps": [rewards_of(step) for step in result.get("step_results") or []],
            "error": (result.get("exception_info") or {}).get("exception_type", ""),
        }
        for result in results
    }


def artifacts(job):
    return {
        (trial.task, file.parent.relative_to(trial.path).as_posix(), row["source"], row["status"])
        for trial in st.load_job(job).trials
        if trial.reward is not None
        for file in trial.path.rglob("manifest.json")
        for row in json.loads(file.read_text())
    }


def counted(job):
    return {trial.task: trial.reward for trial in st.load_job(job).trials}


@pytest.mark.timeout(900)
def test_harbor_and_seatrial_keep_the_same_contract(harbor, tasks, cli, tmp_path):
    options = ["-a", "oracle", "-n", "4", "-y", "-o", tmp_path, "--job-name", "harbor"]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(subprocess.run, [harbor, "run", "-p", tasks, *options], check=True)
        done = cli("run", tasks, "-a", "oracle", "-n", "2", "--engine", "docker", "--json")
        running.result()
    theirs, ours = tmp_path / "harbor", tmp_path / json.loads(done.stdout)["job"]

    assert recorded(theirs) == {name: expected(case, "harbor") for name, case in CONTRACT.items()}
    assert recorded(ours) == {name: expected(case, "seatrial") for name, case in CONTRACT.items()}
    assert artifacts(ours) == artifacts(theirs)

    # Each reads the other's job folder.
    assert counted(theirs) == counted(ours)
    python = Path(harbor).resolve().with_name("python")
    counts = subprocess.check_output([python, "-I", HERE / "validate.py", ours], text=True)
    jobs, trials, trajectories = map(int, counts.split())
    assert (jobs, trials) == (1, len(CONTRACT))
    assert trajectories >= trials
