"""The matrix in a browser. It has no script, so it needs no server but on a task's page."""

import pytest
from playwright.sync_api import expect

from seatrial.lint.run import lint_task
from seatrial.views.lint import lint_view

TOLD = """\
Write `/app/summary.json`. Its `total` must be the sum. Its `names` must be sorted.
You must remove every stale lock <script>window.ran = 1</script>.
"""
TESTS = """\
import json, os
def test_it():
    assert os.path.exists("/app/summary.json")
    data = json.load(open("/app/summary.json"))
    assert data["total"] == 1250
    assert data["names"] == ["ada", "bob"]
    assert data["row_count"] == 2
"""


@pytest.mark.browser
def test_selecting_a_row_lights_up_its_matches(make_task, page):
    files = {"instruction.md": TOLD, "tests/test_outputs.py": TESTS, "tests/test.sh": "pytest"}
    page.set_content(lint_view(lint_task(make_task(files))))
    rows = page.locator(".seatrial-matrix-row")

    def lit():
        is_lit = "row => getComputedStyle(row).outlineStyle === 'dashed'"
        return [row.inner_text() for row in rows.all() if row.evaluate(is_lit)]

    assert lit() == []
    rows.filter(has_text="must be the sum").click()
    [assertion] = lit()
    assert "== 1250" in assertion
    page.keyboard.press("ArrowDown")
    [assertion] = lit()
    assert '["ada", "bob"]' in assertion
    rows.filter(has_text="os.path.exists").click()
    [requirement] = lit()
    assert "Write /app/summary.json" in requirement
    assert "not stated" in rows.filter(has_text="row_count").inner_text()
    assert "unknown" in rows.filter(has_text="stale lock <script>").inner_text()
    assert page.evaluate("window.ran") is None


def long_task():
    filler = "".join(f"    assert data['rows'][{n}] == {n + 500}\n" for n in range(80))
    tests = TESTS.replace('    assert data["names"]', f'{filler}    assert data["names"]')
    return {"instruction.md": TOLD, "tests/test_outputs.py": tests, "tests/test.sh": "pytest"}


def expect_selection_to_scroll(page):
    rows = page.locator(".seatrial-matrix-row")
    far, near = rows.filter(has_text='"ada"'), rows.filter(has_text="== 1250")
    expect(far).not_to_be_in_viewport()
    for sentence, match in (("must be sorted", far), ("must be the sum", near)):
        rows.filter(has_text=sentence).click()
        expect(match).to_be_in_viewport(ratio=0.9)


@pytest.mark.browser
def test_selecting_a_row_scrolls_to_its_matches(make_task, page):
    page.set_content(lint_view(lint_task(make_task(long_task()))))
    page.locator(".seatrial-matrix").scroll_into_view_if_needed()
    expect_selection_to_scroll(page)


@pytest.mark.browser
@pytest.mark.release
def test_it_does_so_on_a_tasks_page_beside_an_editor(page, author, add_task):
    path = add_task(long_task())
    author.run("docmanager:open", path=f"{path}/tests/test_outputs.py")
    author.run("seatrial:open-task")
    author.press("Instruction and tests")
    expect(page.locator(".seatrial-matrix")).to_be_visible()
    expect_selection_to_scroll(page)
