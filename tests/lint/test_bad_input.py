"""Whatever a task's files hold, the result is a finding, and the other rules still run."""

import os
import random

import pytest

from seatrial.lint.facts.sources import Sources
from seatrial.lint.run import lint_task

FILES = ["instruction.md", "tests/test_outputs.py", "tests/test.sh", "task.toml"]
FILES += ["environment/Dockerfile", "solution/solve.sh"]
UNPINNED = "FROM python:3.11-slim\nCOPY orders.csv /app/\nRUN pip install pandas\n"


def findings_in(task):
    findings = lint_task(task).findings
    assert not [finding for finding in findings if "failed on this task" in finding.message]
    return findings


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "content", [b"\x7fELF\0\0\1", b"# caf\xe9\n", b"#" * (2 << 20)], ids=["binary", "latin", "huge"]
)
def test_a_file_that_cannot_be_read(sound_task, name, content):
    findings = findings_in(sound_task({name: content, "tests/.x/.harborignore": ""}))
    assert name in {finding.file for finding in findings if finding.rule == "unreadable-file"}
    assert not [finding for finding in findings if finding.group == "alignment"]


@pytest.mark.parametrize(
    ("name", "content", "rule"),
    [
        ("tests/test_outputs.py", "def test(:\n", "syntax-error"),
        ("tests/test_outputs.py", "x = " + "(" * 5000 + ")" * 5000, "syntax-error"),
        ("tests/test_outputs.py", "x = 1" + " + 1" * 2000, "not-analysed"),
        ("tests/test.sh", "if pytest; then\n", "syntax-error"),
        ("tests/test.sh", "( " * 3000 + "ls" + " )" * 3000, "not-analysed"),
        ("task.toml", "[agent\n", "invalid-task-config"),
        ("task.toml", "a = " + "[" * 5000, "invalid-task-config"),
        ("task.toml", None, "invalid-task-files"),
        ("seatrial.toml", "version = 99", "invalid-seatrial-toml"),
        ("seatrial.toml", "[lint", "invalid-seatrial-toml"),
        ("environment/docker-compose.yaml", "services: [", "invalid-task-config"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_cannot_be_parsed(sound_task, name, content, rule):
    findings = findings_in(sound_task({name: content}, dockerfile=UNPINNED))
    assert (rule, name) in {(finding.rule, finding.file) for finding in findings}
    assert "unpinned-python-dependency" in {finding.rule for finding in findings}


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    return f(x + x)\ndef test_it():\n    assert f('a')",
        "s = 'ab'\n"
        + "s = s + s\n" * 200
        + "def test_it():\n    assert 10.0 ** 10 ** 10, s * 10**12",
        "a = [1, 2, 3]\na.append(a)\nb = {}\nb['b'] = b\ndef test_it():\n    assert a[len(a)] == b",
        "".join(f"def f{n}():\n    f{n + 1}(); f{n + 1}()\n" for n in range(60))
        + "def test_it():\n    f0()",
    ],
    ids=["recursion", "doubling", "cycles", "exponential calls"],
)
def test_code_that_would_never_end(sound_task, code):
    findings = findings_in(sound_task(tests=code, dockerfile=UNPINNED))
    assert "unpinned-python-dependency" in {finding.rule for finding in findings}


@pytest.mark.parametrize("folder", ["tests", "environment"])
def test_links_that_loop_or_leave(sound_task, tmp_path, folder):
    task = sound_task()
    (tmp_path / "secret.py").write_text("def test_it():\n    open('/app/hunter2.txt')")
    links = {"itself": "itself", "above": "..", "test_out.py": tmp_path / "secret.py"}
    for name, target in links.items():
        (task / folder / name).symlink_to(target)
    os.mkfifo(task / folder / "test_pipe.py")
    assert {finding.file for finding in findings_in(task)} == {f"{folder}/{n}" for n in links}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same_alignment(sound_task, encoding):
    task = sound_task(told="Add up the orders.\n\nWrite a key to `/app/summary.json`.\n")
    before = findings_in(task)
    for name in FILES:
        (task / name).write_text((task / name).read_text(), encoding, newline="\r\n")
    assert [f for f in findings_in(task) if f.group == "alignment"] == list(before) != []


@pytest.mark.slow
def test_damaged_files_never_break_a_rule(sound_task):
    rng, task = random.Random(4), sound_task()
    originals = {name: (task / name).read_text() for name in FILES}
    scraps = ["", "\n", "(", '"', "`", "$", "{", "|", "<<", "\\", "*", " if ", "/", "é"]
    for _ in range(150):
        for name, text in originals.items():
            at = rng.randrange(len(text))
            (task / name).write_text(text[:at] + rng.choice(scraps) + text[at + rng.randrange(6) :])
        assert all(finding.message and finding.file for finding in findings_in(task))


def test_the_headers_of_many_large_files_are_all_searched(tmp_path):
    names = [f"{number}.csv" for number in range(18)]
    for name in names:
        (tmp_path / name).write_text(f"column_{name}\n".ljust(1 << 20))
    assert Sources(tmp_path).searchable(names)["17.csv"].startswith("column_17")


@pytest.mark.parametrize("form", [list, dict.fromkeys])
def test_the_last_of_many_keys_is_followed(found, form):
    keys = [f"field_{number}" for number in range(90)]
    test = (
        "import json\ndef test_it():\n    data = json.load(open('/app/summary.json'))\n"
        f"    for key in {form([*keys, 'row_count'])}:\n        assert key in data\n"
    )
    files = {
        "instruction.md": f"Write /app/summary.json, with the keys {', '.join(keys)}.",
        "tests/test_outputs.py": test,
    }
    assert found("unstated-key", files) == ["warning unstated-key:row_count"]
