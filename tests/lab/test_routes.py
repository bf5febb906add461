from pathlib import Path

import pytest
import requests

from seatrial.lab.tour import original_tour


@pytest.fixture(scope="module")
def lab(start_lab, tmp_path_factory: pytest.TempPathFactory):
    """Under a base URL, as on JupyterHub."""
    return start_lab(tmp_path_factory.mktemp("home") / "root", "--ServerApp.base_url=/user/ada/")


@pytest.fixture
def folder(lab, tmp_path: Path) -> Path:
    path = lab.root / tmp_path.name
    path.mkdir()
    return path


def ask_for_tour(lab, folder: str) -> requests.Response:
    return lab.call("POST", "seatrial/tour", {"folder": folder})


def test_the_tour_is_copied_once(lab, folder: Path) -> None:
    reply = {"path": f"{folder.name}/tour.ipynb"}
    assert ask_for_tour(lab, folder.name).json() == reply
    assert (folder / "tour.ipynb").read_bytes() == original_tour().read_bytes()

    (folder / "tour.ipynb").write_text("edited")
    assert ask_for_tour(lab, folder.name).json() == reply
    assert (folder / "tour.ipynb").read_text() == "edited"


def test_a_visitor_who_has_not_logged_in_is_refused(lab, folder: Path) -> None:
    with requests.Session() as visitor:
        visitor.get(lab.url + "login")
        xsrf = {"X-XSRFToken": visitor.cookies["_xsrf"]}
        reply = visitor.post(lab.url + "seatrial/tour", json={"folder": folder.name}, headers=xsrf)

    assert reply.status_code == 403
    assert not list(folder.iterdir())


def test_a_login_cookie_needs_the_xsrf_header(lab, folder: Path) -> None:
    url, body = lab.url + "seatrial/tour", {"folder": folder.name}
    with requests.Session() as user:
        user.get(lab.url + "lab", params={"token": lab.token})
        assert user.post(url, json=body).status_code == 403
        assert user.post(url, json=body, headers={"X-XSRFToken": user.cookies["_xsrf"]}).ok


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
        ({"folder": 7}, 'names no "folder"'),
        ({"folder": "a\0b"}, "not a usable path"),
        ({"folder": "100% gone"}, "100% gone"),
    ],
)
def test_a_bad_request_says_what_is_wrong(lab, body: object, words: str) -> None:
    reply = lab.call("POST", "seatrial/tour", body)

    assert reply.status_code == 400
    assert words in reply.json()["message"]
