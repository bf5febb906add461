"""A real JupyterLab, a real browser that stays on loopback, and an author's moves in them.

The tests, the benchmark and the screenshot script all use it.
"""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

# It calls out to the internet, and no flag turns it off.
ONLINE_PLUGIN = "@jupyterlab/extensionmanager-extension"
PATIENCE = 120  # Seconds. Only a failure waits this long.

_EXPOSE_THE_APP = ("--expose-app-in-browser", "--JupyterNotebookApp.expose_app_in_browser=True")
_REPLACE_TEXT = """async ([old, text]) => {
    const { context } = jupyterapp.shell.currentWidget;
    await context.ready;
    const source = context.model.sharedModel;
    const start = source.getSource().indexOf(old);
    if (start < 0) throw new Error(`${context.path} does not hold ${old}`);
    source.updateSource(start, start + old.length, text);
}"""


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
        return requests.request(method, self.url + path, json=body, headers=headers, timeout=60)

    def open(self, page: Page, path: str = "") -> None:
        page.goto(f"{self.url}{path}?token={self.token}")
        wait_until_ready(page)


def wait_until_ready(page: Page) -> None:
    page.wait_for_function("window.jupyterapp !== undefined")
    page.evaluate("window.jupyterapp.restored.then(() => null)")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)


def run_from_palette(page: Page, label: str) -> None:
    """The palette closes whenever a widget that is still loading takes the focus."""
    search, deadline = page.locator(".lm-CommandPalette-input"), time.monotonic() + PATIENCE
    chosen = page.locator(".lm-CommandPalette-item.lm-mod-active", has_text=label)
    while True:
        if not search.is_visible():
            page.keyboard.press("ControlOrMeta+Shift+C")
        try:
            search.fill(label, timeout=5000)
            return chosen.click(timeout=5000)
        except PlaywrightTimeoutError:
            if time.monotonic() > deadline:
                raise


@contextmanager
def running_lab(
    home: Path, folder: Path, *args: str, env: Mapping[str, str] | None = None
) -> Iterator[Lab]:
    """Run `seatrial lab`, with Jupyter's own files in `home`."""
    environment, log = {**_private_environment(home), **(env or {})}, home / "lab.log"
    options = ["--no-browser", f"--port={_free_port()}", *_EXPOSE_THE_APP, *args]
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "seatrial", "lab", str(folder), *options],
            env=environment,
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


@contextmanager
def running_dashboard(folder: Path) -> Iterator[str]:
    """Run `seatrial dashboard`, and give its address."""
    command = [sys.executable, "-m", "seatrial", "dashboard", folder, "--port=0", "--no-browser"]
    env = {**os.environ, "BOKEH_RESOURCES": "cdn"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.terminate()
    assert server.returncode == 0


def find_chromium() -> str | None:
    chosen = os.environ.get("SEATRIAL_CHROMIUM")
    names = [chosen] if chosen else ["chromium", "chromium-browser"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[loopback_only])


@contextmanager
def open_page(browser: Browser, width: int = 1366, height: int = 768) -> Iterator[Page]:
    """A laptop-sized page. It is an error for it to ask for anything beyond loopback."""
    urls: list[str] = []
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("request", lambda request: urls.append(request.url))
        page = context.new_page()
        page.on("websocket", lambda websocket: urls.append(websocket.url))
        yield page
    outside = [url for url in urls if urlsplit(url).hostname not in {None, "127.0.0.1"}]
    assert not outside, f"The page left loopback: {outside}"


@dataclass(frozen=True)
class Author:
    """Someone at the workbench. Paths are from the server's root."""

    lab: Lab
    page: Page

    def arrive(self) -> None:
        """Open JupyterLab with a workspace that nobody has used."""
        self.lab.open(self.page, f"lab/workspaces/{secrets.token_hex(4)}")
        expect(self.page.locator(".jp-Launcher")).to_be_focused()  # It would take the focus later.

    def run(self, command: str, **args: object) -> None:
        self.page.evaluate(
            "a => jupyterapp.commands.execute(...a).then(() => null)", [command, args]
        )

    def store_settings(self, settings: Mapping[str, object]) -> None:
        """As the settings editor would. They hold from the next `arrive`."""
        body = {"raw": json.dumps(settings)}
        self.lab.call("PUT", "lab/api/settings/seatrial:settings", body).raise_for_status()

    def new_task(self, name: str) -> None:
        self.run("seatrial:new-task")
        self.page.get_by_placeholder("dedupe-orders").fill(name)
        self.press("Create task")
        expect(self.page.locator(".st-header:visible")).to_contain_text(Path(name).name)
        self.page.wait_for_function(
            "name => jupyterapp.shell.currentWidget?.context?.path.includes(`${name}/`)", arg=name
        )

    def open_task(self, path: str) -> None:
        self.run("seatrial:open-task", task=path)

    def edit(self, path: str, old: str, new: str) -> None:
        """Change a file in its editor, and leave it unsaved, with the focus."""
        self.run("docmanager:open", path=path, factory="Editor")
        self.page.wait_for_function(
            "path => jupyterapp.shell.currentWidget?.context?.path === path", arg=path
        )
        self.page.evaluate(_REPLACE_TEXT, [old, new])

    def save(self, path: str, old: str, new: str) -> None:
        self.edit(path, old, new)
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")

    def press(self, button: str) -> None:
        self.page.locator(".st-page:visible").get_by_role("button", name=button).first.click()

    def check(self, name: str) -> Locator:
        """A check's row on the board, with its findings."""
        return self.page.locator(f"[data-check={name}]:visible")

    def row(self, path: str) -> Locator:
        """A task's row in the sidebar."""
        return self.page.locator("#seatrial-tasks").get_by_title(path, exact=True)

    def expect_state(self, path: str, words: str) -> None:
        """On the task's page, and in the sidebar."""
        self.expect_verdict(words)
        expect(self.row(path).locator("small")).to_contain_text(words.lower())

    def expect_verdict(self, words: str) -> None:
        expect(self.page.locator(".st-verdict:visible")).to_have_text(words)


def _private_environment(home: Path) -> dict[str, str]:
    """Keep the developer's own settings and workspaces out, and unchanged."""
    page_config = home / "config" / "labconfig" / "page_config.json"
    page_config.parent.mkdir(parents=True)
    page_config.write_text(json.dumps({"disabledExtensions": {ONLINE_PLUGIN: True}}))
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
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
