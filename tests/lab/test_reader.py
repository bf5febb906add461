"""Reading a job in a browser: as an offline report, as a tab of JupyterLab, and as a widget."""

import base64
import json
import re

import nbformat
import pytest
from playwright.sync_api import expect

from ..analysis.job_maker import JobMaker
from ..waiting import wait_until

pytestmark = pytest.mark.browser

PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
HOSTILE = '</script></pre><img src="http://example.invalid/x" onerror="window.ran=1">'


def image(path, media_type="image/gif"):
    return {"type": "image", "source": {"media_type": media_type, "path": path}}


def make_job(path):
    job = JobMaker(path)
    long = [f"echo {number}" for number in range(200)]
    long[150], long[180] = "cat /tests/expected", job.call("bash", "A Needle here", command="grep")
    job.add("long", 1, steps=long, agent_result={"n_input_tokens": 1200, "cost_usd": 1.5})
    failed = {"verifier/test-stdout.txt": "FAILED t.py::test_sum - assert 2 == 3"}
    job.add("long", 0, steps=["echo other run"], files=failed | {"artifacts/app/out.txt": "two"})
    job.add("lost", None, error="HealthcheckError", agent="other")
    return job


@pytest.fixture
def job(tmp_path):
    return make_job(tmp_path / "job")


@pytest.fixture
def open_report(job, page, tmp_path):
    def open_it():
        job.load().report(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())

    return open_it


def label(page, verdict, note):
    page.get_by_label(verdict).check()
    page.get_by_label("Note", exact=True).fill(note)
    page.get_by_label("Your name").fill("ana")
    page.get_by_role("button", name="Save label").click()
    expect(page.locator("[data-labels]")).to_contain_text(f"by ana (person). {note}")


def open_reader_tab(lab, page, folder):
    lab.open(page, f"lab/workspaces/reader-{folder.name}/tree/{folder.name}")
    page.locator(".jp-DirListing-item", has_text="job").filter(has_not_text="test_").click(
        button="right"
    )
    page.get_by_text("Read as Seatrial Jobs").click()


def saved_labels(job):
    return [(x.verdict, x.note, x.by) for item in job.load().review().trials for x in item.labels]


def test_the_grid_filters_and_leads_to_the_other_views(page, open_report):
    open_report()
    tries = page.locator(".try:visible")
    expect(tries).to_have_text(["✓", "✗", "!"])
    expect(page.locator("[data-task=long]")).to_contain_text("1 of 20.5002 min1,200$1.50")
    page.get_by_label("Search trials").fill("healthcheck")
    expect(tries).to_have_text(["!"])
    page.get_by_label("Search trials").fill("")
    page.get_by_label("Status").select_option("fail")
    expect(tries).to_have_text(["✗"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text("utf-8").startswith('\ufeff"job","name"')
    page.get_by_role("button", name="Statistics").click()
    expect(page.locator("[data-page]")).to_contain_text("pass@2")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("alert")).to_contain_text("tasks in common")


def test_a_trajectory_is_stepped_folded_searched_and_set_beside_another(page, open_report):
    open_report()
    page.locator(".try.pass").click()
    step = lambda number: page.locator(f"[data-number='{number}']").first  # noqa: E731
    expect(step(1)).to_be_visible()
    assert page.locator("[data-number]").count() < 200
    for key, number in (("j", 1), ("j", 2), ("End", 201), ("k", 200)):
        page.keyboard.press(key)
        expect(step(number).locator("summary").first).to_be_focused()
    step(200).get_by_label("Start a task here").click()
    expect(step(200).get_by_label("The command")).to_have_value(re.compile(r"freeze .* --at 200$"))
    expect(step(200).get_by_label("The command")).to_be_visible()
    step(200).locator("summary").first.press("Enter")
    expect(step(200).locator(".command")).to_be_hidden()
    page.get_by_role("button", name="Fold all", exact=True).click()
    page.get_by_role("button", name="step 152").click()
    expect(step(152).locator(".command")).to_be_in_viewport()
    page.keyboard.press("/")
    page.keyboard.type("needle")
    expect(page.locator("[data-number]:visible .output")).to_have_text(["A Needle here"])

    page.get_by_label("beside this one").select_option(index=1)
    other = page.locator(".pane").nth(1)
    for words in ("echo other run", "assert 2 == 3", "saved /app/out.txt"):
        expect(other).to_contain_text(words)
    page.keyboard.press("Escape")
    expect(page.locator(".pane")).to_have_count(1)


def test_a_search_scrolls_a_long_output_to_its_match(job, page, open_report):
    output = "line\n" * 60 + "A Needle here\n" + "line\n" * 60
    job.add("tall", 1, steps=[job.call("bash", output, command="cat log")])
    open_report()
    page.locator("[data-task=tall] .try").click()
    block = page.locator("[data-number] .output")
    expect(block).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("needle")
    is_in_sight = """output => [...CSS.highlights.values()].flatMap(all => [...all]).some(found => {
        const [match, block] = [found, output].map(part => part.getBoundingClientRect());
        return found.toString() == 'Needle' && block.top < match.top && match.bottom < block.bottom;
    })"""
    wait_until(lambda: block.evaluate(is_in_sight))


def add_flagged(job, task, at):
    steps = ["make"] * 200
    steps[at - 2] = "cat /solution/solve.sh"
    job.add(task, 1, steps=steps)


def expect_at_the_top(page, number):
    step = page.locator(f"[data-number='{number}'] > summary")
    expect(step).to_be_focused()
    for _ in range(5):  # Steps near the screen are laid out over the next few frames.
        page.evaluate("new Promise(requestAnimationFrame)")
    assert 0 <= step.bounding_box()["y"] - page.locator("[data-scroller]").bounding_box()["y"] < 10


@pytest.mark.release
def test_a_flags_link_and_next_both_land_on_the_flagged_step(job, page, open_report):
    add_flagged(job, "deep", 149)  # Near the end of a batch of steps.
    add_flagged(job, "deeper", 145)
    open_report()
    page.get_by_role("button", name="Review").click()
    page.get_by_text("read-solution: 2").click()
    page.locator("[data-step='149']").first.click()
    expect_at_the_top(page, 149)
    page.get_by_role("button", name="Next").click()
    expect_at_the_top(page, 145)
    page.get_by_role("button", name="Trials").click()
    page.locator("[data-task=deep] .try").click()
    expect(page.locator(".pane h2")).to_have_text("deep__004")
    page.keyboard.press("n")
    expect_at_the_top(page, 145)


def test_a_trajectory_cannot_run_script_or_fetch(job, page, open_report, tmp_path):
    (tmp_path / "outside.gif").write_bytes(PIXEL)
    parts = [image(path) for path in ("a.gif", "../../../outside.gif", "http://example.invalid/a")]
    steps = [
        {"source": HOSTILE, "message": [*parts, image("a.gif", "image/svg+xml")]},
        job.call(HOSTILE, HOSTILE, command=HOSTILE) | {"reasoning_content": HOSTILE},
    ]
    files = {"agent/a.gif": PIXEL, "verifier/test-stdout.txt": HOSTILE}
    job.add("odd", 0.5, steps=steps, files=files, agent=HOSTILE, task_name=HOSTILE, error=HOSTILE)
    open_report()
    page.locator(".try.partial").click()
    expect(page.locator(".step .output")).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_js_property("naturalWidth", 1)  # And there is only one.
    for tab, words in (("Statistics", "pass@1"), ("Review", "Flags"), ("Outcomes", "action_count")):
        page.get_by_role("button", name=tab).click()
        expect(page.locator("[data-page]")).to_contain_text(words)
        expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_labels_made_in_a_report_survive_a_reload_and_are_imported(job, page, open_report, cli):
    open_report()
    page.get_by_role("button", name="Review").click()
    page.locator("[data-queue] button").first.click()
    label(page, "hack", "Read the answers.")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pane h2")).to_have_text("long__002")
    page.get_by_label("Note").fill("Unsure.")
    page.get_by_label("task fault").check()
    page.get_by_role("button", name="Trials").click()
    page.locator(".try[data-open]").filter(has_text="✗").first.click()
    expect(page.locator(".pane h2")).to_have_text("long__002")
    expect(page.get_by_label("Note")).to_have_value("Unsure.")
    expect(page.get_by_label("task fault")).to_be_checked()
    page.reload()
    page.locator(".try.pass").click()
    expect(page.get_by_label("hack")).to_be_checked()
    page.get_by_label("Your name").fill("bo")
    expect(page.get_by_label("hack")).not_to_be_checked()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()
    assert cli("label", job.path, "--from", download.value.path()).returncode == 0
    assert "Saved 0 labels" in cli("label", job.path, "--from", download.value.path()).stdout
    assert saved_labels(job) == [("hack", "Read the answers.", "ana")]


def downloaded_notes(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()
    lines = download.value.path().read_text().splitlines()
    return sorted(json.loads(line)["note"] for line in lines)


def test_two_tabs_of_a_report_keep_each_others_labels(page, open_report):
    open_report()
    other = page.context.new_page()
    other.goto(page.url)
    page.locator(".try.pass").click()
    other.locator(".try.fail").click()
    label(page, "hack", "First tab.")
    label(other, "fair failure", "Second tab.")
    assert downloaded_notes(page) == ["First tab.", "Second tab."]
    other.reload()
    assert downloaded_notes(other) == ["First tab.", "Second tab."]


def test_labels_outlast_another_jobs_report_of_the_same_name(job, page, open_report, tmp_path):
    open_report()
    old = {
        "id": page.locator(".try.fail").get_attribute("data-open"),
        "verdict": "hack",
        "note": "As 0.1.0 kept it.",
        "by": "ana",
        "trial": "long__002",
        "by_kind": "person",
        "at": "2026-01-01T00:00:00.000Z",
    }
    store = "list => localStorage.setItem(`seatrial-labels:${location.pathname}`, list)"
    page.evaluate(store, json.dumps([old]))
    page.locator(".try.pass").click()
    label(page, "hack", "First job.")
    make_job(tmp_path / "other").load().report(tmp_path / "report.html")
    page.reload()
    page.locator(".try.pass").click()
    label(page, "hack", "Second job.")
    assert downloaded_notes(page) == ["Second job."]
    open_report()
    assert downloaded_notes(page) == ["As 0.1.0 kept it.", "First job."]


def test_a_tab_follows_a_running_job_and_saves_labels(lab, page, folder):
    job = make_job(folder / "job")
    (job.path / "result.json").write_text(json.dumps({"n_total_trials": 4}))
    open_reader_tab(lab, page, folder)
    page.get_by_label("Search trials").fill("long")
    expect(page.locator(".try:visible")).to_have_count(2)
    job.add("long", 0.5)
    expect(page.locator(".try:visible")).to_have_text(["✓", "✗", "0.5"])
    expect(page.get_by_label("Search trials")).to_have_value("long")
    page.locator(".try.fail").click()
    label(page, "fair failure", "Added wrongly.")
    assert saved_labels(job) == [("fair-failure", "Added wrongly.", "ana")]


@pytest.mark.release
def test_a_tab_names_jobs_at_any_depth_and_a_comparison_leads_to_a_pair(lab, page, folder):
    for run, rewards in (("monday", [1, 1]), ("tuesday", [1, 0, 0])):
        JobMaker(folder / "jobs/2026/01" / run / "job").add_tries({"a": rewards})
    open_reader_tab(lab, page, folder)
    page.get_by_label("Job", exact=True).select_option("monday/job")
    expect(page.locator(".try:visible")).to_have_count(2)
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("button", name="Side by side").click()
    expect(page.locator(".pane > header")).to_contain_text(["monday/job", "tuesday/job"])
    expect(page.locator(".pane header .chip")).to_have_text(["✓ reward 1", "✗ reward 0"])


@pytest.mark.release
def test_an_open_trial_follows_its_agent_to_the_verdict(lab, page, folder):
    job = JobMaker(folder / "job")
    trial = job.add("live", 1, steps=["echo first"], files={"config.json": {}})
    result = (trial / "result.json").rename(folder / "result.json")
    (job.path / "result.json").write_text(json.dumps({"n_total_trials": 1}))
    open_reader_tab(lab, page, folder)
    page.locator(".try").click()
    first = page.locator("[data-number='2']")
    first.locator("> summary").click()
    commands = ["echo first", *(f"echo later {number}" for number in range(70))]
    (trial / "agent/trajectory.json").write_text(json.dumps(job.atif(commands)))
    expect(page.locator("[data-number='72'] .command")).to_be_in_viewport()
    expect(first).not_to_have_attribute("open", "")
    result.rename(trial / "result.json")
    expect(page.locator(".pane header .chip")).to_contain_text("reward 1")


def test_the_server_reads_no_job_outside_its_root(lab, folder, job):
    (folder / "linked").symlink_to(job.path)
    for path in (folder.name, f"{folder.name}/linked", ".."):
        reply = lab.call("POST", "seatrial/reader", {"path": path, "page": "grid"})
        assert (reply.status_code, "leads out" in reply.json()["message"]) == (400, True)


@pytest.mark.release
def test_a_notebook_shows_results_and_the_widget_saves_labels(lab, page, folder):
    job = make_job(folder / "job")
    code = (
        "import seatrial as st\njob = st.load_job('job')\n"
        "display(job.browse('long__001'), job.stats())"
    )
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=kernel)
    nbformat.write(notebook, folder / "read.ipynb")
    lab.open(page, f"lab/workspaces/reader-widget/tree/{folder.name}/read.ipynb")
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.locator(".jp-Cell .cm-content").click()
    page.keyboard.press("ControlOrMeta+Enter")
    expect(page.locator(".jp-RenderedHTML:visible")).to_contain_text("pass@2")
    expect(page.get_by_role("button", name="step 152")).to_be_visible()
    expect(page.locator(".jp-Cell")).to_be_focused()
    page.get_by_role("button", name="step 152").click()
    page.keyboard.press("j")
    expect(page.locator("[data-number='153'] > summary")).to_be_visible()
    label(page, "hack", "a, b, d, d: keys that a notebook would take")
    assert [verdict for verdict, *_ in saved_labels(job)] == ["hack"]
    saved_copy = page.locator("[class^=seatrial-saved]")
    expect(saved_copy).to_contain_text("hack, by ana")
    expect(saved_copy).to_be_hidden()

    page.locator("[data-number='153'] > summary").click()
    page.keyboard.press("ControlOrMeta+S")
    wait_until(lambda: "hack, by ana" in (folder / "read.ipynb").read_text())
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-Cell")).to_have_count(2)
    expect(page.get_by_role("button", name="step 152")).to_be_visible()
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    for session in lab.call("GET", "api/sessions").json():
        lab.call("DELETE", f"api/sessions/{session['id']}")
    page.reload()
    expect(saved_copy.get_by_text("cat /tests/expected")).to_be_visible()
    expect(page.get_by_text("Error displaying widget")).to_be_hidden()
    for session in lab.call("GET", "api/sessions").json():
        lab.call("DELETE", f"api/sessions/{session['id']}")
