"""The workbench, as an author meets it in a browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import Locator, Page, expect

from .harness import Author, run_from_palette, wait_until_ready

pytestmark = pytest.mark.browser

MISSPELT = "[agent]\ntimeout_secs = 60\n"
ENDLESS = {"solution/solve.sh": "#!/bin/bash\nsleep 600\n"}
HOSTILE = "<img src=x onerror=hacked=1>"


def hover_text(page: Page) -> Locator:
    """Of the first error that is both underlined and marked in the gutter."""
    editor = page.locator(".jp-FileEditor:has(.cm-lint-marker-error):visible")
    editor.locator(".cm-lintRange-error").first.hover()
    return page.locator(".cm-tooltip-lint")


def test_from_an_empty_folder_to_a_trusted_task(
    lab, page: Page, author: Author, folder: Path, any_engine
) -> None:
    author.run("filebrowser:go-to-path", path=folder.name)
    expect(page.locator(".jp-Launcher-cwd")).to_have_text(folder.name)
    page.locator(".jp-LauncherCard", has_text="New Task").click()
    expect(page.get_by_placeholder("dedupe-orders")).to_be_focused()
    page.keyboard.type("orders")
    page.keyboard.press("Enter")

    author.expect_verdict("Not checked yet")
    editors = page.locator(".jp-FileEditor:visible")
    expect(editors).to_contain_text("# De-duplicate")
    page.get_by_role("switch", name="Check on save").click()
    author.expect_verdict("Passes so far")

    tests = f"{folder.name}/orders/tests/test_outputs.py"
    author.save(tests, '"/app/orders.json"', '"/app/result.json"')
    author.expect_verdict("Fail")
    page.locator(".cm-lintRange", has_text="result.json").first.hover()
    expect(page.locator(".cm-tooltip-lint")).to_contain_text("The tests read /app/result.json")
    page.get_by_role("tab", name="instruction.md").click()
    expect(editors.locator(".cm-lintRange")).to_have_text("/app/orders.json")

    author.save(tests, '"/app/result.json"', '"/app/orders.json"')
    author.expect_verdict("Passes so far")
    expect(page.locator(".cm-lint-marker-warning")).to_have_count(0)

    sound = (lab.root / tests).read_text()
    weak = sound[: sound.index("def test_")] + "def test_it():\n    delivered_orders()\n"
    author.save(tests, sound, weak)
    author.press("Full check")
    expect(author.check("cheats")).to_have_attribute("data-status", "fail")
    author.check("cheats").get_by_role("button", name="Open the proof").first.click()
    proof = page.get_by_role("region", name="Trial")
    for words in ("cheat:", "reward 1", "Agent's script", "test_it", "added /app/orders.json"):
        expect(proof).to_contain_text(words)
    page.keyboard.press("Escape")

    author.save(tests, weak, sound)
    author.expect_verdict("Not yet cleared")
    expect(author.check("cheats")).to_contain_text("before your changes")
    author.press("Full check")
    author.expect_verdict("Pass")
    author.run("seatrial:show-tasks")
    expect(author.row(f"{folder.name}/orders")).to_contain_text("pass · checks on save")
    page.get_by_role("switch", name="Check on save").click()
    expect(page.get_by_role("switch", name="Check on save")).not_to_be_checked()


@pytest.mark.docker
@pytest.mark.release
def test_check_on_save_on_docker(page, author, add_task) -> None:
    path = add_task()
    author.store_settings({"engine": "docker"})
    author.arrive()
    author.run("docmanager:open", path=f"{path}/tests/test.sh")
    run_from_palette(page, "Seatrial: Open the Task's Page")
    switch = page.get_by_role("switch", name="Check on save")
    switch.click()
    author.expect_verdict("Passes so far")

    author.save(f"{path}/tests/test.sh", "-qx done", "-qx finished")
    expect(author.check("oracle")).to_have_attribute("data-status", "fail")
    expect(page.locator(".st-footnote")).to_contain_text("docker engine")
    switch.click()
    expect(switch).not_to_be_checked()


def test_a_reload_finds_the_run_and_cancel_stops_it(page, author, add_task, any_engine) -> None:
    path = add_task(ENDLESS)
    status = page.locator(".seatrial-StatusItem")
    # A saved workspace names the tab twice: to open it again, and in the layout.
    with page.expect_response(lambda r: (r.request.post_data or "").count(f"tasks:/{path}") > 1):
        author.open_task(path)
    run_from_palette(page, "Seatrial: Run the Quick Check")
    expect(author.check("nop")).to_have_attribute("data-status", "pass")

    page.reload()
    wait_until_ready(page)
    expect(page.locator(".st-header")).to_contain_text("1 of 2 trials have ended")
    expect(status).to_have_text(f"Seatrial: {any_engine} · 1 trial running")
    author.press("Cancel")

    author.expect_verdict("Cancelled")
    expect(author.check("nop")).to_have_attribute("data-status", "pass")
    expect(author.check("oracle")).to_contain_text("not run")
    expect(status).to_contain_text("idle")


def test_hostile_text_stays_text(page, author, add_task, any_engine) -> None:
    files = {
        "task.toml": f'"{HOSTILE}" = 1\n[agent]\n"timeout_sec{HOSTILE}" = 1\ntimeout_secs = 9\n',
        "instruction.md": f"Write `{HOSTILE}` to /app/out.txt. {HOSTILE}\n",
        "solution/solve.sh": f"echo '{HOSTILE}' | tee '/app/{HOSTILE}'",
        "tests/test.sh": f"echo 'FAILED t.py::{HOSTILE} - {HOSTILE}'\n"
        "echo 0 > /logs/verifier/reward.txt",
    }
    path = add_task(files, HOSTILE)

    def expect_as_text(where: Locator) -> None:
        expect(where).to_contain_text(HOSTILE)
        assert page.locator("img[src=x]").count() == 0

    author.run("seatrial:show-tasks")
    expect_as_text(author.row(path))
    author.row(path).click()
    author.press("Instruction and tests")
    expect_as_text(page.locator(".st-scroll"))
    author.press("Quick check")
    expect_as_text(author.check("oracle"))
    author.press("Open the proof")
    expect_as_text(page.get_by_role("region", name="Trial"))
    author.run("docmanager:open", path=f"{path}/task.toml")
    page.locator(".cm-lintRange", has_text="img").first.hover()
    expect_as_text(page.locator(".cm-tooltip-lint"))
    assert page.evaluate("window.hacked") is None


def test_a_fix_shows_its_diff_and_spares_unsaved_edits(lab, page, author, add_task) -> None:
    config = f"{add_task({'task.toml': MISSPELT})}/task.toml"
    author.run("docmanager:open", path=config)
    hover_text(page).get_by_role("button", name="Show the fix").click()
    expect(page.locator(".st-diff")).to_contain_text("+timeout_sec = 60")

    author.edit(config, "60", "90")
    author.press("Apply the patch")
    expect(page.locator(".st-notice")).to_contain_text("task.toml has unsaved edits")
    author.save(config, "90", "90")
    author.press("Apply the patch")
    expect(page.locator(".st-notice")).to_contain_text("has changed meanwhile")
    assert (lab.root / config).read_text() == MISSPELT.replace("60", "90")

    author.press("Discard")
    author.press("Fix…")
    author.press("Apply the patch")
    expect(page.locator(".jp-FileEditor")).to_contain_text("timeout_sec = 90")
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)


def test_the_keyboard_finds_a_task_and_accepts_a_finding(lab, page, author, add_task) -> None:
    add_task(name="other")
    path = add_task({"task.toml": MISSPELT}, "wanted-by-keyboard")
    run_from_palette(page, "Seatrial: Show the Tasks")
    expect(author.row(path)).to_contain_text("fail")
    expect(page.get_by_label("Filter tasks")).to_be_focused()
    page.keyboard.type("BY-KEY")
    expect(page.locator("#seatrial-tasks li")).to_have_count(1)
    page.keyboard.press("Enter")
    author.expect_verdict("Fail")

    for _ in range(24):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == "Accept…":
            break
    page.keyboard.press("Enter")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("Our fork reads it.\n")

    author.expect_verdict("Not checked yet")
    assert "Our fork reads it." in (lab.root / path / "seatrial.toml").read_text()


def test_the_sidebar_marks_changes_and_a_deleted_task_is_explained(
    lab, page, author, add_task, any_engine
) -> None:
    path = add_task({"environment/Dockerfile": "FROM python:3.11-slim\nRUN exit 3\n"})
    author.run("seatrial:show-tasks")
    author.row(path).click()
    author.press("Quick check")
    expect(author.row(path)).to_contain_text("inconclusive")
    author.press("environment/Dockerfile:2")
    expect(page.locator(".cm-lintRange-warning", has_text="exit")).not_to_have_count(0)
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Ln 2, Col 1")

    author.save(f"{path}/environment/Dockerfile", "RUN exit 3", "WORKDIR /app")
    author.expect_state(path, "Changed")

    shutil.rmtree(lab.root / path)
    expect(page.locator(".st-page")).to_contain_text("The task task is gone")
    page.get_by_title("Look for tasks again").click()
    expect(author.row(path)).to_have_count(0)


def test_a_shell_opens_in_the_container(page, author, add_task, any_engine) -> None:
    dockerfile = "FROM python:3.11-slim\nWORKDIR /app\nRUN echo from-the-image > proof\n"
    author.open_task(add_task({"environment/Dockerfile": dockerfile}, "it's $(odd); --yes"))
    printed = []
    page.on("websocket", lambda socket: socket.on("framereceived", printed.append))

    def wait_for(words: str) -> None:
        while words not in "".join(map(str, printed)):
            page.wait_for_timeout(100)

    author.press("Open a shell")
    wait_for("/app#")
    page.locator(".jp-Terminal").click()
    page.keyboard.type("cat proof\n")
    wait_for("from-the-image")
    page.keyboard.type("exit\n")
    expect(page.locator(".jp-Terminal")).to_have_count(0)


def test_a_newcomer_whose_docker_has_stopped(start_lab, page: Page, tmp_path_factory) -> None:
    root = tmp_path_factory.mktemp("new")
    env = {"DOCKER_HOST": f"unix://{root}/gone", "SEATRIAL_ENGINE": "docker"}
    env["SEATRIAL_CACHE_DIR"] = str(root / ".cache")
    author = Author(start_lab(root, env=env), page)
    author.arrive()
    status = page.locator(".seatrial-StatusItem")
    expect(status).to_contain_text("no engine")
    status.click()
    expect(page.locator("#seatrial-tasks")).to_contain_text("No tasks here yet")

    for item in ("File", "New", "Seatrial Task"):
        page.locator(".lm-MenuBar, .lm-Menu").get_by_text(item, exact=True).click()
    page.get_by_placeholder("dedupe-orders").fill("first")
    page.get_by_label("Repair a Python module").check()
    page.get_by_label("Also make a notebook").check()
    author.press("Create task")
    expect(author.row("first")).to_contain_text("not checked")
    expect(page.get_by_role("tab", name="first.ipynb")).to_be_visible()
    assert (root / "first" / "environment" / "billing.py").is_file()

    author.press("Full check")
    expect(page.locator(".st-notice")).to_contain_text("is not running. Install or start Docker")
    author.expect_verdict("Not checked yet")

    author.run("settingeditor:open", query="Seatrial")
    page.locator(".jp-PluginList-entry", has_text="Seatrial").click()
    page.locator(".jp-SettingsForm select").select_option(label="Local")
    expect(status).to_contain_text("local")
