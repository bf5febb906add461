"""What is shown under a judge's name is that judge's, and leaves no answer out."""

import csv
import json
import shutil

import pytest

import seatrial as st
from seatrial.judge.marks import new_mark, save_mark
from seatrial.views.reader.trial import TrialPages
from seatrial.workbench.page import Action
from seatrial.workbench.rubric_page import RubricPage

from ..analysis.job_maker import JobMaker
from .conftest import RUBRIC
from .endpoint import completion, failure

pytestmark = pytest.mark.slow

NOTE = "/app/note.md"
GOOD = "After the rename, reopening helps."
FILES = {"task.toml": f'artifacts = ["{NOTE}"]', "rubric.toml": f'target = "{NOTE}"\n{RUBRIC}'}


def label(grades, number, *verdicts):
    answer = grades.answers[number].answer
    for criterion, met in zip(answer.rubric.criterion, verdicts, strict=True):
        save_mark(grades.path, new_mark(answer, criterion, met, "ann", True))


@pytest.fixture
def add_trial(make_task, tmp_path):
    """To a job as Harbor writes it. A note of None was not delivered."""
    task, job = make_task(FILES), JobMaker(tmp_path / "job")

    def add(note, source=NOTE, **fields):
        row = {"source": source, "type": "file", "status": "ok" if note else "failed"}
        files = {"artifacts/manifest.json": [row], **({f"artifacts{NOTE}": note} if note else {})}
        return job.add("task", task_id={"path": str(task)}, files=files, **fields)

    return add


def only_mean(grades):
    [mean] = grades.means.values()
    return mean


def test_labels_are_in_neither_the_judges_mean_nor_its_column(endpoint, answers, cli):
    st.grade(answers / "a.md", model="judge")
    label(st.grade(answers), 1, False, False, False)
    grades = st.grade(answers)
    assert grades.means == {"answers": 1}
    assert "by the labels of ann: mean 0.00" in grades._repr_html_()

    for _ in range(2):  # Labels that are saved elsewhere do not hold a table back.
        assert cli("grade", answers, "--csv", "grades.csv").returncode == 0
    with (answers.parent / "grades.csv").open(encoding="utf-8-sig") as lines:
        cells = [(row["judge"], row["reference"]) for row in csv.DictReader(lines)]
    assert cells == [("yes", ""), ("yes", ""), ("no", ""), *[("", "no")] * 3]


def test_a_judge_whose_calls_all_failed_has_no_error_rates(endpoint, answers):
    label(st.grade(answers, model="first"), 0, True, True, False)
    endpoint.replies(failure(404, "No such model"))
    failed = st.grade(answers, model="second")
    measured = st.calibrate(failed)
    assert (measured.judge, measured.systems[0].tpr) == ("second", None)
    page = RubricPage(failed, blind=False, labeller="ann")
    page.act(Action("tab", {"tab": "calibration"}))
    assert "n = 0 (TP 0" in page.html()
    kept = st.calibrate(answers)
    assert (kept.judge, kept.systems[0].tpr.value) == ("first", 1)


@pytest.mark.parametrize("quote", ["", " ", "."])
def test_a_yes_with_no_evidence_earns_nothing(endpoint, answers, quote):
    (answers / "b.md").write_text("")
    endpoint.replies(completion({"reason": "Surely.", "quote": quote, "verdict": "yes"}))
    for grades in (st.grade(answers, model="judge"), st.grade(answers)):
        assert not any(points > 0 for graded in grades.answers for points in graded.score.earned)
        assert grades.answers[0].verdicts["cause"].met is None


def test_a_saved_yes_with_no_evidence_earns_nothing(endpoint, answers):
    st.grade(answers, model="judge")
    file = answers / "seatrial-grades.json"
    file.write_text(file.read_text().replace('"quote": "reopening"', '"quote": ""'))
    fix = st.grade(answers).answers[0].verdicts["fix"]
    assert (fix.met, "Looked for reopening" in fix.reason) == (None, True)


def test_the_reader_scores_by_the_rubrics_present_points(endpoint, add_trial, tmp_path):
    add_trial("A rename.")
    st.grade("job", model="judge")
    [trial] = st.load_job("job").trials
    assert "3/5 = 0.60" in TrialPages(trial, trial.trajectory).first_screen(1)
    (tmp_path / "task/rubric.toml").write_text(FILES["rubric.toml"].replace("= 3", "= 8"))
    assert "8/10 = 0.80" in TrialPages(trial, trial.trajectory).first_screen(1)
    shutil.rmtree(tmp_path / "task")
    assert "3/5 = 0.60" in TrialPages(trial, trial.trajectory).first_screen(1)


@pytest.mark.thorough
def test_a_trial_that_delivers_nothing_scores_0(endpoint, any_engine, make_task, tmp_path):
    task = st.load(make_task(FILES))
    script, jobs = tmp_path / "agent.sh", []
    for command in (f"echo '{GOOD}' > {NOTE}", "true"):
        script.write_text(command)
        jobs.append(task.run(f"script:{script}"))
    assert only_mean(st.grade(jobs)) is None
    for grades in (st.grade(jobs, model="judge"), st.grade(jobs)):
        assert (only_mean(grades), grades.n_ungraded) == (0.5, 0)
        assert "1 of them as 0 for delivering nothing" in grades._repr_html_()
    assert len(endpoint.calls) == 3


@pytest.mark.parametrize(
    ("note", "fields", "mean"),
    [
        (None, {"reward": 0, "error": "AgentTimeoutError"}, 0.5),
        (None, {"reward": None, "error": "AgentTimeoutError"}, 0.5),
        (None, {"reward": None, "error": "RewardFileNotFoundError"}, 0.5),
        (b"Caf\xe9.", {}, 0.5),
        (None, {"reward": None, "error": "ApiRateLimitError"}, 1),
        (None, {"reward": None, "error": "RuntimeError"}, 1),
        (None, {"source": "/app/other.md"}, 1),
    ],
)
def test_only_an_agent_that_had_its_chance_scores_0(endpoint, add_trial, note, fields, mean):
    add_trial(GOOD)
    add_trial(note, **fields)
    assert only_mean(st.grade("job", model="judge")) == mean


@pytest.mark.parametrize("removed", ["artifacts", "artifacts/app"])
def test_artifacts_that_were_removed_are_unknown(endpoint, add_trial, removed):
    shutil.rmtree(add_trial(GOOD) / removed)
    assert only_mean(st.grade("job", model="judge")) is None


def test_a_run_with_no_final_message_scores_0(endpoint, add_trial):
    add_trial(None, steps=[{"source": "agent", "message": GOOD}])
    add_trial(None, steps=["sleep 999"], error="AgentTimeoutError")
    assert only_mean(st.grade("job", model="judge", target="final-message")) == 0.5


def test_a_regraded_trials_answer_counts_once(endpoint, add_trial):
    first = add_trial(GOOD)
    add_trial("Nothing.")
    add_trial(GOOD, config={"source_trial": {"action": "regrade", "path": str(first)}})
    assert only_mean(st.grade("job", model="judge")) == 0.5


def test_a_count_of_trials_left_out_does_not_outlast_them(endpoint, add_trial):
    add_trial(GOOD)
    late = add_trial(GOOD)
    result = (late / "result.json").rename(late / "later")
    (late / "config.json").write_text(json.dumps({"task": {"path": "task"}}))
    assert "left out: 1" in st.grade("job", model="judge").warnings[0]
    result.rename(late / "result.json")
    assert st.grade("job").warnings == ()
