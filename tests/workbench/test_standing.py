"""Every view of a task gives the same state. The gates are recorded here, and not run."""

import pytest

from seatrial.dashboard.overview import task_line
from seatrial.dashboard.scan import Scan
from seatrial.gate.history import FolderMark, read_history, record
from seatrial.gate.results import CHECKS, Check, Evidence, Gate
from seatrial.lab import catalogue
from seatrial.lab.workbench import Workbench
from seatrial.settings import load_settings
from seatrial.task.hashes import hash_task
from seatrial.views.gate_text import earlier_lines
from seatrial.views.standing import STATES

QUICK = dict.fromkeys(("lint", "oracle", "nop"), "pass")
FULL = dict.fromkeys(CHECKS, "pass")
MISSPELT = {"task.toml": "[agent]\ntimeout_secs = 60\n"}


@pytest.fixture
def workbench(tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / ".cache"))
    return Workbench(tmp_path, lambda **_: None)


def checked(path, statuses):
    checks = tuple(
        Check(name, status, "", (Evidence(status, f"Of {name}.", file="tests/test.sh", line=2),))
        for name, status in statuses.items()
    )
    gate = Gate(path, checks, "docker")
    record(gate, hash_task(path), FolderMark.of(path), load_settings())
    return gate


def edit(path, words):
    (path / "instruction.md").write_text(f"Write `done` to /app/out.txt. {words}\n")


def scanned(root):
    scan = Scan([root], load_settings())
    scan.read()
    return scan.found.tasks


@pytest.mark.parametrize(
    ("story", "title"),
    [
        ([], "Not checked yet"),
        ([QUICK], "Passes so far"),
        ([FULL | {"cheats": "fail"}, QUICK], "Fail"),
        ([FULL | {"cheats": "fail"}, "Please."], "Changed"),
        ([FULL | {"cheats": "fail"}, "Please.", QUICK], "Not yet cleared"),
        ([FULL | {"mutants": "review"}, "Please.", QUICK], "Not yet cleared"),
        (["One.", FULL, "Two.", FULL | {"cheats": "fail"}, "One."], "Pass"),
    ],
)
def test_the_views_agree(workbench, make_task, story, title):
    path, sidebar = make_task(), catalogue.Catalogue(workbench)
    for step in story:
        sidebar.rows(workbench.root)
        (edit if isinstance(step, str) else checked)(path, step)

    [row] = sidebar.rows(workbench.root)
    assert row["words"].split(" · ")[0] == title.lower()
    assert workbench.page("task", "task", "").board().headline.title == title
    assert STATES[scanned(workbench.root)["task"].health.state].title == title
    if story[-1:] == [QUICK]:
        printed = earlier_lines(checked(path, QUICK), read_history(path, load_settings()))
        assert [title in str(line) for line in printed] == ([] if story == [QUICK] else [True])


def test_the_sidebar_lints_as_it_has_time(workbench, make_task, monkeypatch):
    make_task(MISSPELT)
    sidebar = catalogue.Catalogue(workbench)
    with monkeypatch.context() as hurried:
        hurried.setattr(catalogue, "_READING_SECONDS", 0)
        assert [row["is_unread"] for row in sidebar.rows(workbench.root)] == [True]
    [row] = sidebar.rows(workbench.root)
    assert (row["words"], row["is_unread"]) == ("fail · 1 defect", False)


def test_sessions_follow_two_folders_that_swap_names(workbench, make_task):
    one, two = make_task(name="one"), make_task(name="two")
    first, second = workbench.session(one), workbench.session(two)
    spare = one.rename(one.with_name("spare"))
    two.rename(one)
    spare.rename(two)
    assert (workbench.session(two), workbench.session(one)) == (first, second)


def test_the_dashboard_puts_the_worst_first_and_names_the_file(workbench, make_task):
    worst_first = {
        "d": {"oracle": "fail", "nop": "fail"},
        "c": {"nop": "fail"},
        "b": {"cheats": "fail"},
        "a": {"mutants": "review"},
    }
    for name, found in worst_first.items():
        checked(make_task(name=name), FULL | found)

    cells = {name: task_line(name, item).cells for name, item in scanned(workbench.root).items()}
    assert sorted(cells, key=lambda name: cells[name]["health"]) == list(worst_first)
    assert "tests/test.sh:2" in cells["d"]["finding"]
