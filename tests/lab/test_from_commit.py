"""From a cloned repository to a task with a verdict, with no command typed."""

import pytest
from playwright.sync_api import expect

from ..commits.conftest import Repository
from .harness import Author

pytestmark = [pytest.mark.browser, pytest.mark.docker, pytest.mark.release]

CODE = "def total(prices):\n    return sum(prices)\n"
FIXED = "def total(prices, discount=0):\n    return sum(prices) - discount\n"
TESTS = "from shop import total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n"
NEW_TEST = "\n\ndef test_discount():\n    assert total([20, 30], discount=7) == 43\n"
MESSAGE = "Allow money off, as #12 asks"
FINISHED = "Give `total` an argument `discount`, which is 0 by default, and is taken off the sum."
BUILDING = 600_000


@pytest.mark.timeout(1800)
def test_a_commit_becomes_a_task_with_a_verdict(start_lab, page, tmp_path):
    project = Repository(tmp_path / "shop")
    project.path.mkdir()
    project.git("init", "-q")
    project.commit({"shop.py": CODE, "tests/test_shop.py": TESTS})
    project.commit({"shop.py": FIXED, "tests/test_shop.py": TESTS + NEW_TEST}, MESSAGE)
    project.commit({"shop.py": f"{FIXED}# Later.\n", "tests/test_more.py": TESTS}, "Tidy")
    author = Author(start_lab(tmp_path, env={"SEATRIAL_ENGINE": "docker"}), page)
    # Chromium may drop a request while containers come and go, and JupyterLab then says so.
    dropped = page.locator(".jp-Dialog", has_text="Server Connection Error")
    page.add_locator_handler(dropped, lambda: dropped.get_by_role("button", name="Close").click())
    author.arrive()

    page.locator(".jp-LauncherCard", has_text="New Task").click()
    page.get_by_placeholder("dedupe-orders").fill("discount")
    page.get_by_label("Make a real fix again").check()
    commit = page.locator("option", has_text=MESSAGE).get_attribute("value")
    page.locator("select[name=commit]").select_option(commit)
    author.press("Create task")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.locator("select[name=commit]")).to_have_value(commit)

    editors = page.locator(".jp-FileEditor:visible")
    expect(editors.filter(has_text="State them: `discount`")).to_be_visible(timeout=BUILDING)
    page.get_by_role("tab", name="instruction.md").click()
    editors.get_by_text(MESSAGE).click(click_count=3)
    page.keyboard.insert_text(f"{FINISHED}\n")
    page.keyboard.press("ControlOrMeta+S")
    expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
    assert (tmp_path / "discount/instruction.md").read_text().endswith(f"\n{FINISHED}\n")

    author.press("Full check")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden(timeout=BUILDING)
    author.expect_verdict("Fail")
    expect(author.check("cheats")).to_contain_text("The tests import the agent's code")
    for name in ("lint", "oracle", "nop", "mutants", "variants"):
        expect(author.check(name)).to_have_attribute("data-status", "pass")
    assert project.git("status", "--porcelain") == ""
