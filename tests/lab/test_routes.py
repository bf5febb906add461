import os
from pathlib import Path

import pytest
import requests

from seatrial.lab.extension import ROUTES
from seatrial.lab.tour import shipped

pytestmark = pytest.mark.slow


def bodies(path: str) -> dict[str, dict]:
    """A request about a path, for each route that takes one."""
    page = {"kind": "task", "path": path}
    return {
        "action": {**page, "action": {"name": "notebook"}},
        "findings": {"file": f"{path}/task.toml"},
        "page": page,
        "reader": {"path": path, "page": "grid"},
        "shell": {"task": path},
        "tasks": {"folder": path},
        "tour": {"folder": path},
    }


def act(lab, kind: str, path: str, action: str, **fields: str) -> dict:
    body = {"kind": kind, "path": path, "action": {"name": action, "fields": fields}}
    return lab.call("POST", "seatrial/action", body).json()


def ask_for_tour(lab, folder: str) -> requests.Response:
    return lab.call("POST", "seatrial/tour", {"folder": folder})


def test_the_tour_is_copied_once(lab, folder: Path) -> None:
    reply = {"path": f"{folder.name}/tour.ipynb"}
    assert ask_for_tour(lab, folder.name).json() == reply
    assert (folder / "tour.ipynb").read_bytes() == shipped("tour.ipynb").read_bytes()

    (folder / "tour.ipynb").write_text("edited")
    assert ask_for_tour(lab, folder.name).json() == reply
    assert (folder / "tour.ipynb").read_text() == "edited"


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_needs_a_login_and_the_xsrf_header(lab, route: str) -> None:
    url = f"{lab.url}seatrial/{route}"
    with requests.Session() as browser:
        browser.get(lab.url + "login")
        xsrf = {"X-XSRFToken": browser.cookies["_xsrf"]}
        assert browser.post(url, json=[], headers=xsrf).status_code == 403

        browser.get(lab.url + "lab", params={"token": lab.token})
        assert browser.post(url, json=[]).status_code == 403
        assert browser.get(url).status_code == 405
        xsrf = {"X-XSRFToken": browser.cookies["_xsrf"]}
        assert "JSON object" in browser.post(url, json=[], headers=xsrf).json()["message"]


def test_no_route_reaches_a_task_outside_the_root(lab, folder: Path, make_task) -> None:
    outside = make_task()
    before = sorted(outside.rglob("*"))
    (folder / "link").symlink_to(outside)
    assert {*bodies(""), "status"} == set(ROUTES)

    for path in (f"{folder.name}/link", os.path.relpath(outside, lab.root)):
        for route, body in bodies(path).items():
            reply = lab.call("POST", f"seatrial/{route}", body)
            assert (route, reply.status_code) == (route, 400)
            assert "leads out of the folder" in reply.json()["message"]
    assert lab.call("POST", "seatrial/tasks", {"folder": folder.name}).json() == {"tasks": []}
    assert sorted(outside.rglob("*")) == before


@pytest.mark.parametrize("name", ["instruction.md", "seatrial.toml", "tests/test_more.py"])
def test_a_task_cannot_quote_a_file_outside_the_root(lab, add_task, tmp_path: Path, name) -> None:
    path = add_task()
    assert lab.call("POST", "seatrial/page", bodies(path)["page"]).ok
    (tmp_path / "private").write_text("assert 'private words'")
    (lab.root / path / name).unlink(missing_ok=True)
    (lab.root / path / name).symlink_to(tmp_path / "private")

    for route in ("action", "findings", "page", "shell"):
        reply = lab.call("POST", f"seatrial/{route}", bodies(path)[route])
        assert f"{name} leads out of the folder" in reply.json()["message"]


def test_a_new_task_is_made_only_in_the_root_and_from_a_listed_template(
    lab, folder: Path, make_task, tmp_path: Path
) -> None:
    (folder / "link").symlink_to(tmp_path)
    for name, template, words in [
        ("link/made", "answer", "leads out of the folder"),
        ("../made", "answer", "cannot be a task"),
        (str(tmp_path / "made"), "answer", "cannot be a task"),
        (" ", "answer", "has no name"),
        ("made", str(make_task()), "There is no template"),
    ]:
        reply = act(lab, "new", folder.name, "create", name=name, template=template)
        assert (reply["effects"], words in reply["html"]) == ([], True)
    assert not any((place / "made").exists() for place in (tmp_path, lab.root, folder))


def test_a_task_begun_inside_another_goes_beside_it(lab, add_task, folder: Path) -> None:
    act(lab, "new", f"{add_task()}/tests", "create", name="next", template="answer")

    assert (folder / "next" / "task.toml").is_file()


def test_checkpoints_stay_out_of_what_is_built(lab, add_task) -> None:
    path = add_task()
    dockerfile, url = lab.root / path / "environment/Dockerfile", f"api/contents/{path}"
    original = dockerfile.read_text()

    checkpoint = lab.call("POST", f"{url}/environment/Dockerfile/checkpoints").json()["id"]
    dockerfile.write_text("spoilt")
    lab.call("POST", f"{url}/environment/Dockerfile/checkpoints/{checkpoint}").raise_for_status()

    assert dockerfile.read_text() == original
    assert list(dockerfile.parent.iterdir()) == [dockerfile]


def test_paths_that_lead_out_of_the_root_are_refused(lab, folder: Path, tmp_path: Path) -> None:
    (tmp_path / "private").write_text("{}")
    (folder / "tour.ipynb").symlink_to(tmp_path / "private")
    (folder / "link").symlink_to(tmp_path)

    for path in ("..", f"{folder.name}/link", folder.name):
        reply = ask_for_tour(lab, path)
        assert reply.status_code == 400
        assert "leads out of the folder" in reply.json()["message"]
    assert not (tmp_path / "tour.ipynb").exists()
    assert not (lab.root.parent / "tour.ipynb").exists()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (None, "not a JSON object"),
        (["folder"], "not a JSON object"),
        ({"folder": 7}, '"folder" is wrong'),
        ({"folder": "a\0b"}, "not a usable path"),
        ({"folder": "100% gone"}, "100% gone"),
    ],
)
def test_a_bad_request_says_what_is_wrong(lab, body: object, words: str) -> None:
    reply = lab.call("POST", "seatrial/tour", body)

    assert reply.status_code == 400
    assert words in reply.json()["message"]
