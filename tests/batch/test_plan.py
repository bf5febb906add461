"""Which runs a batch has. Nothing is run."""

import pytest

from seatrial._util.errors import SeatrialError
from seatrial.batch.inputs import digest
from seatrial.batch.plan import plan_batch
from seatrial.batch.results import Batch, RunResult
from seatrial.batch.table import csv_text

from .notebook_maker import write_notebook

DEFAULTS = 'task = ""\nlabel: str = "a"\nmax_tries = 1\nrate = 0.5\nquick = False\nextra = None'


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path / "n.ipynb", DEFAULTS)

    def make(name=None, content=b"", **options):
        if name:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return plan_batch("n.ipynb", grid=name and tmp_path / name, **options).runs

    return make


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_grid_is_read_as_a_spreadsheet_saves_it(plan, encoding):
    text = (
        "sep=;\r\nMonday's runs;;;;;\r\nLabel;Max tries;Rate;Quick;# Notes;\r\n"
        '007;3;0,25;TRUE;first;\r\n;;;;;\r\n"café; au lait";2.0;40%;;;\r\n'
    )
    assert [run.parameters for run in plan("g.csv", text.encode(encoding))] == [
        {"label": "007", "max_tries": 3, "rate": 0.25, "quick": True},
        {"label": "café; au lait", "max_tries": 2, "rate": 0.4},
    ]


def test_yaml_gives_every_combination_or_rows_and_text_stays_as_written(plan):
    runs = plan("g.yaml", "label: [no, 1.10]\nmax_tries: [1, 2, 2]\nextra: [[1, '2', true]]")
    assert [tuple(run.parameters.values()) for run in runs] == [
        (label, tries, [1, "2", True]) for label in ("no", "1.10") for tries in (1, 2)
    ]
    runs = plan("g.yml", "- {quick: yes}\n- {rate: 1e-3}")
    assert [run.parameters for run in runs] == [{"quick": True}, {"rate": 0.001}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.csv", "label,qiuck\na,1", r"g.csv:2: There is no parameter 'qiuck'.*mean 'quick'"),
        ("g.csv", "max_tries\n1\nmany", "g.csv:3: max_tries is 'many'. Make it a number"),
        ("g.csv", 'rate\n"1,500"', "rate is '1,500'"),
        ("g.csv", "colour\nred", "No row names a parameter"),
        ("g.csv", "label,\na,b", "has no name"),
        ("g.csv", "label\n", "has no rows"),
        ("g.xlsx", b"PK\x03\x04", "Save the sheet as CSV"),
        ("g.yaml", "label: [a", "not valid YAML"),
        ("g.yaml", "label: a\nlabel: b", "label is given twice"),
        ("g.yaml", "label: []", "has no rows"),
        ("g.yaml", "just words", "Give a list of values"),
        ("g.yaml", "extra: &a [*a]", "holds itself"),
    ],
)
def test_a_bad_grid_is_refused_with_its_place(plan, name, content, message):
    with pytest.raises(SeatrialError, match=message):
        plan(name, content)


def test_names_are_safe_distinct_and_outlast_a_change_of_order(plan):
    labels = ["../../x", "a/x", "X", "..", "日" * 200]
    runs = plan("g.csv", "\n".join(["label", *labels]))
    names = [run.name for run in runs]
    assert len({name.casefold() for name in names}) == len(labels)
    assert all("/" not in name and name[0] != "." and len(name.encode()) < 240 for name in names)
    assert [run.name for run in plan("g.csv", "\n".join(["label", *labels[::-1]]))] == names[::-1]


def test_each_task_meets_each_row_and_named_files_are_inputs(plan, make_task, tmp_path):
    tasks = [make_task(name=f"set/{name}") for name in ("a", "b")]
    (tmp_path / "try.sh").touch()
    options = {"paths": [tmp_path / "set"], "assignments": ["label=script:try.sh", "extra=."]}
    runs = plan("g.yaml", "max_tries: [1, 2]", **options)
    assert [run.name for run in runs] == [f"{t}_max_tries-{k}" for t in "ab" for k in (1, 2)]
    assert runs[-1].parameters["task"] == "set/b"
    assert runs[-1].inputs == (tasks[1], tmp_path / "try.sh")
    with pytest.raises(SeatrialError, match="label is set by more than one"):
        plan("g.yaml", "label: a", **options)


def test_a_wrong_notebook_is_refused(tmp_path, make_task):
    with pytest.raises(SeatrialError, match="Did you mean 'review-task'"):
        plan_batch("review_task")
    for text in ("", "[]", '{"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [{}]}'):
        (tmp_path / "bad.ipynb").write_text(text)
        with pytest.raises(SeatrialError, match="not a valid notebook"):
            plan_batch("bad.ipynb")
    with pytest.raises(SeatrialError, match="no parameter `task`"):
        plan_batch("compare-jobs", [make_task()])


@pytest.mark.parametrize("given", ["class", "class/*", "class/*/task"])
def test_a_name_says_whose_task_it_is(plan, make_task, tmp_path, given):
    for student in ("ann", "Zoé M"):
        make_task(name=f"class/{student}/task")
    assert {run.name for run in plan(paths=list(tmp_path.glob(given)))} == {
        "ann-task",
        "Zoé-M-task",
    }


def test_a_late_namesake_renames_no_run(plan, make_task, tmp_path):
    make_task(name="class/ann/task")
    [first] = plan(paths=[tmp_path / "class"])
    make_task(name="class/bob/task")
    assert first in plan(paths=[tmp_path / "class"])


def test_a_list_takes_one_line_of_the_table(tmp_path):
    ran = RunResult("a", {}, "done", results={"lost": ["cheats", "é"]})
    _, row = csv_text(Batch(tmp_path, tmp_path, (ran,))).splitlines()
    assert '"[""cheats"", ""é""]"' in row


@pytest.mark.parametrize("name", ["set/seatrial.toml", "set/task/rubric.toml"])
def test_a_task_is_another_input_once_its_settings_change(make_task, tmp_path, name):
    task = make_task(name="set/task")
    before = digest(task)
    (tmp_path / name).write_text("version = 1\n")
    assert digest(task) != before
