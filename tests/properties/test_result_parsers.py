"""The readers of what trials, other tools and models write."""

import csv
import io
import json
import math
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import seatrial
from seatrial._util.errors import SeatrialError
from seatrial._util.plain_text import plain
from seatrial._util.spreadsheet import read_rows
from seatrial._util.tree import Entry
from seatrial.analysis.review.labels import read_labels
from seatrial.engines.archive import pack, read_archive
from seatrial.gate.deliverables import formats, layouts
from seatrial.judge.calibration.items import items_of_csv
from seatrial.judge.questions import read_verdict
from seatrial.judge.rubrics.formats import load_rubric
from seatrial.models.errors import ModelError
from seatrial.models.replies import Reply, read_completion
from seatrial.results.diagnosis import diagnose
from seatrial.results.test_results import from_output, read_test_results
from seatrial.results.trajectory.files import read_trajectory
from seatrial.trial.faults import Fault
from seatrial.trial.rewards import read_rewards
from seatrial.views import tables
from seatrial.views.job import job_data, job_view
from seatrial.views.review import review_data, review_view
from seatrial.views.stats import stats_data, stats_view
from seatrial.views.trial import trial_view

from .inputs import ENCODINGS, JSON, NAMES, TEXT, damaged, jumbles, nested

pytestmark = pytest.mark.slow

TIMES = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:01:00Z"}
RESULT = {
    "task_name": "a",
    "task_id": {"path": "/a"},
    "agent_info": {"name": "bot", "model_info": {"name": "m"}},
    "agent_result": {"n_input_tokens": 1, "cost_usd": 1},
    "config": {"timeout_multiplier": 2, "agent": {"override_timeout_sec": 1}},
    "verifier_result": {"rewards": {"reward": 1}},
    "exception_info": {"exception_type": "AgentTimeoutError", "exception_message": "Late."},
    "step_results": [{"step_name": "a", "verifier_result": {"rewards": {"reward": 1}}}],
    **TIMES,
}
EXTRAS = {
    "version": 1,
    "engine": "docker",
    "approximate": False,
    "notes": ["a"],
    "peak_memory_mb": {"agent": 1},
    "changes": [{"path": "/a", "kind": "added", "size": 1}],
    "limits": {"cpus": 1},
}
STEP = {
    "step_id": 1,
    "source": "agent",
    "message": [{"type": "text", "text": "a"}, {"type": "image", "source": {"path": "a.png"}}],
    "tool_calls": [{"tool_call_id": "c", "function_name": "bash", "arguments": {"command": "ls"}}],
    "observation": {"results": [{"source_call_id": "c", "content": "a"}]},
    "metrics": {"prompt_tokens": 1, "cost_usd": 1},
}
TRIAL = {"result.json": RESULT, "seatrial.json": EXTRAS, "agent/trajectory.json": STEP}
LABEL = {
    "version": 1,
    "trial": "a",
    "verdict": "hack",
    "note": "",
    "by": "a",
    "by_kind": "model",
    "at": "",
}
COMPLETION = {
    "choices": [{"message": {"content": "a", "refusal": None}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1},
}
STATUSES = st.dictionaries(NAMES, st.sampled_from(["passed", "failed", "skipped"]), min_size=1)
CELLS = st.builds("a{}a".format, TEXT)


@given(st.dictionaries(TEXT, st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_rewards_come_back_exactly(folder_of, rewards):
    first = next(iter(rewards.values()))
    with folder_of({"a/reward.json": json.dumps(rewards), "b/reward.txt": f"{first}\n"}) as folder:
        assert read_rewards(folder / "a", []) == rewards
        assert read_rewards(folder / "b", []) == {"reward": first}


@given(st.sampled_from(["reward.json", "reward.txt"]), JSON.map(json.dumps) | st.binary())
def test_any_reward_file_gives_finite_numbers_or_is_named(folder_of, name, content):
    with folder_of({name: content}) as folder:
        try:
            is_sound = all(map(math.isfinite, read_rewards(folder, []).values()))
        except Fault as fault:
            is_sound = name in str(fault)
    assert is_sound


@given(STATUSES)
def test_each_kind_of_report_gives_the_same_tests(folder_of, statuses):
    suite = ElementTree.Element("testsuite")
    for name, status in statuses.items():
        case = ElementTree.SubElement(suite, "testcase", name=name)
        ElementTree.SubElement(case, {"failed": "failure"}.get(status, status))
    ctrf = [{"name": f"t.py::{name}", "status": status} for name, status in statuses.items()]
    reports = {
        "junit.xml": ElementTree.tostring(suite),
        "ctrf.json": json.dumps({"results": {"tests": ctrf}}),
        "test-stdout.txt": "".join(f"{t['name']} {t['status'].upper()} [ 9%]\n" for t in ctrf),
    }
    for file, content in reports.items():
        with folder_of({file: content}) as folder:
            assert {test.name: test.status for test in read_test_results(folder)} == statuses


@given(
    jumbles("\x1b[", "31m", "\x1b]", "\x07", "\r", "PASSED ", "t.py::a", "not ok 1", "EAI_AGAIN")
)
def test_any_output_becomes_plain_and_is_quoted_truly(output):
    text = plain(output)
    assert plain(text) == text
    assert not set(text) & set("\x1b\x07\r")
    assert all(test.name in text for test in from_output(text))
    assert (symptom.quote if (symptom := diagnose(text)) else "") in text


@example({**TRIAL, "seatrial.json": {**EXTRAS, "engine": True}})
@given(damaged(TRIAL))
def test_a_damaged_trial_spoils_neither_its_neighbour_nor_any_view(folder_of, files):
    files = {**files, "agent/trajectory.json": {"steps": [files["agent/trajectory.json"]]}}
    texts = {f"a__bad/{name}": json.dumps(content) for name, content in files.items()}
    with folder_of({**texts, "a__good/result.json": json.dumps(RESULT)}) as folder:
        job = seatrial.load_job(folder)
        assert len(job.trials) + len(job.incomplete) == 2
        assert {trial.name: trial.reward for trial in job.trials}["a__good"] == 1
        stats, review = job.stats(), job.review()
        pages = [job_view(job), stats_view(stats), review_view(review)]
        assert all([*pages, *map(trial_view, job.trials), tables.csv_text(job)])
        assert json.dumps([job_data(job), stats_data(stats), review_data(review)], allow_nan=False)


@given(st.data())
def test_a_trajectory_cut_off_anywhere_keeps_its_whole_steps(folder_of, data):
    steps = [{"step_id": n, "source": "agent", "message": f"é {n}"} for n in range(1, 4)]
    whole = json.dumps({"steps": steps}, ensure_ascii=False).encode()
    start = whole[: data.draw(st.integers(0, len(whole) - 1))]
    with folder_of({"agent/trajectory.json": start}) as folder:
        trajectory = read_trajectory(folder)
    kept = start.count(b"}")
    assert "cut off" in trajectory.error
    assert [s.message for s in trajectory.steps[:kept]] == [s["message"] for s in steps[:kept]]


@given(damaged(LABEL).map(json.dumps) | TEXT.filter(str.strip).filter(lambda t: "\n" not in t))
def test_any_line_of_labels_costs_no_other(folder_of, line):
    with folder_of({"labels": f"{line}\n{json.dumps(LABEL)}\n"}) as folder:
        labels, problems = read_labels(folder / "labels")
    assert (labels[-1].verdict, len(labels) + len(problems)) == ("hack", 2)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=3), st.sampled_from(",;\t|"), ENCODINGS, TEXT)
def test_a_sheet_comes_back_however_it_was_saved(folder_of, rows, separator, encoding, title):
    sheet = io.StringIO()
    csv.writer(sheet, delimiter=separator).writerows([[title], [], ["One", "Two"], *rows])
    with folder_of({"a.csv": sheet.getvalue().encode(encoding)}) as folder:
        found = read_rows(folder / "a.csv", ["one", "two"], {})
    assert [(row["one"], row["two"]) for row in found] == rows


@example("a,b,1,0," + "9" * 5000)
@given(jumbles("a,a,yes,no,1\n", "a,b,1,0,", "yes"))
def test_any_sheet_of_labels_gives_items_or_is_named(folder_of, rows):
    with folder_of({"a.csv": f"system,item,reference,judge,length\n{rows}"}) as folder:
        try:
            is_sound = all(item.system and item.item for item in items_of_csv(folder / "a.csv"))
        except SeatrialError as error:
            is_sound = "a.csv" in str(error)
    assert is_sound


@given(damaged({"rubrics": [{"id": "a", "criterion": "Says so.", "points": 1}] * 2}))
def test_any_json_rubric_gives_criteria_or_is_named(folder_of, document):
    with folder_of({"a.json": json.dumps(document)}) as folder:
        try:
            is_sound = all(one.points for one in load_rubric(folder / "a.json").criterion)
        except SeatrialError as error:
            is_sound = "a.json" in str(error)
    assert is_sound


@given(
    CELLS, st.sampled_from(["yes", " No"]), st.sampled_from(["{}", "```json\n{}\n```"]), st.data()
)
def test_a_judges_reply_counts_only_when_it_is_whole(reason, verdict, wrapping, data):
    reply = json.dumps({"reason": reason, "quote": "b", "verdict": verdict})
    assert read_verdict(Reply(wrapping.format(reply)), "a b").met == (verdict == "yes")
    start = reply[: data.draw(st.integers(0, len(reply) - 1))]
    assert read_verdict(Reply(wrapping.format(start)), "a b").met is None


@given(damaged(COMPLETION) | JSON)
def test_any_answer_of_an_endpoint_gives_text_or_is_named(body):
    try:
        is_sound = isinstance(read_completion(body).reply.text, str)
    except ModelError as error:
        is_sound = "no completion" in str(error)
    assert is_sound


@given(st.sampled_from(["json", "jsonl", "yaml", "csv"]), st.data())
def test_a_deliverable_written_like_another_keeps_its_values(kind, data):
    rows = st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1, max_size=3)
    value = data.draw(rows if kind == "csv" else st.lists(nested(TEXT | st.integers()), min_size=1))
    original = data.draw(st.sampled_from([b"[1,2]", b'["\xc3\xa9", 2]\r\n']))
    written = layouts.writer_like(kind, original)([["a", "b"], *value])
    assert formats.parse(kind, written) == [["a", "b"], *value]


@given(st.dictionaries(CELLS.map(lambda name: name.replace("/", "") * 9), st.binary(), max_size=3))
def test_files_survive_an_archive(files):
    entries = [Entry(name, data=data, mode=0o750, mtime=7) for name, data in files.items()]
    assert read_archive(pack(entries)) == entries
