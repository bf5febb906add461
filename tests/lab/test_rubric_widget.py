import json
import shutil
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import Page, expect

import seatrial as st

from ..analysis.job_maker import JobMaker
from ..judge.endpoint import by_last_word, completion, serving
from .harness import wait_until_ready

pytestmark = pytest.mark.browser

SHIPPER = Path(__file__).parents[2] / "tasks" / "log-shipper"


def judge(call):
    if call.criterion.startswith("Blames"):
        return completion("Not JSON <script>")
    return by_last_word(call)


@pytest.fixture
def graded(folder: Path) -> Path:
    shutil.copy(SHIPPER / "rubric.toml", folder)
    shutil.copy(SHIPPER / "samples" / "complete.md", folder)
    shutil.copy(SHIPPER / "samples" / "hollow.md", folder)
    with serving(judge) as endpoint:
        st.grade(folder, model="judge", base_url=endpoint.url)
    return folder


@pytest.mark.release
def test_a_person_grades_blind_and_then_measures_the_judge(lab, page: Page, graded: Path) -> None:
    cell = nbformat.v4.new_code_cell('import seatrial as st\nst.grade(".").browse(blind=True)')
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), graded / "grade.ipynb")
    lab.open(page, f"lab/workspaces/rubric/tree/{graded.name}/grade.ipynb")
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.locator(".jp-Cell .cm-content").click()
    page.keyboard.press("ControlOrMeta+Enter")
    widget = page.locator(".st-widget")

    for criterion, verdict in {"cause": "Yes", "overclaims": "No"}.items():
        button = widget.get_by_role("group", name=criterion).get_by_role("button", name=verdict)
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
    expect(widget.get_by_role("status")).to_contain_text("(3) / 9 so far, and 5 ungraded")
    assert "Looked for" not in widget.inner_html()

    widget.get_by_role("button", name="All answers").click()
    widget.get_by_role("button", name="complete.md").click()
    expect(widget).to_contain_text("Looked for truncation.")
    expect(widget).to_contain_text("Not JSON <script>")
    expect(widget.locator("mark[title=overclaims]")).to_have_text("truncation")

    widget.get_by_role("button", name="Calibration").click()
    expect(widget).to_contain_text("TP 1, FN 0, FP 1, TN 0")
    expect(widget).to_contain_text("overclaims: the judge says yes, and the reference no.")
    for session in lab.call("GET", "api/sessions").json():
        lab.call("DELETE", f"api/sessions/{session['id']}")


def test_a_folder_is_graded_in_a_tab_with_no_kernel(author, graded: Path) -> None:
    # A saved workspace names the tab twice: to open it again, and in the layout.
    with author.page.expect_response(lambda r: (r.request.post_data or "").count("grades:/") > 1):
        author.run("seatrial:grade", path=graded.name)
    author.page.reload()
    wait_until_ready(author.page)
    button = author.page.get_by_role("group", name="cause").get_by_role("button", name="Yes")
    name = author.page.get_by_label("Labelling as")
    name.fill("ana")
    button.dblclick()
    expect(button).to_have_attribute("aria-pressed", "true")
    assert st.calibrate(graded).systems[0].table == (1, 0, 0, 0)

    name.fill("bo")
    name.press("Enter")
    expect(button).to_have_attribute("aria-pressed", "false")
    author.page.get_by_role("group", name="cause").get_by_role("button", name="No").click()
    author.press("All answers")
    expect(author.page.locator(".st-page tr td:last-child")).to_have_text(
        ["judge", "ana", "bo", "judge"]
    )

    JobMaker(graded / "job").add(steps=[{"source": "agent", "message": "It was renamed."}])
    author.run("seatrial:grade", path=f"{graded.name}/job")
    author.press(f"{graded.name}/rubric.toml")
    expect(author.page.locator(".st-graded:visible")).to_contain_text("It was renamed.")


def test_the_server_reads_no_rubric_outside_its_root(lab, graded: Path, make_task) -> None:
    outside = make_task({"rubric.toml": next(graded.rglob("rubric.toml")).read_text()}, "outside")
    trial = graded / "job/task__001"
    trial.mkdir(parents=True)
    result = {"task_name": "task", "trial_name": trial.name, "task_id": {"path": str(outside)}}
    result |= {"agent_info": {"name": "oracle"}, "verifier_result": {"rewards": {"reward": 1}}}
    (trial / "result.json").write_text(json.dumps(result))
    page = {"kind": "grades", "path": f"{graded.name}/job"}
    assert "Choose a rubric" in lab.call("POST", "seatrial/page", page).json()["html"]
    (graded / "linked.toml").symlink_to(outside / "rubric.toml")
    for path in (str(outside), f"{graded.name}/linked.toml", "../rubric.toml"):
        action = {"name": "use", "fields": {"rubric": path}}
        reply = lab.call("POST", "seatrial/action", page | {"action": action})
        assert "leads out" in reply.json()["html"]
