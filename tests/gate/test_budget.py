"""The time budget, and the order of a gate's trials. The budget ends on an event, not the clock."""

import json
import pickle
import threading

import pytest

import seatrial as st
from seatrial._util.cancel import Cancel
from seatrial._util.deadline import Deadline, parse_budget
from seatrial.gate.history import read_history
from seatrial.jobs import Progress, Runner
from seatrial.jobs.ranked_pool import RankedPool
from seatrial.settings import load_settings
from seatrial.views.phrases import time_left
from seatrial.workbench.page import Action
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

from ..waiting import wait_until

ENDLESS = {"solution/solve.sh": "#!/bin/bash\nsleep 600\n"}
WEAK = {
    "tests/test.sh": "#!/bin/bash\nls /app/out.txt && r=1; echo ${r:-0} > /logs/verifier/reward.txt"
}


@pytest.fixture
def run_out(monkeypatch):
    """Spend the budget once the agents that have ended meet a condition. Returns their names."""

    def arrange(is_enough):
        agents, find_or_run = [], Runner._find_or_run

        def watched(runner, task, agent, *rest):
            trial = find_or_run(runner, task, agent, *rest)
            agents.append(agent.name)
            if is_enough(agents):
                runner.stop_at(Deadline(0))
            return trial

        monkeypatch.setattr(Runner, "_find_or_run", watched)
        return agents

    return arrange


@pytest.mark.parametrize(
    ("text", "seconds"), [("30s", 30), ("2m", 120), ("1h30m", 5400), ("90", 90), (0.5, 0.5)]
)
def test_a_budget_is_read(text, seconds):
    assert parse_budget(text) == seconds


@pytest.mark.parametrize("text", ["", "0", "-5", "soon", "1m30", "30ms", "nan", True])
def test_a_bad_budget_is_refused(text):
    with pytest.raises(st.SeatrialError, match="30s, 2m, 1h30m"):
        parse_budget(text)


def test_a_deadline_travels_as_the_time_left(monkeypatch):
    sent = pickle.dumps(Deadline(1000))
    monkeypatch.setattr("time.monotonic", lambda: 1e9)
    assert 900 < pickle.loads(sent).seconds_left <= 1000


def test_the_most_urgent_work_goes_first():
    pool, held, done = RankedPool(1, "test", Cancel()), threading.Event(), []
    pool.submit(held.wait)
    for name, rank in (("last", (3,)), ("second", (1,)), ("third", (1,)), ("first", (0,))):
        pool.submit(lambda name=name: done.append(name), rank)
    held.set()
    pool.shutdown()
    assert done == ["first", "second", "third", "last"]


@pytest.mark.parametrize(
    ("estimate", "most", "text"),
    [(None, None, ""), (5, 20, "About 5 s left."), (900, 150, "At most 3 min left.")],
)
def test_the_time_left_is_the_sooner_of_two(estimate, most, text):
    assert time_left(Progress("", None, (), seconds_left=estimate, budget_left=most)) == text


@pytest.mark.slow
def test_a_budget_stops_running_trials_in_every_task(any_engine, make_task, cli, tmp_path):
    for name in "abc":
        make_task(ENDLESS, f"set/{name}")
    done = cli("check", tmp_path / "set", "--budget", "2s", "-n", 1, "--json")
    assert done.returncode == 2
    for task in json.loads(done.stdout)["tasks"]:
        statuses = {check["name"]: check["status"] for check in task["checks"]}
        assert (task["verdict"], task["pending"]) == ("inconclusive", [])
        assert (statuses["lint"], statuses["oracle"]) == ("pass", "skipped")
        assert "The budget ran out" in " ".join(task["not_tried"])


@pytest.mark.slow
def test_the_telling_work_is_first_and_its_findings_stand(any_engine, make_task, run_out):
    def has_each(agents):
        return {"cheat", "mutant", "variant"} <= {name.partition(":")[0] for name in agents}

    agents = run_out(lambda agents: has_each(agents[:-4]))
    gate = st.load(make_task(WEAK)).check(budget="1h", at_once=1, cache=False)
    assert set(agents[:2]) == {"oracle", "nop"}
    assert agents.count("oracle") == 1
    assert (gate.verdict, gate["cheats"].status, gate["cheats"].cut_short) == ("fail", "fail", True)
    assert "The budget ran out before trying cheat:" in " ".join(gate.not_tried)
    assert "could not be put into effect" not in gate["mutants"].summary


@pytest.mark.slow
def test_a_check_cut_short_is_never_stored_as_a_pass(any_engine, make_task, run_out):
    task, limit = (
        st.load(make_task({"instruction.md": "Write done to /app/out.txt. Be quick."})),
        [1],
    )

    def stored():
        return read_history(task.path, load_settings()).gate.verdict

    task.check(quick=True)
    agents = run_out(lambda agents: len(agents) in limit)
    gate = task.check(only="oracle", budget="1h", at_once=1)
    assert (gate.verdict, stored()) == ("inconclusive", "inconclusive")
    assert "4 of the solution's 5 trials" in " ".join(gate.not_tried)
    assert (task.check(quick=True).verdict, stored()) == ("pass", "inconclusive")
    assert (task.check(only="oracle", budget="1h").verdict, stored()) == ("pass", "pass")
    limit.append(len(agents) + 1)
    assert task.check(only="oracle", budget="1h", at_once=1).verdict == "inconclusive"
    assert stored() == "pass"


@pytest.mark.slow
def test_a_step_that_was_left_out_holds_the_verdict_back(any_engine, make_task, run_out):
    files = {f"steps/{name}/instruction.md": "Write done to /app/out.txt." for name in "ab"}
    task = st.load(make_task(files | {"task.toml": 'steps = [{ name = "a" }, { name = "b" }]'}))
    run_out(lambda agents: True)
    gate = task.check(only="nop", budget="1h", cache=False)
    assert gate.verdict == "inconclusive"
    assert "nop: Step b: The budget ran out." in gate.not_tried


@pytest.mark.slow
def test_piped_progress_is_not_a_line_for_each_trial(any_engine, make_task, cli):
    done = cli("check", make_task(), "--only", "oracle", "--no-cache")
    assert "[5/5]" in done.stderr
    assert done.stderr.count("/5]") < 5


@pytest.mark.slow
def test_the_page_checks_within_a_budget(any_engine, make_task):
    page = TaskPage(TaskSession(make_task(ENDLESS), lambda _: None))
    page.act(Action("check-within", {"budget": "1h"}))
    wait_until(lambda: "At most 60 min left." in page.html())
    page.act(Action("check-within", {"budget": "1s"}))
    wait_until(lambda: page.session.run is None)
    page.session.close(wait=True)
    assert page.board().headline.detail.startswith("The budget ran out")
