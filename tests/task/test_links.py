"""A link must not take the user's own files into a trial unasked."""

import json

import pytest

import seatrial as st
from seatrial.settings import load_settings
from seatrial.task.snapshots import Snapshots

DOCKERFILE = "FROM python:3.11-slim\nWORKDIR /app\nCOPY . .\n# private words\n"


@pytest.fixture
def linked(make_task, tmp_path):
    """A task in set/, one of whose parts is a link to a folder or a file in ``home``."""

    def make(name, home="private"):
        folder = tmp_path / home
        folder.mkdir(parents=True)
        (folder / "Dockerfile").write_text(DOCKERFILE)
        gone = "environment/Dockerfile" if name == "environment" else name
        path = make_task({gone: None}, "set/task")
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).symlink_to(folder if name == "environment" else folder / "Dockerfile")
        return path

    return make


def take(path):
    with Snapshots(load_settings()) as snapshots:
        return (snapshots.take(path).path / "environment/Dockerfile").read_text()


@pytest.mark.parametrize("name", ["environment", "instruction.md", "environment/Dockerfile"])
def test_a_link_out_of_the_task_is_refused_by_name(linked, name, tmp_path):
    with pytest.raises(st.SeatrialError, match=f"set/task/{name} is a link to {tmp_path}/private"):
        take(linked(name))


def test_consent_names_the_target(linked, monkeypatch, tmp_path):
    monkeypatch.setenv("SEATRIAL_ALLOW_LINKS", str(tmp_path / "private"))
    assert take(linked("environment")) == DOCKERFILE


def test_a_link_within_the_repository_needs_none(linked, tmp_path):
    path = linked("environment", "set/shared")
    (tmp_path / "set/.git").mkdir()
    assert take(path) == DOCKERFILE


def test_the_repositorys_own_secrets_do(linked):
    with pytest.raises(st.SeatrialError, match="SEATRIAL_ALLOW_LINKS"):
        take(linked("instruction.md", "set/.git"))


def test_a_link_that_only_the_container_follows_stays_a_link(make_task):
    path = make_task()
    (path / "environment/sh").symlink_to("/bin/sh")
    with Snapshots(load_settings()) as snapshots:
        assert str((snapshots.take(path).path / "environment/sh").readlink()) == "/bin/sh"


@pytest.mark.slow
def test_the_named_folder_is_the_limit_and_yes_is_no_consent(any_engine, linked, cli, tmp_path):
    linked("instruction.md")
    [refused] = json.loads(cli("run", "set", "--yes", "--json").stdout)["trials"]
    saved = b"".join(f.read_bytes() for f in (tmp_path / "jobs").rglob("*") if f.is_file())
    assert (refused["reward"], b"private words" in saved) == (None, False)
    [allowed] = json.loads(cli("run", ".", "--json").stdout)["trials"]
    assert allowed["reward"] == 1


def test_lint_finds_the_same_alone_and_in_a_check(linked, monkeypatch, tmp_path):
    monkeypatch.setenv("SEATRIAL_ALLOW_LINKS", str(tmp_path / "private"))
    task = st.load(linked("environment"))
    alone = {finding.message for finding in task.lint().findings if finding.severity != "note"}
    assert "This link leads out of the task." in alone
    assert {evidence.message for evidence in task.check(only=["lint"])["lint"].evidence} == alone
