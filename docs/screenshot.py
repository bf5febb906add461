"""Make workbench.png, the README's picture, from a real JupyterLab and real trials.

python docs/screenshot.py

It needs the `test` extra, Chromium, and an engine.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests" / "lab"))
from harness import Author, chromium, open_page, running_lab  # noqa: E402

EXAMPLES = ("book-flight", "log-shipper", "sensor-gaps", "text-to-sql")
CHECKED = ("sensor-gaps", "text-to-sql")


def stage(author: Author) -> None:
    """A new task whose tests have just been made to look for the wrong file."""
    page = author.page
    for name in CHECKED:
        author.open_task(f"examples/{name}")
        author.press("Full check")
        author.expect_verdict("Pass")
        author.run("application:close")
    author.run("seatrial:show-tasks")
    author.new_task("dedupe-orders")
    page.get_by_role("switch", name="Check on save").click()
    author.expect_verdict("Passes so far")
    author.save("dedupe-orders/tests/test_outputs.py", "/app/orders.json", "/app/result.json")
    author.expect_verdict("Fail")
    page.locator(".cm-lintRange", has_text="result.json").first.hover()
    expect(page.locator(".cm-tooltip-lint")).to_be_visible()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "tasks")
        for name in EXAMPLES:
            shutil.copytree(DOCS.parent / "tasks" / name, root / "examples" / name)
        with (
            running_lab(Path(scratch, "home"), root) as lab,
            chromium() as browser,
            open_page(browser, height=860) as page,
        ):
            author = Author(lab, page)
            author.arrive()
            stage(author)
            page.screenshot(path=DOCS / "workbench.png")


if __name__ == "__main__":
    main()
