import pickle
from pathlib import Path

import pytest

from seatrial._util.errors import SeatrialError
from seatrial.task.hashes import task_checksum
from seatrial.task.loader import find_tasks, load_task
from seatrial.task.problems import InvalidTaskError

SEPARATE = '[verifier]\nenvironment_mode = "separate"\n'


def problems(path):
    with pytest.raises(InvalidTaskError) as caught:
        load_task(path)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    return {problem.file: problem.message for problem in caught.value.problems}


def test_the_name_is_the_declared_one_or_the_folders(make_task):
    assert load_task(make_task(name="my tâche")).name == "my tâche"
    assert load_task(make_task({"task.toml": '[task]\nname = "a/b"'})).name == "a/b"


@pytest.mark.parametrize(
    "missing",
    [["task.toml"], ["instruction.md"], ["environment/Dockerfile", "tests/test.sh"]],
)
def test_missing_files_are_all_named(make_task, missing):
    assert list(problems(make_task(dict.fromkeys(missing)))) == missing


@pytest.mark.parametrize(
    "files",
    [
        {"solution/solve.sh": None},
        {"environment/Dockerfile": None, "task.toml": '[environment]\ndocker_image = "x"'},
        {"environment/Dockerfile": None, "environment/docker-compose.yaml": ""},
        {"tests/test.sh": None, "tests/Dockerfile": "", "task.toml": SEPARATE},
        {"tests/test.sh": None, "tests/test.bat": "", "task.toml": '[environment]\nos="windows"'},
    ],
)
def test_files_that_may_be_missing(make_task, files):
    assert load_task(make_task(files)).name == "task"


def test_steps_need_an_instruction_each_and_may_share_tests(make_task):
    files = {"task.toml": '[[steps]]\nname="a"\n[[steps]]\nname="b"', "steps/a/instruction.md": "A"}
    assert list(problems(make_task(files))) == ["steps/b/instruction.md"]
    assert load_task(make_task({**files, "steps/b/instruction.md": "B"})).instruction == "A\n\nB"


def test_which_image_verifies(make_task):
    def verifier(files):
        found = load_task(make_task(files)).verifier_environment()
        return found and (found.context.name, found.image, found.holds_tests)

    assert verifier({}) is None
    assert verifier({"task.toml": SEPARATE}) == ("environment", None, False)
    assert verifier({"task.toml": SEPARATE, "tests/Dockerfile": ""}) == ("tests", None, True)
    prebuilt = {"task.toml": '[verifier.environment]\ndocker_image = "x"'}
    assert verifier(prebuilt) == ("tests", "x", True)


@pytest.mark.parametrize(
    ("target", "fault"),
    [("/etc/passwd", "leads out"), ("../..", "leads out"), ("link", "loop"), ("..", "loop")],
)
def test_bad_links(make_task, target, fault):
    path = make_task()
    (path / "tests/link").symlink_to(target)
    assert fault in problems(path)["tests/link"]


def test_links_inside_the_task_or_ignored_are_fine(make_task):
    path = make_task({"tests/.harborignore": "out"})
    (path / "tests/in").symlink_to("test.sh")
    (path / "tests/out").symlink_to("/etc")
    uploaded = [entry[:2] for entry in load_task(path).upload("tests")]
    assert uploaded == [(".", "dir"), ("in", "link"), ("test.sh", "file")]


def test_harborignore_nests_like_gitignore(make_task):
    files = dict.fromkeys(["tests/a.log", "tests/d/b.log", "tests/d/c.log", "tests/cache/x"], "")
    files |= {"tests/.harborignore": "*.log\ncache/\n", "tests/d/.harborignore": "!b.log"}
    uploaded = [entry.path for entry in load_task(make_task(files)).upload("tests")]
    assert uploaded == [".", "d", "d/b.log", "test.sh"]


@pytest.mark.parametrize(
    ("patterns", "said"), [("*.sh", "excludes test.sh"), ("a\nb\\", "not a valid pattern")]
)
def test_a_bad_harborignore(make_task, patterns, said):
    assert said in problems(make_task({"tests/.harborignore": patterns}))["tests/.harborignore"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("# CANARY 1\n<!-- canary -->\n\nDo it.\n# canary", "Do it.\n# canary"),
        ("\n# canary\nDo it.", "# canary\nDo it."),
        ("<!--\ncanary -->\nDo it.", "<!--\ncanary -->\nDo it."),
        ("# canary\r\nDo it.\r\n".encode("utf-16"), "Do it.\n"),
    ],
)
def test_canary_lines(make_task, text, told):
    assert load_task(make_task({"instruction.md": text})).instruction == told


def test_the_digest_follows_only_what_defines_the_task(make_task):
    first = task_checksum(make_task())
    assert task_checksum(make_task({"notes": "", "tests/__pycache__/a.pyc": ""})) == first
    assert task_checksum(make_task({"tests/more": ""})) != first


def test_find_tasks_gives_each_once_valid_or_not(make_task, tmp_path):
    first, broken = make_task(name="set/a"), make_task({"task.toml": None}, "set/deep/b")
    for hidden in ("set/.git/c", "set/a/inner", "set/node_modules/d"):
        make_task(name=hidden)
    (tmp_path / "set/loop").symlink_to(".")
    given = [tmp_path / "set", first / "task.toml", Path("absent")]
    assert find_tasks(given) == [first, broken, Path("absent")]


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("absent", "does not exist"),
        ("set/a/instruction.md", "is a file"),
        ("set", "such as set/a"),
        ("set/a/tests", "has no task.toml"),
    ],
)
def test_what_is_not_a_task(make_task, path, said):
    make_task(name="set/a")
    with pytest.raises(SeatrialError, match=said):
        load_task(Path(path))
