"""Make workbench.png and dashboard.png, from real servers and real trials.

python docs/screenshot.py

It needs the `test` extra, Chromium, and an engine.
"""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from playwright.sync_api import Browser, expect

import seatrial as st

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests" / "lab"))
from harness import Author, chromium, open_page, running_dashboard, running_lab  # noqa: E402

CHECKED_IN_FULL = ("log-shipper-draft", "sensor-gaps")
CHECKED_QUICKLY = ("text-to-sql",)


def check_examples(folder: Path) -> None:
    shutil.copytree(DOCS.parent / "tasks", folder)
    for name in (*CHECKED_IN_FULL, *CHECKED_QUICKLY):
        st.load(folder / name).check(quick=name in CHECKED_QUICKLY)


def picture_the_workbench(browser: Browser, home: Path, root: Path) -> None:
    """A new task whose tests have just been made to look for the wrong file."""
    with running_lab(home, root) as lab, open_page(browser, 1440, 900) as page:
        author = Author(lab, page)
        author.arrive()
        author.run("seatrial:show-tasks")
        author.new_task("dedupe-orders")
        page.get_by_role("switch", name="Check on save").click()
        author.expect_verdict("Passes so far")
        author.save("dedupe-orders/tests/test_outputs.py", "/app/orders.json", "/app/result.json")
        expect(author.check("oracle")).to_have_attribute("data-status", "fail")
        author.expect_state("dedupe-orders", "Fail")
        expect(page.locator(".cm-lint-marker-warning")).to_have_count(2)
        page.screenshot(path=DOCS / "workbench.png")


def picture_the_dashboard(browser: Browser, root: Path) -> None:
    with running_dashboard(root) as url, open_page(browser, height=626) as page:
        page.goto(url)
        expect(page.locator(".tabulator-cell[tabulator-field=lint]").last).to_have_text("✓")
        expect(page.get_by_text("Lint has read")).to_have_count(0)
        page.screenshot(path=DOCS / "dashboard.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        root = Path(scratch, "tasks")
        check_examples(root)
        with chromium() as browser:
            picture_the_workbench(browser, Path(scratch, "home"), root)
            picture_the_dashboard(browser, root)


if __name__ == "__main__":
    main()
