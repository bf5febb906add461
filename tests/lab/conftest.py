"""A real JupyterLab started through `launch`, and a real browser that stays on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import Browser, Page, expect, sync_playwright

LAUNCH = (
    "import pathlib, sys; from seatrial.lab.launch import launch; "
    "sys.exit(launch(pathlib.Path(sys.argv[1]), sys.argv[2:]))"
)
# Both call out to the internet, and no flag turns them off.
ONLINE_PLUGINS = (
    "@jupyterlab/apputils-extension:announcements",
    "@jupyterlab/extensionmanager-extension",
)
PATIENCE = 90  # Seconds. Only a failing test waits this long.


@dataclass(frozen=True)
class Lab:
    """A running server. `url` includes the base URL and ends with a slash."""

    root: Path
    url: str
    token: str
    process: subprocess.Popen[bytes]
    log: Path

    def call(self, method: str, path: str, body: object = None) -> requests.Response:
        headers = {"Authorization": f"token {self.token}"}
        return requests.request(method, self.url + path, json=body, headers=headers, timeout=30)

    def open(self, page: Page, path: str = "") -> None:
        page.goto(f"{self.url}{path}?token={self.token}")
        page.wait_for_function("window.jupyterapp !== undefined")
        page.evaluate("window.jupyterapp.restored.then(() => null)")


def _private_environment(home: Path) -> dict[str, str]:
    """Keep the developer's own settings and workspaces out of the test, and unchanged by it."""
    page_config = home / "config" / "labconfig" / "page_config.json"
    page_config.parent.mkdir(parents=True)
    page_config.write_text(json.dumps({"disabledExtensions": dict.fromkeys(ONLINE_PLUGINS, True)}))
    return os.environ | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
    }


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _wait_for_lab(process: subprocess.Popen[bytes], home: Path, log: Path) -> Lab:
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        for record in home.glob("runtime/jpserver-*.json"):
            with suppress(json.JSONDecodeError, requests.ConnectionError):
                info = json.loads(record.read_text())
                lab = Lab(Path(info["root_dir"]), info["url"], info["token"], process, log)
                lab.call("GET", "api/status").raise_for_status()
                return lab
        time.sleep(0.1)
    pytest.fail(f"JupyterLab did not start:\n{log.read_text()}")


@contextmanager
def _running_lab(home: Path, folder: Path, args: tuple[str, ...]) -> Iterator[Lab]:
    log = home / "lab.log"
    options = ["--no-browser", f"--port={_free_port()}", "--expose-app-in-browser", *args]
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-c", LAUNCH, str(folder), *options],
            env=_private_environment(home),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        yield _wait_for_lab(process, home, log)
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def start_lab(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Lab]]:
    """`start_lab(folder, *jupyter_args)`. Each has its own workspace, and ends with the module."""
    with ExitStack() as labs:
        yield lambda folder, *args: labs.enter_context(
            _running_lab(tmp_path_factory.mktemp("jupyter"), folder, args)
        )


# Not for the whole run: while Playwright is open, its event loop occupies the main thread.
@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    names = filter(None, [os.environ.get("SEATRIAL_CHROMIUM"), "chromium", "chromium-browser"])
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no browser: put chromium on PATH, or name it in SEATRIAL_CHROMIUM")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[loopback_only])


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A laptop-sized page. The test fails if it asks for anything beyond loopback."""
    urls: list[str] = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("request", lambda request: urls.append(request.url))
        page = context.new_page()
        page.on("websocket", lambda websocket: urls.append(websocket.url))
        yield page
    outside = [url for url in urls if urlsplit(url).hostname not in {None, "127.0.0.1"}]
    assert not outside, f"The page left loopback: {outside}"
