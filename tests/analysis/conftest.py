import pytest

from .job_maker import JobMaker


@pytest.fixture
def make_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: JobMaker(tmp_path / "jobs" / name)


@pytest.fixture
def job(make_job):
    return make_job("a job")
