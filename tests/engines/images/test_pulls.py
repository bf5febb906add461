"""Logins, faults and the fall back to the host. Every registry here is on loopback."""

import base64
import json
import os
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import seatrial as st
from seatrial._util.cancel import Cancel, Cancelled
from seatrial.engines.activities import activities_of
from seatrial.engines.local import pull
from seatrial.engines.local.registry import client
from seatrial.engines.protocol import BuildError, ImageSource, TimedOutError, UnsupportedError
from seatrial.settings import load_settings

from ...registry import LOGIN, digest_of, layer
from .front import Reply, in_front_of

pytestmark = [pytest.mark.local, pytest.mark.registry]

LAYERS = [layer({"a": "1"}), layer({"b": "2" * 50_000})]
TOP = f"/blobs/{digest_of(LAYERS[1])}"
PLAIN = ("", bytes)


def encoded(login):
    return base64.b64encode(":".join(login).encode()).decode()


@pytest.fixture
def front(registry):
    registry.push("library/tiny:1", LAYERS, packing=PLAIN)
    with in_front_of(registry) as found:
        yield found


@pytest.fixture
def private(private_registry):
    private_registry.push("tiny:1", LAYERS)
    return private_registry.host


@pytest.fixture
def fetch(engine, tmp_path):
    def run(name, engine=engine, cancel=None, timeout=None):
        return engine.build(ImageSource(tmp_path, name, timeout), cancel or Cancel())

    return run


@pytest.fixture
def is_whole(fetch):
    """Pull an image of `LAYERS`, and see that the cache holds just what they do."""

    def check(name):
        home, image = load_settings().cache_dir / "local", fetch(name)
        files = [
            home / place / "root" / name for place, name in zip(image.layers, "ab", strict=False)
        ]
        is_tidy = not list(home.rglob("download"))
        return is_tidy and [file.read_text() for file in files] == ["1", "2" * 50_000]

    return check


@pytest.fixture
def helper(tmp_path, monkeypatch):
    """Install a credential helper. It notes each server that it is asked about."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(name, script):
        program = tmp_path / f"docker-credential-{name}"
        program.write_text(f'#!/bin/sh\ncat >> "$0.asked"\n{script}\n')
        program.chmod(0o755)
        return tmp_path / f"{program.name}.asked"

    return install


def with_tokens(front, is_allowed, uses=100):
    """As Docker Hub does it. Each token is good for a number of requests."""
    left = {}

    def answer(request):
        if request.path.startswith("/token"):
            if not is_allowed(request):
                return Reply(401)
            left[f"Bearer t{len(left)}"] = uses
            return Reply(body=json.dumps({"token": f"t{len(left) - 1}"}).encode())
        if left.get(request.authorization):
            left[request.authorization] -= 1
            return None
        challenge = f'Bearer realm="http://{front.host}/token",service="a, b"'
        return Reply(401, {"WWW-Authenticate": challenge})

    front.answer = answer
    return answer


class TestLogins:
    def test_a_failed_login_is_named_and_a_good_one_then_works(
        self, fetch, is_whole, private, docker_config
    ):
        name = f"{private}/tiny:1"
        with pytest.raises(BuildError, match=f"wants a login.*`docker login {private}`"):
            fetch(name)
        docker_config(auths={private: {"auth": encoded(("ada", "hunter2"))}})
        with pytest.raises(BuildError, match="refused your login") as failure:
            fetch(name)
        assert "hunter2" not in str(failure.value)
        docker_config(auths={f"http://{private}": {"auth": encoded(LOGIN)}})
        assert is_whole(name)

    @pytest.mark.parametrize("key", ["credsStore", "credHelpers"])
    def test_only_the_registrys_own_helper_is_asked(
        self, is_whole, private, docker_config, helper, key
    ):
        asked = helper("good", f"echo '{json.dumps({'Username': LOGIN[0], 'Secret': LOGIN[1]})}'")
        other, helpers = helper("other", "exit 1"), {"elsewhere.invalid": "other"}
        if key == "credsStore":
            docker_config(credsStore="good", credHelpers=helpers)
        else:
            docker_config(credsStore="other", credHelpers={**helpers, private: "good"})
        assert is_whole(f"{private}/tiny:1")
        assert (asked.read_text(), other.exists()) == (private, False)

    @pytest.mark.parametrize("script", [None, "exit 1", "echo nonsense"])
    def test_a_broken_helper_stops_only_a_private_image(
        self, fetch, is_whole, front, private, docker_config, helper, script
    ):
        if script:
            helper("broken", script)
        docker_config(credsStore="broken")
        with pytest.raises(BuildError, match=r"wants a login.*docker-credential-broken"):
            fetch(f"{private}/tiny:1")
        with_tokens(front, lambda request: True)
        assert is_whole(f"{front.host}/library/tiny:1")

    def test_an_anonymous_token_is_renewed_and_no_other_login_is_sent(
        self, fetch, new_engine, front, docker_config
    ):
        login = {"auth": encoded(LOGIN)}
        docker_config(auths={"https://index.docker.io/v1/": login, "127.0.0.1": login})
        with_tokens(front, lambda request: not request.authorization, uses=2)
        assert not fetch("tiny:1", new_engine(registry_mirror=f"http://{front.host}")).stand_ins
        asked = [request.path for request in front.seen if request.path.startswith("/token")]
        assert asked == ["/token?service=a%2C+b&scope=repository%3Alibrary%2Ftiny%3Apull"] * 2

    @pytest.mark.parametrize("login", [{"auth": encoded(LOGIN)}, {"identitytoken": "secret"}])
    def test_a_login_buys_a_token(self, fetch, is_whole, front, docker_config, login):
        basic, name = f"Basic {encoded(LOGIN)}", f"{front.host}/library/tiny:1"
        with_tokens(front, lambda one: one.authorization == basic or "token=secret" in one.body)
        with pytest.raises(BuildError, match="wants a login"):
            fetch(name)
        docker_config(auths={front.host: login})
        assert is_whole(name)

    def test_a_redirection_takes_no_login_along(
        self, fetch, is_whole, front, registry, docker_config
    ):
        docker_config(auths={front.host: {"auth": encoded(LOGIN)}})
        name, gate = f"{front.host}/library/tiny:1", with_tokens(front, lambda request: True)
        with in_front_of(registry) as storage:

            def redirect(request):
                moved = Reply(307, {"Location": f"http://{storage.host}{request.path}"})
                return gate(request) or (moved if "/blobs/" in request.path else None)

            front.answer = redirect
            with_tokens(storage, lambda request: True)
            with pytest.raises(BuildError):
                fetch(name)
            storage.answer = lambda request: None
            assert is_whole(name)
        assert {request.authorization for request in storage.seen} == {None}


class TestFaults:
    def test_a_missing_tag_is_an_error_though_the_host_could_stand_in(self, build):
        with pytest.raises(BuildError, match="no library/debian with the tag bookworm") as failure:
            build("\nFROM debian:bookworm\n")
        assert failure.value.line == 2

    @pytest.mark.parametrize(
        ("place", "spoil", "message"),
        [
            (TOP, lambda real: replace(real, body=real.body[:20_000]), "cut off"),
            (TOP, lambda real: Reply(body=real.body[:20_000]), "ended after 20,000 of"),
            (
                TOP,
                lambda real: Reply(body=real.body.replace(b"22", b"33")),
                "should have the digest",
            ),
            (TOP, lambda real: Reply(body=real.body + b"more"), "should have the digest"),
            (TOP, lambda real: Reply(404), "HTTP 404"),
            (
                "/manifests/1",
                lambda real: Reply(
                    body=real.body + b" ", headers={"Docker-Content-Digest": digest_of(real.body)}
                ),
                "manifest should have",
            ),
            ("/manifests/1", lambda real: Reply(body=b"[]"), "not that of an OCI or Docker image"),
            ("/manifests/1", lambda real: Reply(429), "limits how often"),
            ("/manifests/1", lambda real: Reply(503), "HTTP 503"),
        ],
    )
    def test_a_fault_is_named_and_leaves_the_cache_sound(
        self, fetch, is_whole, front, place, spoil, message
    ):
        name = f"{front.host}/library/tiny:1"
        front.answer = lambda one: spoil(front.real(one)) if one.path.endswith(place) else None
        with pytest.raises(BuildError, match=f"tiny:1 could not be pulled: .*{message}"):
            fetch(name)
        front.answer = lambda request: None
        assert is_whole(name)

    def test_one_cut_is_tried_again(self, is_whole, front):
        cuts = [Reply(headers={"Content-Length": len(LAYERS[1])}, body=b"x" * 100)]
        front.answer = lambda request: cuts.pop() if cuts and request.path.endswith(TOP) else None
        assert is_whole(f"{front.host}/library/tiny:1")
        assert not cuts

    def test_a_pinned_digest_is_held_to(self, fetch, front):
        front.answer = lambda one: (
            front.real(replace(one, path=one.path.split("sha256")[0] + "1"))
            if "/manifests/" in one.path
            else None
        )
        with pytest.raises(BuildError, match=f"should have the digest sha256:{'0' * 64}"):
            fetch(f"{front.host}/library/tiny@sha256:{'0' * 64}")

    @pytest.mark.parametrize(
        "data",
        [b"not an archive" * 100, b"\x1f\x8b\x08 broken", LAYERS[1][:9000]],
        ids=["text", "gzip", "short"],
    )
    def test_a_layer_that_is_no_archive(self, fetch, registry, data):
        registry.push("library/bad", [data], packing=PLAIN)
        with pytest.raises(BuildError, match=r"a layer (is damaged|could not be unpacked)"):
            fetch("bad")

    def test_a_damaged_layer_in_the_cache_is_pulled_again(self, fetch, new_engine, front):
        file = load_settings().cache_dir / "local" / fetch("tiny:1").layers[0] / "root/a"
        file.unlink()
        fetch("tiny:1", new_engine())
        assert file.read_text() == "1"

    def test_a_stalled_pull_shows_progress_and_can_be_ended(
        self, engine, fetch, is_whole, front, eventually
    ):
        name, release, cancel = f"{front.host}/library/tiny:1", threading.Event(), Cancel()
        front.answer = lambda one: Reply(500) if TOP in one.path and release.wait(60) else None
        with ThreadPoolExecutor(1) as pool:
            pulling = pool.submit(fetch, name, cancel=cancel)
            assert eventually(lambda: TOP in "".join(request.path for request in front.seen))
            assert activities_of(engine) == [f"pulling {name}: 0.0 of 0.1 MB"]
            cancel.request()
            assert isinstance(pulling.exception(), Cancelled)
        with pytest.raises(TimedOutError):
            fetch(name, timeout=0.2)
        front.answer = lambda request: None
        release.set()
        assert is_whole(name)

    def test_engines_at_once_download_each_layer_once(self, fetch, new_engine, front):
        name, engines = f"{front.host}/library/tiny:1", [new_engine(), new_engine()]
        with ThreadPoolExecutor(2) as pool:
            assert len({image.id for image in pool.map(fetch, [name, name], engines)}) == 1
        assert sum(TOP in request.path for request in front.seen) == 1


class TestStandingIn:
    def test_with_pulls_off_only_the_cache_is_used(self, fetch, new_engine, front):
        mirror = f"http://{front.host}"
        offline = new_engine(pull="never", registry_mirror=mirror)
        with pytest.raises(UnsupportedError, match="tiny:1 was not pulled: SEATRIAL_PULL is never"):
            fetch("tiny:1", offline)
        assert front.seen == []
        assert fetch("tiny:1") == fetch("tiny:1", offline)

    def test_a_closed_port_gives_an_approximate_result_that_says_why(
        self, engine_name, make_task, monkeypatch
    ):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            monkeypatch.setenv(
                "SEATRIAL_REGISTRY_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}"
            )
            task = make_task({"environment/Dockerfile": "FROM debian\n"})
            gate = st.load(task).check(only=["nop"])
        assert (gate["nop"].status, gate.approximate) == ("pass", True)
        assert "cannot be reached (Connection refused)" in gate.not_tried[-1]

    def test_https_needs_a_trusted_certificate(
        self, fetch, new_engine, front, registry, tmp_path, monkeypatch
    ):
        key, certificate = tmp_path / "key", tmp_path / "certificate"
        make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=a"
        files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*make.split(), *files], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        with in_front_of(registry, tls) as secure:
            with pytest.raises(UnsupportedError, match="its certificate is not trusted"):
                fetch(f"{secure.host}/library/tiny:1")
            assert secure.seen == []
            monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
            assert fetch(f"{secure.host}/library/tiny:1", new_engine()).approximations == ()

    def test_a_silent_registry_is_asked_once(self, fetch, new_engine, monkeypatch):
        asked, ask = [], client.first_to_answer
        monkeypatch.setattr(pull, "REACH_SECONDS", 0.2)
        monkeypatch.setattr(client, "first_to_answer", lambda *a: asked.append(a) or ask(*a))
        with socket.create_server(("127.0.0.1", 0)) as silent:
            engine = new_engine(registry_mirror=f"http://127.0.0.1:{silent.getsockname()[1]}")
            for name in ("alpine", "node"):
                with pytest.raises(UnsupportedError, match=r"cannot be reached \(timed out\)"):
                    fetch(name, engine)
        assert len(asked) == 1

    @pytest.mark.parametrize("status", [200, 403, 502])
    def test_a_firewalls_page_is_not_a_registry(self, fetch, front, status):
        front.answer = lambda request: Reply(status, {"Content-Type": "text/html"}, b"Blocked")
        with pytest.raises(UnsupportedError, match=rf"cannot be reached \(HTTP {status}"):
            fetch(f"{front.host}/tiny")
