"""Flaky tasks, margins, and trials under stress."""

from datetime import UTC, datetime, timedelta

import pytest

import seatrial as st
from seatrial.gate.checks import steadiness
from seatrial.results.records import Span, Trial
from seatrial.task.loader import load_task

COIN = """\
    #!/bin/bash
    coin=$(( $(od -An -N1 -tu1 /dev/urandom) % 2 ))
    outcomes=(failed passed)
    cat > /logs/verifier/ctrf.json <<END
    {"results": {"tests": [
      {"name": "test_steady", "status": "passed"},
      {"name": "test_coin", "status": "${outcomes[$coin]}"}]}}
    END
    echo $coin > /logs/verifier/reward.txt
"""


@pytest.mark.slow
def test_a_flaky_task_fails_and_its_flipping_test_is_named(make_task, any_engine):
    task = st.load(make_task({"tests/test.sh": COIN}))
    # Five tosses agree one time in sixteen, so toss again until they don't.
    results = (task.check(only=["oracle"], cache=False)["oracle"] for _ in range(10))
    result = next(r for r in results if "0 of 5" not in r.summary and "5 of 5" not in r.summary)
    [flips] = [item.quote for item in result.evidence if "flip" in item.message]
    assert (result.status, result.summary.endswith("The task is flaky.")) == ("fail", True)
    assert flips.startswith("test_coin passed")
    assert "test_steady" not in flips
    assert task.check(only=["oracle"])["oracle"].summary == result.summary


@pytest.mark.slow
def test_a_steady_task_is_told_its_margins_and_what_five_runs_show(make_task, any_engine):
    path = make_task({"task.toml": "[agent]\ntimeout_sec = 900\n"})
    result = st.load(path).check(only=["oracle"], stress=True)["oracle"]
    said = " ".join(item.message for item in result.evidence)
    assert (result.status, "Under stress it passed 5 of 5" in result.summary) == ("pass", True)
    assert "rule out failing more than 45%" in said
    assert "of 900 s" in said


@pytest.mark.parametrize(
    ("seconds", "megabytes", "status"), [(50, 100, "pass"), (51, 1, "warning"), (1, 101, "warning")]
)
def test_using_over_half_of_a_limit_is_a_warning(make_task, seconds, megabytes, status):
    path = make_task({"task.toml": "[agent]\ntimeout_sec = 100\n[environment]\nmemory_mb = 200\n"})
    start = datetime.now(UTC)
    timings = {"agent_execution": Span(start, start + timedelta(seconds=seconds))}
    used = Trial(path, "a", path, "oracle", timings=timings, peak_memory_mb={"agent": megabytes})
    margins = steadiness.margins(load_task(path), [Trial(path, "a", path, "oracle"), used])
    assert margins.status == status
    assert f"agent time {seconds} of 100 s" in margins.message + margins.quote
    assert f"agent memory {megabytes} of 200 MB" in margins.message + margins.quote


@pytest.mark.thorough
def test_stress_finds_a_solution_that_needs_nearly_all_its_memory(make_task, any_engine):
    hog = "import time; held = b'x' * (200 << 20); time.sleep(1); print('done')"
    files = {
        "task.toml": "[environment]\nmemory_mb = 256\n",
        "solution/solve.sh": f'#!/bin/bash\npython -c "{hog}" > /app/out.txt\n',
    }
    task = st.load(make_task(files))
    assert task.check(only=["oracle"]).verdict == "pass"
    gate = task.check(only=["oracle"], stress=True)
    assert {(item.status, item.id) for item in gate.findings} == {("review", "stress")}
