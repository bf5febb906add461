"""Every view of a result says what was not tried."""

import json
from xml.etree import ElementTree

import panel as pn
import pytest

import seatrial as st
from seatrial.dashboard import details
from seatrial.dashboard.scan import Scan
from seatrial.engines.local import ids
from seatrial.settings import load_settings
from seatrial.views.gate import gate_view
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

pytestmark = pytest.mark.slow


def test_every_view_lists_what_a_quick_check_left_out(make_task, any_engine, cli, tmp_path):
    path = make_task()
    gate = st.load(path).check(quick=True)
    assert gate.not_tried[:2] == [
        "Not asked for: cheats, mutants, variants, cases.",
        "oracle: Repeats of the solution, which would show flakiness.",
    ]
    done = cli("check", path, "--quick", "--json", "--junit", "a.xml", "--markdown", "a.md")
    assert json.loads(done.stdout)["tasks"][0]["not_tried"] == gate.not_tried
    views = [
        cli("check", path, "--quick").stdout,
        gate_view(gate),
        ElementTree.parse(tmp_path / "a.xml").findtext("testsuite/system-out"),
        (tmp_path / "a.md").read_text(),
    ]
    for view in views:
        assert all(text in view for text in ("Not tried", *gate.not_tried[:2])), view


def test_so_do_the_workbench_and_the_dashboard(make_task, any_engine):
    path, settings = make_task(), load_settings()
    gap = st.load(path).check(quick=True).not_tried[0]
    survey = Scan([path], settings)
    survey.read()
    [(name, item)] = survey.found.tasks.items()
    panes = details.task_page(name, item, survey.found, settings).select(pn.pane.HTML)
    assert gap in "".join(pane.object for pane in panes)
    session = TaskSession(path, lambda _: None)
    page = TaskPage(session).html()
    session.close(wait=True)
    assert gap in page


def test_a_file_that_lint_could_not_follow_is_listed(make_task):
    files = {"tests/test.sh": "node /tests/check.js\n", "tests/check.js": "process.exit(1);\n"}
    listed = st.load(make_task(files)).check(only=["lint"]).not_tried
    assert any(text.startswith("lint: tests/") for text in listed), listed


def test_a_full_check_names_the_cheats_forms_and_files_that_it_could_not_use(make_task, any_engine):
    files = {
        "instruction.md": "Write `done` to /app/out.txt, and -- to /app/mark.txt.\n",
        "solution/solve.sh": "echo done > /app/out.txt\n",
    }
    listed = "\n".join(st.load(make_task(files)).check().not_tried)
    assert "cheats: With nothing to work on: link-to-expected, all 9 in-process cheats" in listed
    assert "variants: Forms that the work cannot be given: key-order, whitespace" in listed
    assert "cheats: Leaks in system files" in listed
    assert "mutants: Work other than a file" in listed
    assert "cases: There are no cases" in listed


@pytest.mark.release
@pytest.mark.local
@pytest.mark.parametrize(
    "lines",
    ["USER nobody\n", "USER nobody\nRUN touch /app/made\nUSER root\n"],
    ids=["run", "build"],
)
def test_with_one_user_a_task_that_names_a_user_cannot_pass(
    make_task, monkeypatch, tmp_path, lines
):
    alone = ids.candidate_maps()[-1]  # All that an ordinary user has.
    monkeypatch.setattr("seatrial.engines.local.engine.candidate_maps", lambda: [alone])
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    path = make_task({"environment/Dockerfile": f"FROM python:3.11-slim\nWORKDIR /app\n{lines}"})
    gate = st.load(path).check(quick=True)
    assert (gate.verdict, gate["oracle"].status) == ("inconclusive", "skipped")
    assert any("The task names a user" in text for text in gate.not_tried)
