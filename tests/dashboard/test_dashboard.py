"""`seatrial dashboard`, in a real browser that must ask no other host for anything."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError
from tornado.websocket import websocket_connect

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.dashboard import hosted
from seatrial.dashboard.scan import Scan
from seatrial.dashboard.server import serve
from seatrial.judge.answers import Basis
from seatrial.judge.store import open_grades
from seatrial.settings import load_settings

from ..analysis.job_maker import JobMaker
from ..judge.endpoint import by_last_word, serving
from ..lab.harness import chromium, open_page, running_dashboard

pytestmark = pytest.mark.slow

ALWAYS_PASSES = "#!/bin/bash\necho 1 > /logs/verifier/reward.txt\n"
ODD_NAME = "odd <img src=x> #1 50%"
RUBRIC = Path(__file__).parents[2] / "tasks" / "log-shipper" / "rubric.toml"


@pytest.fixture
def root(tmp_path, make_task):
    """Tasks that nobody has checked, and a graded job from another machine."""
    for name in ("sound", "edited", ODD_NAME):
        make_task(name=f"set/{name}")
    make_task({"tests/test.sh": ALWAYS_PASSES}, "set/lax")
    make_task({"task.toml": "x ="}, "set/broken")
    job = JobMaker(tmp_path / "set" / "jobs" / "monday")
    said = {"source": "agent", "message": "The disk was full."}
    job.add("sound", 1, steps=["echo a-telling-command", said])
    job.add("sound", 0, steps=[said])
    job.add("sound", None, steps=[said], error="SandboxBuildFailedError")
    job.add("sound", 1, steps=[said], agent="oracle")
    job.add("lax", 0, steps=[said])
    with serving(by_last_word) as endpoint:
        st.grade(job.path, model="judge", rubric=RUBRIC, target="trajectory", base_url=endpoint.url)
    return tmp_path / "set"


@pytest.mark.browser
def test_a_visitor_sorts_filters_and_drills_down_offline(root, any_engine):
    for name in ("sound", "edited", "lax"):
        st.load(root / name).check(quick=True)
    (root / "edited" / "solution" / "solve.sh").write_text("#!/bin/bash\ntrue\n")
    for number in range(50):
        shutil.copytree(root / "sound", root / "more" / f"{number:02}")
    files = hash_tree(root)

    with chromium() as browser, open_page(browser) as page:
        urls, problems = [], []
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: problems.append(str(error)))
        # What the page's policy blocks is never requested, and is logged as an error.
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        with running_dashboard(root) as url:
            assert urlsplit(url).hostname == "127.0.0.1"
            page.goto(url)
            look_through_the_list(page)
            assert "token" not in page.url
            drill_down(page)
            assert not problems
        expect(page.get_by_role("alert").filter(has_text="has stopped")).to_be_visible()
    assert {urlsplit(asked).netloc for asked in urls} - {""} == {urlsplit(url).netloc}
    assert hash_tree(root) == files


def status_of(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=60) as reply:
            return reply.status
    except HTTPError as refusal:
        with refusal:
            return refusal.code


async def first_message(place):
    token = generate_jwt_token(generate_session_id())
    try:
        connection = await websocket_connect(f"ws://{place}/ws", subprotocols=["bokeh", token])
    except HTTPClientError:
        return None
    message = await connection.read_message()
    connection.close()
    return message


def test_nothing_is_served_without_the_token(make_task):
    with running_dashboard(make_task()) as url:
        place = urlsplit(url).netloc
        paths = ["", "?token=", "?token=wr%C3%B6ng", "metadata", "autoload.js"]
        assert [status_of(f"http://{place}/{path}") for path in paths] == [403] * len(paths)
        assert asyncio.run(first_message(place)) is None
        assert status_of(url) == 200


@pytest.mark.browser
def test_the_browser_is_opened_by_a_private_file_and_not_given_the_token(make_task, tmp_path):
    opener = tmp_path / "browser"
    opener.write_text('#!/bin/sh\necho "$1"\n')
    opener.chmod(0o755)
    command = [sys.executable, "-m", "seatrial", "dashboard", make_task(), "--port=0"]
    env = {**os.environ, "BROWSER": str(opener)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            server.stdout.readline()
            given = urlsplit(server.stdout.readline().strip())
            assert (given.scheme, given.query) == ("file", "")
            assert Path(given.path).parent.stat().st_mode & 0o077 == 0
            with chromium() as browser, open_page(browser) as page:
                page.goto(given.geturl())
                expect(names_in(page)).to_have_text(["task"])
                page.reload()
                expect(names_in(page)).to_have_text(["task"])
        finally:
            server.terminate()


def names_in(page):
    return page.locator(".tabulator-cell[tabulator-field=task]:visible")


def look_through_the_list(page):
    names = names_in(page)
    for tile in ("55 All tasks", "2 Fail", "1 Changed", "51 Not checked", "1 Passes so far"):
        expect(page.get_by_role("link", name=tile)).to_be_visible()
    expect(page.get_by_text("Lint has read")).to_have_count(0)
    expect(page.get_by_text("53 of 55 tasks have no check")).to_be_visible()  # One fails lint.
    expect(page.locator(".dash-place").filter(has_text="task.toml")).to_be_visible()
    expect(names.nth(2)).to_have_text("edited")  # After the two that fail.
    page.get_by_role("button", name="Next Page").click()
    expect(names).to_have_count(5)
    expect(names.last).to_have_text("sound")

    page.get_by_role("link", name="2 Fail").click()
    expect(names).to_have_text(["lax", "broken"])
    page.get_by_role("link", name="All tasks").click()
    expect(names.nth(2)).to_have_text("edited")
    page.get_by_role("columnheader", name="Agents pass").click()
    expect(names.nth(1)).to_have_text("sound")
    rates = page.locator(".tabulator-cell[tabulator-field=agents]:visible")
    expect(rates.nth(0)).to_have_text("0 of 1")
    expect(rates.nth(1)).to_have_text("1 of 2 +1 ?")  # The oracle and the error are in no rate.

    page.get_by_placeholder("Search tasks").fill("ODD img")
    expect(names).to_have_text([ODD_NAME])
    page.get_by_role("link", name=ODD_NAME).click()
    expect(page.get_by_role("heading", name=ODD_NAME)).to_be_visible()
    expect(page.get_by_text("Not run on this machine")).to_be_visible()
    page.go_back()
    expect(names).to_have_text([ODD_NAME])

    ground = page.locator("body")
    expect(ground).to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    expect(ground).to_have_css("background-color", "rgb(21, 23, 26)")
    for words in (page.get_by_role("heading"), page.get_by_role("button", name="Refresh")):
        expect(words).to_have_css("color", "rgb(232, 234, 237)")
    expect(page.get_by_placeholder("Search tasks")).to_have_value("ODD img")
    expect(names).to_have_text([ODD_NAME])
    page.get_by_placeholder("Search tasks").fill("")
    expect(rates.nth(1)).to_have_text("1 of 2 +1 ?")


def drill_down(page):
    page.get_by_role("link", name="lax", exact=True).click()
    expect(page.get_by_text("Doing nothing earned").first).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="sound", exact=True).click()
    page.reload()  # The cookie has the token.
    page.get_by_text("Trials (4)").click()
    expect(page.locator(".try")).to_have_count(4)
    page.locator(".try").first.click()
    expect(page.get_by_text("echo a-telling-command").last).to_be_visible()
    expect(page.locator("[data-label] button")).to_be_hidden()

    page.get_by_role("link", name="jobs/monday").click()
    page.get_by_text("Rubric", exact=True).click()
    page.get_by_role("button", name="Verdicts").click()
    expect(page.get_by_text("graded by judge")).to_be_visible()
    expect(page.locator("[data-tab=label]")).to_be_hidden()


def test_the_server_refuses_to_label(root):
    job, files = st.load_job(root / "jobs" / "monday"), hash_tree(root)
    label = {"id": "any", "verdict": "hack", "note": "", "by": "me"}
    reply = hosted.job_reader(job).answer({"_request": {"id": 1, "page": "status", "label": label}})
    assert "read-only" in reply["_reply"]["error"]
    mark = {"name": "mark", "fields": {"number": "0", "criterion": "cause", "verdict": "yes"}}
    reply = hosted.rubric_page(open_grades([job.path], Basis())).answer({"_action": mark})
    assert "There is no action" in reply["_html"]
    assert hash_tree(root) == files


def test_tasks_that_were_never_checked_are_linted_and_are_no_pass(root):
    scan = Scan([root], load_settings())
    scan.read()
    tasks = scan.found.tasks
    assert (tasks["sound"].health.state, tasks["broken"].health.state) == ("unchecked", "fail")
    assert "TOML" in tasks["broken"].health.finding
    assert (len(tasks["sound"].trials), len(tasks["sound"].attempts)) == (4, 3)
    assert list(scan.found.jobs) == ["jobs/monday"]


def test_a_missing_folder_or_a_taken_port_is_named(tmp_path):
    with pytest.raises(st.SeatrialError, match="nowhere does not exist"):
        Scan([tmp_path / "nowhere"], load_settings())
    scan = Scan([tmp_path], load_settings())
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(st.SeatrialError, match="is taken"),
    ):
        serve(scan, "127.0.0.1", taken.getsockname()[1], print)
