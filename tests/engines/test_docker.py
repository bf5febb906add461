"""What only the Docker engine does."""

import os
import secrets
import select
import socket
import tempfile
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPResponse
from socketserver import BaseRequestHandler, ThreadingUnixStreamServer

import pytest

from seatrial.cancel import Cancel
from seatrial.engines.choice import choose_engine
from seatrial.engines.docker.client import connect
from seatrial.engines.protocol import BuildError, Command, EngineError, ImageSource, SandboxOptions
from seatrial.settings import load_settings

pytestmark = pytest.mark.docker

BASE = "FROM debian:bookworm-slim\n"


@pytest.fixture
def engine_name(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    monkeypatch.setenv("SEATRIAL_PULL", "never")
    return "docker"


@pytest.fixture
def cut(engine_name):
    """Reach the daemon through a socket of our own, which closes when this event is set."""
    with connect() as api:
        daemon, is_cut = api.get_adapter(api.base_url).socket_path, threading.Event()

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as far, suppress(OSError):
                far.connect(daemon)
                other = {far: self.request, self.request: far}
                while not is_cut.is_set():
                    for end in select.select(list(other), [], [], 0.02)[0]:
                        if not (chunk := end.recv(1 << 16)):
                            return
                        other[end].sendall(chunk)

    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadingUnixStreamServer(f"{folder}/relay", Relay) as server,
    ):
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        is_cut.host = f"unix://{folder}/relay"
        yield is_cut
        is_cut.set()
        server.shutdown()


@pytest.mark.parametrize("method", ["run", "call"])
def test_a_daemon_that_goes_away_is_named_and_clean_tidies_later(cut, method, tmp_path):
    settings = load_settings(cache_dir=tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", cut.host)
        with closing(choose_engine(settings).engine) as engine:
            image = engine.build(ImageSource(tmp_path, "debian:bookworm-slim"), Cancel())
            with closing(engine.start(image, SandboxOptions())) as box:
                threading.Timer(0.3, cut.set).start()
                with pytest.raises(EngineError, match="relay stopped answering"):
                    getattr(box, method)(Command("sleep 100"))
    with closing(choose_engine(settings).engine) as engine:
        assert len(engine.clean(images=False)) == 1


def test_output_that_arrives_with_the_reply_is_kept(box, monkeypatch):
    read_headers = HTTPResponse.begin

    def late(response):
        time.sleep(0.5)  # As on a busy machine: the command has printed by now.
        read_headers(response)

    monkeypatch.setattr(HTTPResponse, "begin", late)
    assert box.run(Command("echo early")).output == "early\n"


@pytest.mark.slow
def test_a_command_may_be_silent_for_longer_than_the_daemon_may(monkeypatch, tmp_path, engine_name):
    with closing(choose_engine(load_settings()).engine) as engine:
        image = engine.build(ImageSource(tmp_path, "debian:bookworm-slim"), Cancel())
        with closing(engine.start(image, SandboxOptions())) as box, monkeypatch.context() as patch:
            patch.setattr(engine._api, "timeout", 2)
            assert box.run(Command("sleep 2.5; echo late")).output == "late\n"


def test_a_missing_image_is_not_pulled_when_forbidden(build):
    with pytest.raises(BuildError, match="`docker pull seatrial-absent:1`") as caught:
        build("\nFROM seatrial-absent:1\n")
    assert caught.value.line == 2


def test_the_images_own_healthcheck(start, eventually):
    box = start(BASE + "HEALTHCHECK --interval=100ms --retries=1000 CMD test -e /ready\n")
    assert box.health() == "starting"
    box.call(Command("touch /ready"))
    assert eventually(lambda: box.health() == "healthy")


@pytest.mark.slow
@pytest.mark.local
def test_clean_all_empties_both_caches(context, tmp_path, monkeypatch, capsys):
    from seatrial.cli.machine import clean

    # A repository of its own, so that the images of other tests and of the user stay.
    repository = f"seatrial-test-{secrets.token_hex(4)}"
    for module in ("build", "engine"):
        monkeypatch.setattr(f"seatrial.engines.docker.{module}.REPOSITORY", repository)
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", os.fspath(tmp_path / "cache"))
    for name in ("docker", "local"):
        with closing(choose_engine(load_settings(engine=name)).engine) as engine:
            engine.build(ImageSource(context(f"{BASE}ENV A={repository}\n")), Cancel())
    clean(everything=True)
    assert f"image {repository}:" in capsys.readouterr().out
    assert list((tmp_path / "cache/local/l").iterdir()) == []
