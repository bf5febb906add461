import nbformat
import pytest
from playwright.sync_api import Page, expect

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("any_engine")]

LINKED = """\
import ipywidgets as w
from seatrial.widgets import Board, NewTask, TrialView

form, board, view, label = NewTask(), Board(), TrialView(), w.Label()
w.dlink((form, "task"), (board, "task"))
w.dlink((board, "trial"), (view, "trial"))
w.dlink((board, "gate"), (label, "value"), lambda gate: f"Python sees {gate and gate.verdict}")
w.VBox([label, form, board, view])
"""


@pytest.mark.parametrize("application", ["lab/workspaces/widgets/tree", "notebooks"])
def test_linked_widgets_make_and_check_a_task(lab, page: Page, folder, application) -> None:
    if application == "notebooks":
        pytest.importorskip("notebook", reason="needs Notebook 7")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(LINKED)], metadata=kernel)
    nbformat.write(notebook, folder / "linked.ipynb")
    lab.open(page, f"{application}/{folder.name}/linked.ipynb")
    page.wait_for_function(
        "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.locator(".jp-Cell .cm-content").click()
    page.keyboard.press("ControlOrMeta+Enter")
    form, board, view = (page.locator(".st-widget").nth(number) for number in range(3))
    expect(board).to_contain_text("No task yet")

    form.get_by_placeholder("dedupe-orders").fill("orders")
    page.keyboard.press("Enter")
    expect(board).to_contain_text("Not checked yet")
    board.get_by_role("button", name="Quick check").press("Enter")
    expect(board).to_contain_text("Passes so far")
    expect(page.locator(".widget-label", has_text="Python sees")).to_have_text("Python sees pass")

    board.locator("[data-check=oracle] summary").click()
    board.get_by_role("button", name="oracle").click()
    expect(view).to_contain_text("reward 1")
    expect(view).to_contain_text("/app/orders.json")

    (folder / "orders" / "instruction.md").write_text("Something else.")
    view.hover()
    board.hover()
    expect(page.locator(".widget-label", has_text="Python sees")).to_have_text("Python sees None")
    for session in lab.call("GET", "api/sessions").json():
        lab.call("DELETE", f"api/sessions/{session['id']}")
