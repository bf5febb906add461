"""Short ways to look into a sandbox."""

import secrets

import pytest

from seatrial.engines.protocol import Command


@pytest.fixture
def sh():
    def run(box, text, **options):
        done = box.run(Command(text, **{"timeout": 60, **options}))
        assert done.code == 0, done.output
        return done.output.strip()

    return run


@pytest.fixture
def files():
    return lambda box, path: {e.path: e.data for e in box.get(path) if e.kind != "dir"}


@pytest.fixture
def unique_sleep():
    return lambda: f"120.{secrets.randbelow(10**12)}"
