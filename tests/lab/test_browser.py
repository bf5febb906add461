from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from seatrial.lab.tour import shipped

from .harness import run_from_palette

pytestmark = pytest.mark.browser


def expect_notebook(page: Page, path: str) -> None:
    expect(page.locator(".jp-NotebookPanel:visible .jp-Cell").first).to_be_visible()
    page.wait_for_function(
        "path => jupyterapp.shell.currentWidget?.context?.path === path", arg=path
    )


def test_lab_opens_on_the_tour_with_a_kernel(start_lab, page: Page, tmp_path: Path) -> None:
    start_lab(tmp_path).open(page)

    expect_notebook(page, "tour.ipynb")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
    assert not page.evaluate("jupyterapp.hasPlugin('@jupyterlab/apputils-extension:announcements')")


@pytest.mark.release
def test_the_launcher_copies_the_tour_here(start_lab, page: Page, tmp_path: Path) -> None:
    (tmp_path / "drafts").mkdir()
    start_lab(tmp_path, "--ServerApp.base_url=/user/ada/").open(page, "lab/tree/drafts")
    expect(page.locator(".jp-Launcher-cwd")).to_have_text("drafts")
    card = page.locator(".jp-LauncherCard", has_text="Open the Tour")
    expect(card).to_be_in_viewport()

    card.click()

    expect_notebook(page, "drafts/tour.ipynb")
    assert (tmp_path / "drafts" / "tour.ipynb").read_bytes() == shipped("tour.ipynb").read_bytes()


@pytest.mark.release
def test_the_palette_shows_a_refusal_and_then_works(start_lab, page: Page, tmp_path: Path) -> None:
    obstacle = tmp_path / "drafts" / "tour.ipynb"
    obstacle.mkdir(parents=True)
    start_lab(tmp_path).open(page, "lab/tree/drafts")
    expect(page.locator(".jp-Launcher-cwd")).to_have_text("drafts")

    run_from_palette(page, "Seatrial: Open the Tour")
    expect(page.locator(".jp-Dialog")).to_contain_text("is in the way of the tour")
    page.locator(".jp-Dialog-button").click()

    obstacle.rmdir()
    run_from_palette(page, "Seatrial: Open the Tour")
    expect_notebook(page, "drafts/tour.ipynb")


@pytest.mark.release
def test_a_disabled_server_extension_is_explained(start_lab, page: Page, tmp_path: Path) -> None:
    lab = start_lab(tmp_path, "--ServerApp.jpserver_extensions=seatrial.lab=False")
    lab.open(page, "lab")

    run_from_palette(page, "Seatrial: Open the Tour")

    expect(page.locator(".jp-Dialog")).to_contain_text("jupyter server extension enable")
