"""One JupyterLab that most tests share, each in a folder and a workspace of its own."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page

from .harness import Author, Lab, chromium, open_page, running_lab


@pytest.fixture(scope="module")
def start_lab(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Lab]]:
    """`start_lab(folder, *jupyter_args)`, for a test that needs a server of its own."""
    with ExitStack() as labs:
        yield lambda folder, *args, **options: labs.enter_context(
            running_lab(tmp_path_factory.mktemp("jupyter"), folder, *args, **options)
        )


@pytest.fixture(scope="session")
def lab(tmp_path_factory: pytest.TempPathFactory, engine_problems) -> Iterator[Lab]:
    """Under a base URL, as on JupyterHub, and on the faster engine that works."""
    home = tmp_path_factory.mktemp("home")
    env = {"SEATRIAL_ENGINE": "auto" if engine_problems["local"] else "local"}
    with running_lab(home, home / "root", "--ServerApp.base_url=/user/ada/", env=env) as lab:
        yield lab


@pytest.fixture
def folder(lab: Lab) -> Path:
    """Never used before, since the cache remembers verdicts by path from earlier runs."""
    path = lab.root / secrets.token_hex(4)
    path.mkdir()
    return path


@pytest.fixture
def add_task(make_task, folder: Path) -> Callable[..., str]:
    """Like `make_task`, in this test's folder of the shared server. Gives Jupyter's path."""

    def add(files=(), name="task"):
        make_task(files, name).rename(folder / name)
        return f"{folder.name}/{name}"

    return add


# Not for the whole run: while Playwright is open, its event loop occupies the main thread.
@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    with open_page(browser) as page:
        yield page


@pytest.fixture
def author(lab: Lab, page: Page) -> Iterator[Author]:
    author = Author(lab, page)
    author.arrive()
    yield author
    author.store_settings({})
