"""Where an image's name leads. Nothing here opens a connection."""

import pytest
import requests

from seatrial._util.errors import SeatrialError
from seatrial.engines.local.registry.client import addresses_of
from seatrial.engines.local.registry.errors import PullError
from seatrial.engines.local.registry.names import Reference, parse_name
from seatrial.engines.local.registry.transport import Session
from seatrial.engines.protocol import BuildError
from seatrial.settings import load_settings

DIGEST = f"sha256:{'a' * 64}"


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("python", ("docker.io", "library/python", "latest")),
        ("index.docker.io/python:3.12-slim", ("docker.io", "library/python", "3.12-slim")),
        ("some_one/a.b:1", ("docker.io", "some_one/a.b", "1")),
        ("localhost/a", ("localhost", "a", "latest")),
        (f"r.example:5000/a/b/c:1@{DIGEST}", ("r.example:5000", "a/b/c", DIGEST)),
    ],
)
def test_names(name, parts):
    assert parse_name(name) == Reference(*parts)


@pytest.mark.parametrize(
    "name", ["Python", "a/../b", "a:", "a@sha256:1", "me@r.example/a", "a:1?b"]
)
def test_a_bad_name_is_refused(name):
    with pytest.raises(BuildError, match="not an image's name"):
        parse_name(name)


def test_only_loopback_is_tried_over_plain_http():
    assert addresses_of("127.0.0.1:5000") == ["https://127.0.0.1:5000", "http://127.0.0.1:5000"]
    assert addresses_of("localhost.example") == ["https://localhost.example"]
    with pytest.raises(SeatrialError, match="Only loopback may be http"):
        load_settings(registry_mirror="http://localhost.example")


@pytest.mark.parametrize(
    ("registry_host", "url"),
    [("localhost:5000", "http://r.example/token"), ("r.example", "http://localhost/token")],
)
def test_a_registry_cannot_send_us_to_plain_http(registry_host, url):
    with Session(registry_host) as session:
        session.adapters.clear()  # So that nothing is sent, even if the guard fails.
        with pytest.raises(PullError, match="without encryption"):
            session.send(requests.Request("GET", url).prepare())
