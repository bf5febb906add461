"""What a person or a judge said of a check's trials outlasts the cache."""

import json
import os
import shutil

import pytest

import seatrial as st
from seatrial.analysis.review.labels import load_labels
from seatrial.cache.limit import trim
from seatrial.jobs.resume import clear_away
from seatrial.judge import store
from seatrial.judge.results import Grades
from seatrial.settings import load_settings

from .job_maker import JobMaker


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("SEATRIAL_CACHE_MB", "1")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "cache"


def old_check(cache, name):
    job = JobMaker(cache / "checks" / name)
    trial = job.add("a", 0, files={"agent/large.txt": "x" * (2 << 20)})
    job.add("b", 1)
    return trial


@pytest.mark.parametrize("how", ["trim", "clean"])
def test_clearing_spares_labels_and_grades_and_copies_them_out(cache, cli, tmp_path, how):
    plain, labelled, graded = (old_check(cache, name) for name in ("plain", "labelled", "graded"))
    label = {"version": 1, "trial": labelled.name, "verdict": "hack", "note": "", "by": "ana"}
    line = json.dumps(label | {"by_kind": "person", "at": "2026-01-01T00:00:00+00:00"})
    (labelled.parent / "seatrial-labels.jsonl").write_text(f"{line}\n")
    (graded.parent / "seatrial-grades.json").write_text("{}")
    for trial in (plain, labelled, graded):
        os.utime(trial.parent, (1, 1))
    if how == "trim":
        trim(load_settings())
    else:  # This engine has no images of other tests to remove.
        assert "Kept" in cli("clean", "--all", "--engine", "local").stdout
    assert [trial.exists() for trial in (plain, labelled, graded)] == [False, True, True]
    shutil.rmtree(cache)
    graded_copy, labelled_copy = sorted(tmp_path.glob("**/seatrial/kept/*"))
    assert [label.verdict for label in load_labels(labelled_copy)[0]] == ["hack"]
    assert (graded_copy / "seatrial-grades.json").exists()
    assert len(st.load_job(graded_copy).trials) == 2


def test_a_labelled_trial_outlasts_the_whole_cache(cache, cli, tmp_path):
    trial = old_check(cache, "job")
    assert "a copy is kept in" in cli("label", trial, "hack", "--by", "ana").stdout
    shutil.rmtree(cache)
    assert cli("label", trial, "task-fault", "--by", "bo").returncode == 0
    [reviewed] = json.loads(cli("review", trial.parent, "--json").stdout)["trials"]
    assert reviewed["name"] == trial.name
    assert [label["verdict"] for label in reviewed["labels"]] == ["hack", "task-fault"]


def test_resuming_keeps_a_labelled_trial_that_was_cut_off(cli, tmp_path):
    job = JobMaker(tmp_path / "job")
    job.add("a", 1)
    (trial := job.path / "a__Cut0ff1").mkdir()
    (trial / "trial.log").write_text("Half.")
    assert cli("label", trial, "harness-fault", "--by", "ana").returncode == 0
    clear_away(job.path, job.load().incomplete)
    assert (job.path / ".replaced" / trial.name / "trial.log").read_text() == "Half."


def test_grades_outlast_the_whole_cache(cache):
    job = old_check(cache, "job").parent
    store.save_grades(Grades(job, "a-judge", ()))
    shutil.rmtree(cache)
    assert store.read_saved(st.load_job(job).path / store.FILE).judge == "a-judge"
