import os

import pytest

from seatrial._util.errors import SeatrialError
from seatrial._util.tree import read_tree
from seatrial.task.config_file import unknown_keys
from seatrial.task.loader import load_task
from seatrial.task.scaffold import list_templates, scaffold


@pytest.mark.parametrize("name", ["data-file", "code-fix", "service", "database", "answer"])
def test_every_template_makes_a_valid_task(tmp_path, name):
    written = scaffold(tmp_path / "new/mine", name)
    task = load_task(tmp_path / "new/mine")
    assert task.name.endswith("/mine")
    assert task.has_solution
    assert task.verifier_environment() is not None
    assert unknown_keys(task.path, task.config) == []
    assert "template.toml" not in written
    assert not any(b"{{task_name}}" in entry.data for entry in read_tree(task.path))


@pytest.mark.parametrize(
    ("folder", "name"),
    [("Ma tâche (2)", "Ma-tache-2"), ("任务", "task"), ("a..b", "a-b"), ('_"x"', "x")],
)
def test_odd_folder_names(tmp_path, folder, name):
    scaffold(tmp_path / folder, "answer")
    assert load_task(tmp_path / folder).name.partition("/")[2] == name


@pytest.mark.parametrize("taken", ["tests/test.sh", "environment"])
def test_nothing_is_written_when_a_file_is_in_the_way(tmp_path, taken):
    (tmp_path / taken).parent.mkdir(exist_ok=True)
    (tmp_path / taken).write_text("mine")
    before = read_tree(tmp_path)
    with pytest.raises(SeatrialError, match=f"already holds {taken}. Nothing was written"):
        scaffold(tmp_path, "data-file")
    assert read_tree(tmp_path) == before


def test_a_dangling_link_is_in_the_way(tmp_path):
    (tmp_path / "task.toml").symlink_to("elsewhere")
    with pytest.raises(SeatrialError, match=r"already holds task\.toml"):
        scaffold(tmp_path, "data-file")


def test_modes_ignore_the_umask(tmp_path):
    before = os.umask(0o077)
    try:
        scaffold(tmp_path / "new", "data-file")
    finally:
        os.umask(before)
    modes = {entry.path: entry.mode for entry in read_tree(tmp_path / "new")}
    assert (modes["tests/test.sh"], modes["task.toml"], modes["tests"]) == (0o755, 0o644, 0o755)


def test_team_templates_come_by_name_or_path_and_win(make_task, tmp_path):
    files = {"instruction.md": "{{task_name}}", "template.toml": 'description = "Ours"'}
    ours, team = make_task({**files, ".git/HEAD": ""}, "team/answer"), [tmp_path / "team"]
    listed = {template.name: template.description for template in list_templates(team)}
    assert (next(iter(listed)), listed["answer"]) == ("data-file", "Ours")
    for name, template in (("one", "answer"), ("two", ours)):
        assert ".git/HEAD" not in scaffold(tmp_path / name, template, team)
        assert load_task(tmp_path / name).instruction == name


def test_bad_templates(make_task, tmp_path):
    newer = make_task({"template.toml": "version = 99"})
    for template, team, said in (
        ("servise", [], "Did you mean 'service'"),
        (tmp_path, [], "has no task.toml"),
        ("answer", [tmp_path / "absent"], "does not exist"),
        (newer, [], "Upgrade Seatrial"),
    ):
        with pytest.raises(SeatrialError, match=said):
            scaffold(tmp_path / "new", template, team)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("place", "refusal"),
    [
        ("set", "holds tasks, such as group/one"),
        ("set/group", "holds tasks, such as one"),
        ("set/group/one/more/two", "one is a task"),
        ("link/two", "one is a task"),
    ],
)
def test_no_task_is_made_around_or_inside_another(tmp_path, place, refusal):
    scaffold(tmp_path / "set/group/one", "answer")
    (tmp_path / "link").symlink_to("set/group/one/tests")
    before = read_tree(tmp_path)
    with pytest.raises(SeatrialError, match=refusal):
        scaffold(tmp_path / place, "answer")
    assert read_tree(tmp_path) == before


def test_a_templates_secrets_and_jobs_stay_behind(make_task, tmp_path):
    own = {".env": "KEY=secret", "jobs/monday/job.log": "", "environment/.env": "LEVEL=1"}
    written = scaffold(tmp_path / "new", make_task(own))
    assert own.keys() & written == {"environment/.env"}
