"""The matrix in a browser. It has no script, so it needs no server."""

import pytest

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


@pytest.mark.browser
def test_selecting_a_row_scrolls_to_its_matches(make_task, page):
    filler = "".join(f"    assert data['rows'][{n}] == {n + 500}\n" for n in range(80))
    tests = TESTS.replace('    assert data["names"]', f'{filler}    assert data["names"]')
    files = {"instruction.md": TOLD, "tests/test_outputs.py": tests, "tests/test.sh": "pytest"}
    page.set_content(lint_view(lint_task(make_task(files))))
    rows = page.locator(".seatrial-matrix-row")
    is_in_its_pane = """row => {
        const own = row.getBoundingClientRect(), pane = row.parentElement.getBoundingClientRect();
        return own.top >= pane.top - 1 && own.bottom <= pane.bottom + 1;
    }"""
    far, near = rows.filter(has_text='"ada"'), rows.filter(has_text="== 1250")
    assert not far.evaluate(is_in_its_pane)
    for sentence, match in (("must be sorted", far), ("must be the sum", near)):
        rows.filter(has_text=sentence).click()
        page.wait_for_function(is_in_its_pane, arg=match.element_handle(), timeout=5000)
