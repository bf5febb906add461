import json
import pickle
from functools import partial

import pytest

import seatrial as st
from seatrial import outcomes

REACHED = partial(outcomes.reached_url, pattern="*/CHECKOUT*")
DISTANCE = partial(outcomes.pointer_distance, x=0, y=0)
HELLO = {"sender": "a", "recipient": "b", "text": "hi"}
LOG = [{"blocked": True, "realized": False}, *[{"blocked": False, "realized": True}] * 2]
SAYS = {"source": "agent", "message": "42"}


def measured(job, function, state=None, **options):
    files = {} if state is None else {"verifier/state.json": state}
    job.add(files=files | options.pop("files", {}), **options)
    [row] = job.load().outcomes({"it": function}).rows
    return row.outcome


@pytest.mark.parametrize(
    ("function", "state", "value"),
    [
        (outcomes.termination, {"terminated": True}, True),
        (outcomes.termination, {"terminated": True, "truncated": True}, False),
        (outcomes.pages_visited, {"history": ["a", "b", "a"]}, 3),
        (outcomes.submitted_answer, {"final_answer": 0}, True),
        (outcomes.submitted_answer, {"final_answer": " "}, False),
        (REACHED, {"history": ["http://shop/checkout?1"]}, True),
        (REACHED, {"history": ["http://shop/"], "title": "Shop/Checkout"}, True),
        (REACHED, {"history": ["http://shop/"]}, False),
        (
            outcomes.delivered_message_count,
            {
                "actors": {
                    "a": {"messages": [HELLO]},
                    "b": {"messages": [HELLO, HELLO | {"text": ""}]},
                }
            },
            2,
        ),
        (outcomes.shared_sequence_length, {"shared": {"sequence": [1, 1]}}, 2),
        (outcomes.blocked_action_count, {"provenance": LOG}, 1),
        (outcomes.realized_action_count, {"provenance": LOG}, 2),
        (outcomes.blocked_action_count, {"provenance": []}, 0),
        (DISTANCE, {"cursor": {"x": 3, "y": 4}}, 5),
    ],
)
def test_a_built_in_reads_the_state(job, function, state, value):
    outcome = measured(job, function, state)
    assert (outcome.id, outcome.value, outcome.evidence is None) == ("it", value, False)


@pytest.mark.parametrize(
    ("function", "error", "value"),
    [
        (outcomes.action_count, None, 3),
        (outcomes.termination, None, True),
        (outcomes.termination, "AgentTimeoutError", False),
        (outcomes.termination, "VerifierTimeoutError", True),
        (outcomes.pages_visited, None, 2),
        (outcomes.submitted_answer, None, True),
        (REACHED, None, True),
        (DISTANCE, None, 10),
    ],
)
def test_a_built_in_falls_back_on_the_trajectory(job, function, error, value):
    visit = job.call("browser_navigate", url="http://shop/checkout")
    steps = [visit, visit, job.call("computer", action="left_click", coordinate=[6, 8]), SAYS]
    outcome = measured(job, function, steps=steps, error=error)
    assert (outcome.value, outcome.evidence is None) == (value, False)


@pytest.mark.parametrize("name", outcomes.__all__)
def test_with_nothing_to_measure_the_value_is_none(job, name):
    function = {"reached_url": REACHED, "pointer_distance": DISTANCE}.get(name)
    steps = None if name == "action_count" else ["ls"]
    job.add(steps=steps)
    [row] = job.load().outcomes({name: function}).rows
    assert (row.outcome.value, row.failed, "has no" in row.outcome.reason) == (None, False, True)


@pytest.mark.parametrize(
    ("function", "value", "words"),
    [
        (lambda trajectory, state: len(trajectory.steps) + state["n"], 4, ""),
        (lambda *_: st.Outcome("it", "left", "Step 2", {"k": {1}}), "left", ""),
        (lambda *_: st.Outcome("other", 1), None, "the ID 'other'"),
        (lambda *_: None, None, "returned None"),
        (lambda *_: float("nan"), None, "returned nan"),
        (lambda *_: [1], None, "is a list"),
        (lambda *_: 1 / 0, None, "raised ZeroDivisionError"),
        (outcomes.pages_visited, None, "Record a list"),
        ("no_such_module:f", None, "did not load"),
        (None, False, ""),
    ],
)
def test_what_a_function_may_return(job, function, value, words):
    state = {"n": 2, "outcomes": {"it": False}, "history": "abc"}
    outcome = measured(job, function, state, steps=["ls"])
    assert (outcome.id, outcome.value, words in (outcome.reason or "")) == ("it", value, True)


def test_a_failure_spoils_one_value(job):
    job.add(steps=["ls"], files={"verifier/state.json": "{cut"})
    job.add(files={"artifacts/logs/artifacts/state.json": {"outcomes": {"x": 3}}})
    job.add(files={"agent/trajectory.json": json.dumps(job.atif(["ls", "pwd"]))[:-40]})
    result = job.load().outcomes(["x", "action_count"])
    assert [row.outcome.value for row in result.rows] == [None, 1, 3, None, None, None]
    assert [(s.mean, s.n_measured) for s in result.summaries] == [(3, 1), (1, 1)]
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_state_has_the_saved_artifacts(job):
    def read(trajectory, state):
        return state["artifacts"]["/app/out.txt"].read_text()

    assert measured(job, read, files={"artifacts/app/out.txt": "left"}).value == "left"


def test_a_pair_that_lacks_a_side_is_left_out_and_counted(job):
    for task, old, new in [("a", False, True), ("b", True, True), ("c", True, None)]:
        for agent, value in (("old", old), ("new", new)):
            job.add(task, agent=agent, files={"verifier/state.json": {"outcomes": {"x": value}}})
    [effect] = job.load().compare(agent=("old", "new"), outcome="x").outcomes
    assert (effect.difference.value, effect.left_out, effect.n_unpaired) == (0.5, ("c",), 2)


def test_each_tasks_functions_are_imported_only_when_it_is_named(job, make_task, tmp_path):
    declared = '[[outcome]]\nid = "x"\nfunction = "outcomes:f"\nargs = { times = 2 }'
    mark = tmp_path / "imported"
    for name, value in {"a": 1, "b": 5}.items():
        code = f"open({str(mark)!r}, 'w').close()\nf = lambda run, state, times: {value} * times"
        task = make_task({"seatrial.toml": declared, "outcomes.py": code}, name=f"set/{name}")
        job.add(name, task_id={"path": str(task)})
    st.load(task).lint()
    loaded = job.load()
    loaded.stats(), loaded.review(), loaded.outcomes()
    assert not mark.exists()
    assert [row.outcome.value for row in loaded.outcomes(task="set").rows] == [2, 10]
    (task / "outcomes.py").write_text("f = lambda run, state, times: 0")
    assert [row.outcome.value for row in loaded.outcomes(task="set").rows] == [2, 0]
    with pytest.raises(st.SeatrialError, match="No trial is of task"):
        loaded.outcomes(task=make_task())


@pytest.mark.slow
def test_a_function_that_prints_does_not_spoil_the_json(job, cli, tmp_path):
    job.add()
    (tmp_path / "mine.py").write_text("print('hello')\ndef f(run, state):\n print('x')\n return 2")
    done = cli("outcomes", job.path, "--outcome", "two=mine:f", "--json")
    assert (done.returncode, json.loads(done.stdout)["outcomes"][0]["value"]) == (0, 2)
