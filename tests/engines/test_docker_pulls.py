"""The Docker engine with a real registry on loopback: logins, platforms, and pulls that fail."""

import base64
import json
import os
import secrets
import socket
import threading
from contextlib import closing, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

import seatrial as st
from seatrial._util.cancel import Cancel
from seatrial.engines.activities import activities_of
from seatrial.engines.docker.client import connect
from seatrial.engines.docker.pull import Progress
from seatrial.engines.protocol import BuildError, Command, ImageSource, SandboxOptions

from ..registry import ARCHITECTURE, LOGIN, digest_of, layer
from ..small_images import bash_layer, busybox_layer

pytestmark = [pytest.mark.docker, pytest.mark.registry, pytest.mark.slow]

# Only the label differs, so that no emulator is needed.
FOREIGN = "s390x"
LOGIN_HELPER = f"""echo '{json.dumps({"Username": LOGIN[0], "Secret": LOGIN[1]})}'"""


@pytest.fixture
def engine_name(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    monkeypatch.setenv("SEATRIAL_PULL", "missing")
    monkeypatch.delenv("DOCKER_DEFAULT_PLATFORM", raising=False)
    return "docker"


@pytest.fixture
def engine(new_engine):
    return new_engine()


@pytest.fixture
def name():
    """Of a new repository. What was pulled from it is removed afterwards."""
    chosen = f"t{secrets.token_hex(6)}"
    yield chosen
    with connect() as api:
        for image in api.images(name=f"*/{chosen}"):
            for tag in image["RepoTags"] or ():
                with suppress(OSError):
                    api.remove_image(tag)


@pytest.fixture
def push(name):
    """Store an image whose /arch says what it is for. Return its name and its own layer."""

    def run(registry, architectures=(ARCHITECTURE,)):
        parts = []
        for architecture in architectures:
            own = layer({"arch": architecture, "noise": secrets.token_bytes(300_000)})
            layers = [busybox_layer(), bash_layer(), own]
            parts.append(registry.push(f"{name}:1", layers, (), architecture, ("", bytes)))
        if len(parts) > 1:
            registry.push_index(f"{name}:1", parts)
        return f"{registry.host}/{name}:1", own

    return run


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Give Docker these settings, and these credential helpers. Its plugins stay."""

    def run(helpers=(), **settings):
        folder = tmp_path / "settings"
        folder.mkdir(exist_ok=True)
        if not (folder / "cli-plugins").is_symlink():
            (folder / "cli-plugins").symlink_to(plugins)
        (folder / "config.json").write_text(json.dumps(settings))
        for helper, text in dict(helpers).items():
            (folder / f"docker-credential-{helper}").write_text(f"#!/bin/sh\n{text}\n")
            (folder / f"docker-credential-{helper}").chmod(0o755)
        monkeypatch.setenv("DOCKER_CONFIG", str(folder))
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    plugins = Path(os.getenv("DOCKER_CONFIG", "~/.docker"), "cli-plugins").expanduser()
    return run


def read(engine, source, text="cat /arch"):
    with closing(engine.start(engine.build(source, Cancel()), SandboxOptions())) as box:
        return box.run(Command(text)).output


class TestLogins:
    def test_only_that_registrys_helper_runs(
        self, either_builder, engine, context, private_registry, push, configure, tmp_path
    ):
        image, _ = push(private_registry)
        configure(
            {"good": LOGIN_HELPER, "other": f"touch {tmp_path}/ran; exit 1"},
            credHelpers={private_registry.host: "good", "other.invalid": "other"},
            credsStore="absent",
        )
        assert read(engine, ImageSource(context(f"FROM {image}\nRUN true\n"))) == ARCHITECTURE
        assert not (tmp_path / "ran").exists()

    @pytest.mark.parametrize("helper", ["absent", "failing", "garbled"])
    def test_a_broken_helper_matters_only_for_a_private_image(
        self, build, registry, private_registry, push, configure, helper
    ):
        configure({"failing": "exit 1", "garbled": "echo nonsense"}, credsStore=helper)
        build(f"FROM {push(registry)[0]}\n")
        with pytest.raises(BuildError, match=f"No login was sent.*docker-credential-{helper}"):
            build(f"FROM {push(private_registry)[0]}\n")

    def test_a_wrong_password_and_then_the_right_one(
        self, build, private_registry, push, configure
    ):
        def log_in(password):
            token = base64.b64encode(f"{LOGIN[0]}:{password}".encode()).decode()
            configure(auths={private_registry.host: {"auth": token}})

        dockerfile = f"\nFROM {push(private_registry)[0]}\n"
        log_in("guess")
        with pytest.raises(BuildError, match=f"`docker login {private_registry.host}`") as caught:
            build(dockerfile)
        assert caught.value.line == 2
        log_in(LOGIN[1])
        build(dockerfile)


class Cutter(BaseRequestHandler):
    """Passes a connection on, and drops it in the middle of a long reply."""

    def handle(self):
        host, port = self.server.registry.split(":")
        with socket.create_connection((host, int(port))) as far, suppress(OSError):
            threading.Thread(target=self.copy, args=[self.request, far], daemon=True).start()
            self.copy(far, self.request)

    def copy(self, source, target):
        count = 0
        with suppress(OSError):
            while count < self.server.most and (chunk := source.recv(4096)):
                if b"\r\nRange:" in chunk and self.server.most < float("inf"):
                    break  # Docker would otherwise get the rest, piece by piece.
                target.sendall(chunk)
                count += len(chunk)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


class TestFaults:
    def test_a_missing_tag(self, build, registry, push):
        with pytest.raises(BuildError, match=f"{registry.host} has no such tag"):
            build(f"FROM {push(registry)[0]}0\n")

    def test_a_wrong_digest(self, engine, context, registry, push, name):
        image, own = push(registry)
        source, stored = ImageSource(context(f"FROM {image}\n")), registry.stored(digest_of(own))
        stored.write_bytes(own.replace(ARCHITECTURE.encode(), b"x" * len(ARCHITECTURE)))
        with pytest.raises(BuildError, match="does not have the digest that it should"):
            engine.build(source, Cancel())
        stored.write_bytes(own)
        with connect() as api:  # As the error advises. The label spares every image.
            api.prune_images({"label": name})
        assert read(engine, source) == ARCHITECTURE

    def test_a_cut_download_leaves_nothing_behind(self, engine, context, registry, push):
        with ThreadingTCPServer(("127.0.0.1", 0), Cutter) as relay:
            relay.registry, relay.most, relay.daemon_threads = registry.host, 20_000, True
            threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
            image = push(registry)[0].replace(registry.host, "{}:{}".format(*relay.server_address))
            source = ImageSource(context(f"FROM {image}\n"))
            with pytest.raises(BuildError, match="download was cut short"):
                engine.build(source, Cancel())
            relay.most = float("inf")
            assert read(engine, source) == ARCHITECTURE
            relay.shutdown()

    def test_a_registry_that_does_not_answer(self, build):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            host = "{}:{}".format(*closed.getsockname())
            with pytest.raises(BuildError, match=f"that the daemon can reach {host}"):
                build(f"FROM {host}/image\n")


def test_a_pull_is_shown_while_it_lasts(engine, build, registry, push, monkeypatch):
    shown, note = [], Progress.note
    monkeypatch.setattr(
        Progress, "note", lambda *a: note(*a) or shown.extend(activities_of(engine))
    )
    image, _ = push(registry)
    build(f"FROM {image}\n")
    assert shown[-1].startswith(f"pulling {image}")
    assert activities_of(engine) == []


def test_progress_adds_up_the_layers():
    progress = Progress("a")
    for part, current in (("x", 10**6), ("y", 10**6), ("y", 2 * 10**6)):
        detail = {"current": current, "total": 4 * 10**6}
        progress.note({"id": part, "status": "Downloading", "progressDetail": detail})
    progress.note({"id": "x", "status": "Download complete", "progressDetail": {}})
    assert progress.describe() == "pulling a: 6.0 of 8.0 MB"


@pytest.mark.release
class TestPlatforms:
    @pytest.fixture
    def image(self, registry, push):
        return push(registry, [ARCHITECTURE, FOREIGN])[0]

    def test_each_stage_has_its_own_and_the_users_image_keeps_its_name(
        self, either_builder, engine, context, image
    ):
        folder = context(f"""\
            FROM --platform=$BUILDPLATFORM {image} AS first
            FROM --platform=linux/{FOREIGN} {image}
            COPY --from=first /arch /first
        """)
        seen = read(engine, ImageSource(folder), "cat /first /arch")
        assert seen == ARCHITECTURE + FOREIGN
        assert read(engine, ImageSource(folder, image)) == ARCHITECTURE

    def test_the_default_of_the_users_shell(
        self, either_builder, engine, context, image, monkeypatch
    ):
        folder = context(f"FROM {image}\nARG TARGETARCH\nENV FOR=$TARGETARCH\n")
        assert read(engine, ImageSource(folder), "cat /arch; printf $FOR") == ARCHITECTURE * 2
        monkeypatch.setenv("DOCKER_DEFAULT_PLATFORM", f"linux/{FOREIGN}")
        assert read(engine, ImageSource(folder), "cat /arch; printf $FOR") == FOREIGN * 2
        assert read(engine, ImageSource(folder, image)) == FOREIGN

    def test_that_of_a_compose_service(self, engine_name, make_task, image):
        files = {
            "environment/Dockerfile": f"FROM {image}\n",
            "environment/docker-compose.yaml": f"services: {{main: {{platform: linux/{FOREIGN}}}}}",
            "tests/test.sh": f"#!/bin/bash\ngrep -c {FOREIGN} /arch > /logs/verifier/reward.txt",
        }
        assert st.load(make_task(files)).run("nop").rewards == [1]

    def test_an_image_with_only_another_is_used_as_it_is(
        self, either_builder, new_engine, context, registry, push
    ):
        image, _ = push(registry, [FOREIGN])
        assert read(new_engine(), ImageSource(context(f"FROM {image}\nENV A=1\n"))) == FOREIGN
        source = ImageSource(context(f"FROM {image}\nENV A=2\n"))
        asked = (registry.folder / "log").read_text().count(image.split("/")[1][:-2])
        assert read(new_engine(pull="never"), source) == FOREIGN
        assert (registry.folder / "log").read_text().count(image.split("/")[1][:-2]) == asked

    def test_one_that_cannot_be_had(self, new_engine, context, image):
        new_engine().build(ImageSource(context(f"FROM {image}\n")), Cancel())
        source = ImageSource(context(f"FROM --platform=linux/riscv64 {image}\n"))
        with pytest.raises(BuildError, match="`docker pull --platform linux/riscv64 "):
            new_engine(pull="never").build(source, Cancel())
        with pytest.raises(BuildError, match="not published for that platform"):
            new_engine().build(source, Cancel())


def test_no_front_end_is_pulled_when_pulls_are_off(new_engine, context, registry, name):
    source = ImageSource(context(f"# syntax={registry.host}/{name}\nFROM debian:bookworm-slim\n"))
    with pytest.raises(BuildError, match=f"{name}.*not found"):
        new_engine().build(source, Cancel())
    new_engine(pull="never").build(source, Cancel())


def test_the_cache_counts_an_images_unpacked_size(new_engine, context, registry, push, tmp_path):
    """Zeros pack into almost nothing, and containerd's store reports the packed size."""
    folder = context(f"FROM {push(registry)[0]}\nRUN head -c 8000000 /dev/zero > /zeros\n")
    new_engine(cache_dir=tmp_path / "cache").build(ImageSource(folder), Cancel())
    (record,) = (tmp_path / "cache/images").iterdir()
    assert 8e6 <= int(record.read_text()) < 9e6
