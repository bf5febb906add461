"""An option that is given twice is used twice or refused, and never dropped."""

import json

import pytest

from seatrial._util.errors import SeatrialError
from seatrial.analysis.outcomes.selection import parse_asked
from seatrial.batch.grid import parse_assignments

pytestmark = pytest.mark.slow


def test_each_agent_gets_a_job(cli, make_task, any_engine, tmp_path):
    done = cli("run", make_task(), "-a", "oracle", "-a", "nop", "-a", "oracle", "--json")
    report = json.loads(done.stdout)
    assert [(t["agent"], t["reward"]) for t in report["trials"]] == [("oracle", 1), ("nop", 0)]
    assert (done.returncode, [job["mean"] for job in report["jobs"]]) == (0, [1, 0])
    assert {job["job"] for job in report["jobs"]} == set(map(str, tmp_path.glob("jobs/*")))


def test_each_job_is_printed(cli, make_task, any_engine, tmp_path):
    printed = cli("run", make_task(), "-a", "oracle", "-a", "nop").stdout
    assert [job.name in printed for job in tmp_path.glob("jobs/*")] == [True, True]


def test_a_wrong_agent_stops_all_before_any_runs(cli, make_task, tmp_path):
    done = cli("run", make_task(), "-a", "oracle", "-a", "npo", "-a", "nop")
    assert (done.returncode, "Did you mean 'nop'" in done.stderr) == (2, True)
    assert not (tmp_path / "jobs").exists()


@pytest.mark.parametrize(
    ("words", "option"),
    [
        (["run", "-k", "1", "--tries=2"], "--tries"),
        (["check", "--junit", "a.xml", "--junit", "b.xml"], "--junit"),
        (["lint", "--format", "json", "--format", "sarif"], "--format"),
    ],
)
def test_two_values_for_one_are_refused(cli, make_task, words, option):
    done = cli(*words, make_task())
    assert (done.returncode, f"{option} takes one value" in done.stderr) == (2, True)


def test_the_same_value_twice_is_that_value(cli, make_task):
    done = cli("lint", make_task(), "--format", "json", "--format=json", "-q", "-q")
    assert json.loads(done.stdout)["tasks"]


def test_two_values_for_one_parameter_are_refused():
    with pytest.raises(SeatrialError, match="tries has two values"):
        parse_assignments(["tries=1", "tries=2"], {"tries": 1})
    assert parse_assignments(["tries=2", "tries=2"], {"tries": 1}) == {"tries": 2}


def test_two_functions_for_one_outcome_are_refused():
    with pytest.raises(SeatrialError, match="late has two meanings"):
        parse_asked(["late=mine:first", "late=mine:second"])
