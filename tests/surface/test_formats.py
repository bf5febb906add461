"""What an earlier release stored opens whole, and what a later one stored is refused."""

import re
import tomllib
from pathlib import Path

import pytest

import seatrial as st
from seatrial.batch.folder import BatchFolder
from seatrial.batch.plan import PlannedRun
from seatrial.batch.verify import verify
from seatrial.results.job_plan import read_plan
from seatrial.settings import load_settings
from seatrial.task.rubric_file import read_rubric
from seatrial.task.seatrial_toml.file import read_expectations

NOTEBOOK = Path("batch/notebooks/double.ipynb")
VERSION = r'(version"?\s*[=:] )1\b'


def solved():
    [trial] = [trial for trial in st.load_job("job").trials if trial.agent == "oracle"]
    return trial


def stored_settings():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEATRIAL_SETTINGS", "settings.toml")
        return load_settings()


def open_batch():
    folder = BatchFolder(Path("batch"))
    key = re.search(r'"key": "(\w+)"', NOTEBOOK.read_text())[1]
    NOTEBOOK.with_suffix(".html").touch()
    with folder.held():
        return folder.resume(PlannedRun("double", {"size": 2}, ()), key)


def verify_batch():
    ended = []
    verify([NOTEBOOK], [], load_settings(), 60, ended.append)
    return ended[0].error


def test_a_job(stored):
    job, trial = st.load_job("job"), solved()
    assert (job.problems, job.unfinished, job.mean) == ((), 0, 0.4)
    assert {one.condition for one in job.trials} == {None, "idle"}
    assert (trial.engine, trial.approximate, trial.seed, trial.passed) == ("local", True, 7, True)
    assert [(one.path, one.kind) for one in trial.changes] == [("/app/note.txt", "added")]
    assert trial.state["outcomes"] == {"tone": "plain"}
    plan = read_plan(job.path)
    assert (plan.agent, plan.conditions, plan.seed) == ("oracle", ["none", "idle"], 7)
    [label] = [label for item in job.review().trials for label in item.labels]
    assert (label.verdict, label.note, label.by) == ("earned-pass", "It did the work.", "script")


def test_verdicts_and_their_labels(stored):
    grades = st.grade("job")
    [graded] = [graded for graded in grades.answers if graded.answer.text]
    verdict = graded.verdicts["cause"]
    assert (grades.judge, graded.score.value, len(grades.probes) > 0) == ("scripted", 1, True)
    assert (verdict.met, verdict.quote, verdict.repeats) == (True, "cause", (True,))
    assert sum(system.table.tp for system in st.calibrate("job").systems) == 1


def test_an_authors_files(stored):
    own = read_expectations(Path("task/seatrial.toml"))
    assert (own.reward.full, own.lint.ignore, own.graders) == (0.8, ["root-agent"], ["substring"])
    assert [(case.expect, case.reward) for case in own.case] == [("fail", None), (None, (0.2, 0.6))]
    assert (own.accept[0].finding, own.attest[0].row) == ("shared-verifier", "T.7")
    assert (own.condition[0].agent, own.outcome[1].args) == ("nop", {"pattern": "*/done"})
    assert [item.points for item in read_rubric(Path("task/rubric.toml")).criterion] == [3, -2]
    assert (st.new("made", template="./task").path / "tests/verifier_helpers.py").exists()
    assert (len(stored_settings().chosen), stored_settings().max_tokens) == (22, 9000)


def test_a_benchmarks_rules():
    file = Path(__file__).parent / "formats/1-require/seatrial.toml"
    wanted = read_expectations(file).require
    assert wanted.model_dump(exclude_none=True) == tomllib.loads(file.read_text())["require"]


def test_a_batch(stored):
    assert open_batch().results == {"double": 4}


@pytest.mark.parametrize(
    ("file", "version", "read"),
    [
        ("job/*/seatrial.json", VERSION, lambda: st.load_job("job").problems),
        ("job/*/verifier/state.json", VERSION, lambda: dict(solved().state)),
        ("job/seatrial-job.json", VERSION, lambda: st.resume("job")),
        ("job/seatrial-labels.jsonl", VERSION, lambda: st.load_job("job").review().problems),
        ("job/seatrial-grades.json", VERSION, lambda: st.grade("job")),
        ("job/seatrial-rubric-labels.jsonl", VERSION, lambda: st.calibrate("job").warnings),
        ("task/seatrial.toml", VERSION, lambda: st.load("task").lint().findings),
        ("task/rubric.toml", VERSION, lambda: st.load("task").lint().findings),
        ("task/template.toml", VERSION, lambda: st.new("made", template="./task")),
        ("settings.toml", VERSION, stored_settings),
        ("batch/seatrial-batch.json", VERSION, open_batch),
        (str(NOTEBOOK), VERSION, open_batch),
        (str(NOTEBOOK), r"(seatrial\.results\.v)1", verify_batch),
    ],
)
def test_a_later_version_is_refused(stored, file, version, read):
    for path in stored.glob(file):
        path.write_text(re.sub(version, r"\g<1>2", path.read_text()))
    try:
        said = str(read())
    except st.SeatrialError as error:
        said = str(error)
    assert "format version is 2, and this Seatrial reads up to 1. Upgrade Seatrial." in said
    assert "Correct it" not in said
