"""What a task goes through as it is written: edits, renames, second thoughts and slips."""

import shutil

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.release]

MISSPELT = {"task.toml": "[agent]\ntimeout_secs = 60\n"}
PASSING = {
    "seatrial.toml": '[[accept]]\nfinding = "shared-verifier"\nreason = "It is a toy."\n',
    "tests/test.sh": '#!/bin/bash\n[ "$(cat /app/out.txt)" = done ]\n'
    "echo $((! $?)) > /logs/verifier/reward.txt\n",
}
SOLUTION, COMMENTED = "echo done", "# A comment.\necho done"
UNSTATED = {
    "instruction.md": "Write the `total` of 2 and 3 to /app/out.json, as a JSON object.\n",
    "solution/solve.sh": """echo '{"total": 5, "row_count": 2}' > /app/out.json\n""",
    "tests/check.py": 'import json\ndata = json.load(open("/app/out.json"))\n'
    'assert data["total"] == 5\nassert data["row_count"] == 2\n',
    "tests/test.sh": "#!/bin/bash\npython /tests/check.py\n"
    "echo $((! $?)) > /logs/verifier/reward.txt\n",
}


def open_from_the_sidebar(author, path):
    author.run("seatrial:show-tasks")
    author.row(path).click()


def test_the_sidebar_the_page_and_the_command_show_one_state(
    lab, page, author, add_task, cli, any_engine
):
    path, linted = add_task(), add_task(MISSPELT, "misspelt")
    open_from_the_sidebar(author, path)
    author.press("Full check")
    author.expect_state(path, "Fail")
    author.run("docmanager:open", path=f"{path}/solution/solve.sh", options={"mode": "split-left"})
    author.save(f"{path}/solution/solve.sh", SOLUTION, COMMENTED)
    author.press("Quick check")

    author.expect_state(path, "Not yet cleared")
    assert "Not yet cleared" in cli("check", "--quick", lab.root / path).stdout
    expect(author.row(linted)).to_contain_text("fail")


@pytest.mark.parametrize("where", ["in Jupyter", "in a terminal"])
def test_a_renamed_task_keeps_its_verdict_and_check_on_save(
    lab, page, author, add_task, folder, any_engine, where
):
    path, moved = add_task(), f"{folder.name}/group/renamed"
    open_from_the_sidebar(author, path)
    author.press("Full check")
    author.expect_verdict("Fail")
    page.get_by_role("switch", name="Check on save").click()
    expect(author.row(path)).to_contain_text("checks on save")

    (folder / "group").mkdir()
    if where == "in Jupyter":
        page.evaluate("to => jupyterapp.serviceManager.contents.rename(...to)", [path, moved])
    else:
        (lab.root / path).rename(lab.root / moved)

    author.expect_state(moved, "Fail")
    expect(page.get_by_role("tab", name="renamed")).to_be_visible()
    expect(author.row(path)).to_have_count(0)
    (lab.root / moved / "solution/solve.sh").write_text(f"{COMMENTED} > /app/out.txt\n")
    author.expect_state(moved, "Not yet cleared")
    page.get_by_role("switch", name="Check on save").click()
    expect(author.row(moved)).not_to_contain_text("checks on save")


def test_going_back_to_files_that_passed_gives_their_pass(page, author, add_task, any_engine):
    path = add_task(PASSING)
    open_from_the_sidebar(author, path)
    author.press("Full check")
    author.expect_verdict("Pass")
    author.run("docmanager:open", path=f"{path}/solution/solve.sh", options={"mode": "split-left"})
    author.save(f"{path}/solution/solve.sh", SOLUTION, COMMENTED)
    author.press("Quick check")
    author.expect_verdict("Passes so far")

    author.save(f"{path}/solution/solve.sh", COMMENTED, SOLUTION)
    author.expect_state(path, "Pass")
    author.press("Quick check")
    expect(page.locator(".st-header progress")).to_have_count(0)
    author.expect_state(path, "Pass")


def test_editors_show_what_is_on_disk(lab, page, author, folder):
    path, editor = f"{folder.name}/orders", page.locator(".jp-FileEditor:visible").first
    author.new_task(path)
    author.save(f"{path}/instruction.md", "# De-duplicate", "# The old one")
    author.edit(f"{path}/instruction.md", "old one", "old one, unsaved")
    shutil.rmtree(lab.root / path)

    author.new_task(path)
    expect(editor).to_contain_text("# De-duplicate")
    (lab.root / path / "instruction.md").write_text("Written by a command.\n")
    expect(editor).to_contain_text("Written by a command.")


def test_an_accepted_finding_stays_in_sight_and_is_taken_back(lab, page, author, add_task):
    kept = '# Ours.\nversion = 1\n\n[[accept]]\nfinding = "other"\nreason = "Kept."\n'
    path = add_task(MISSPELT | {"seatrial.toml": kept})
    author.open_task(path)
    author.press("Accept…")
    page.get_by_label("Reason").fill("Our fork reads it.")
    page.keyboard.press("Enter")
    author.expect_verdict("Not checked yet")
    expect(author.check("lint").get_by_text("Our fork reads it.")).to_be_visible()

    author.press("Take back")
    author.expect_verdict("Fail")
    assert (lab.root / path / "seatrial.toml").read_text() == kept


def test_a_new_task_opens_in_sight_and_with_room(page, author, add_task, folder):
    author.open_task(add_task())
    author.expect_verdict("Not checked yet")
    for name in ("first", "second"):
        author.new_task(f"{folder.name}/{name}")
        panes = page.locator(".st-page:visible, .jp-FileEditor:visible")
        expect(panes).to_have_count(2)
        for box in (pane.bounding_box() for pane in panes.all()):
            assert min(box["width"], box["height"]) > 480
        expect(page.get_by_role("tab", name="test_outputs.py").last).to_be_visible()


def test_a_double_click_acts_once(lab, page, author, add_task, any_engine):
    path = add_task()
    author.open_task(path)
    author.press("Full check")
    author.expect_verdict("Fail")
    author.press("Save as a case…")
    page.get_by_label("Reason").fill("It does no work.")
    sent = []
    page.on("request", lambda asked: "seatrial/action" in asked.url and sent.append(asked))

    page.get_by_role("button", name="Save the case").dblclick()
    expect(author.check("cases")).to_have_attribute("data-status", "fail")
    expect(page.locator(".st-notice")).to_contain_text("as a case.")
    assert len(sent) == 1


def test_escape_keeps_a_patch(lab, page, author, add_task):
    path = add_task(MISSPELT)
    author.open_task(path)
    author.press("Fix…")
    expect(page.get_by_role("region", name="Proposed patch")).to_be_focused()
    page.keyboard.press("Escape")
    expect(author.check("lint")).to_be_visible()

    author.press("Show the patch")
    author.press("Apply the patch")
    author.expect_verdict("Not checked yet")
    assert "timeout_sec =" in (lab.root / path / "task.toml").read_text()


def test_a_hover_leads_with_the_worst_finding_of_its_line(page, author, add_task, any_engine):
    path = add_task(UNSTATED)
    author.open_task(path)
    author.press("Full check")
    author.expect_verdict("Fail")
    author.run("docmanager:open", path=f"{path}/tests/check.py")

    page.locator(".cm-lintRange", has_text="row_count").first.hover()
    said = page.locator(".cm-tooltip-lint .cm-diagnostic")
    expect(said.first).to_contain_text("the variants check")
    expect(said.filter(has_text="A trial showed this")).to_have_count(0)


def test_a_hover_on_a_warning_leads_with_the_error_beside_it(page, author, add_task):
    path = add_task({"task.toml": "agent.timeout_secs = 60\n"})
    author.run("docmanager:open", path=f"{path}/task.toml")

    page.locator(".cm-lintRange-warning", has_text="60").first.hover()
    sources = page.locator(".cm-tooltip-lint .cm-diagnosticSource")
    expect(sources).to_contain_text(["Seatrial error", "Seatrial warning"])
