"""What only the Docker engine does."""

import io
import os
import secrets
import select
import socket
import subprocess
import tarfile
import time
from contextlib import closing
from http.client import HTTPResponse

import docker
import pytest

import seatrial as st
from seatrial._util.cancel import Cancel
from seatrial._util.tree import Entry
from seatrial.engines.choice import choose_engine
from seatrial.engines.docker import buildx
from seatrial.engines.docker.client import connect
from seatrial.engines.docker.context import pack
from seatrial.engines.docker.script import Script
from seatrial.engines.protocol import BuildError, Command, EngineError, ImageSource, SandboxOptions
from seatrial.settings import load_settings
from seatrial.task.dockerfile import parse_dockerfile

pytestmark = pytest.mark.docker

BASE = "FROM debian:bookworm-slim\n"


@pytest.fixture
def engine_name(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    monkeypatch.setenv("SEATRIAL_PULL", "never")
    return "docker"


def test_output_that_arrives_with_the_reply_is_kept(box, monkeypatch):
    read_headers = HTTPResponse.begin

    def late(response):
        time.sleep(0.5)  # As on a busy machine: the command has printed by now.
        read_headers(response)

    monkeypatch.setattr(HTTPResponse, "begin", late)
    assert box.run(Command("echo early")).output == "early\n"


@pytest.mark.parametrize(
    ("network", "steps"),
    [
        ("default", "ADD http://127.0.0.1:PORT/a /a"),
        ("default", 'ARG AT=localhost\nENV URL=http://$AT:PORT\nADD ["${URL}/a", "/a"]'),
        ("none", "ADD http://127.0.0.1:PORT/a /a"),
    ],
)
def test_the_daemon_fetches_nothing_from_the_hosts_loopback(engine_name, context, network, steps):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        closing(choose_engine(load_settings(build_network=network)).engine) as engine,
    ):
        folder = context(BASE + steps.replace("PORT", str(server.getsockname()[1])))
        with pytest.raises(BuildError, match="SEATRIAL_BUILD_NETWORK=host"):
            engine.build(ImageSource(folder, timeout=10), Cancel())
        assert select.select([server], [], [], 0)[0] == []


def files_in(root):
    return [
        Entry(f"{root}/every byte", data=bytes(range(256)) + rb"\c\0" + b"\0" + b"12", mtime=9),
        Entry(f"{root}/d", "dir", mode=0o2750, mtime=8),
        Entry(f"{root}/d/-é\n'$(x)" + "n" * 120, data=b"exit\n", mode=0o4777, mtime=7),
    ]


def test_the_exec_helper_copies_as_the_daemon_does_and_only_what_is_safe(box, monkeypatch):
    copies, copy = [], box._api.put_archive
    monkeypatch.setattr(box._api, "put_archive", lambda *a: copies.append(a) or copy(*a))

    def put_and_list(root, before):
        box.run(Command(before))
        box.put(files_in(root))
        listing = box.run(Command(f"cd {root}; find . -printf '%p %U %G %m\\n' | sort")).output
        return listing, sorted(box.get(f"{root}/.")[1:])

    quick = put_and_list("/new/a", "true")
    assert not copies
    assert put_and_list("/new/a", "true") == quick
    assert put_and_list("/link/b", "ln -s /new /link") == quick
    assert put_and_list("/c", "echo 'touch /ran' > /bin/tar; touch -d @9 /bin/tar") == quick
    assert (len(copies), box.get("/ran")) == (3, None)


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


def test_a_gpu_is_asked_for(start):
    # The test engine has none, so its refusal shows that the request arrived.
    with pytest.raises(EngineError, match=r'"nvidia".*asks for a GPU'):
        start(gpus=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "value", "text", "words"),
    [
        ("MAX_TRANSFER_BYTES", 1 << 20, "yes | head -c 9M > /logs/agent/out", "out grew past 1 MB"),
        ("LEAST_STORAGE_MB", 4, "yes | head -c 9M > /file", "more than 4 MB.*raise storage_mb"),
        ("MAX_PROCESSES", 20, "for n in {1..30}; do sleep 99 & done", "limit of 20 processes"),
    ],
)
def test_what_would_exhaust_the_daemon_is_stopped(box, monkeypatch, limit, value, text, words):
    monkeypatch.setattr(f"seatrial.engines.docker.watch.{limit}", value)
    with pytest.raises(EngineError, match=words):
        box.call(Command(f"mkdir -p /logs/agent /logs/verifier; {text}; sleep 99"))


def test_the_daemon_caps_processes_and_the_main_log(box):
    with connect() as api:
        config = api.inspect_container(box._container)["HostConfig"]
    assert (config["PidsLimit"], config["LogConfig"]["Config"]) == (8192, {"max-size": "1m"})


def test_the_images_own_healthcheck(start, eventually):
    box = start(BASE + "HEALTHCHECK --interval=100ms --retries=1000 CMD test -e /ready\n")
    assert box.health() == "starting"
    box.call(Command("touch /ready"))
    assert eventually(lambda: box.health() == "healthy")


@pytest.mark.slow
@pytest.mark.local
def test_clean_all_empties_both_caches(context, tmp_path, monkeypatch, capsys):
    from seatrial.cli.commands.clean import clean

    # A repository of its own, so that the images of other tests and of the user stay.
    repository = f"seatrial-test-{secrets.token_hex(4)}"
    for module in ("store", "engine"):
        monkeypatch.setattr(f"seatrial.engines.docker.{module}.REPOSITORY", repository)
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", os.fspath(tmp_path / "cache"))
    for name in ("docker", "local"):
        with closing(choose_engine(load_settings(engine=name)).engine) as engine:
            engine.build(ImageSource(context(f"{BASE}ENV A={repository}\n")), Cancel())
    clean(everything=True)
    assert f"image {repository}:" in capsys.readouterr().out
    assert list((tmp_path / "cache/local/l").iterdir()) == []


def test_a_host_variable_is_not_on_buildkits_command_line(tmp_path, monkeypatch):
    program = tmp_path / "docker"  # A build that fails, and says how it was called.
    program.write_text('#!/bin/sh\necho "ERROR: $*" >&2; exit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("WORD", "private")
    source = ImageSource(tmp_path, arguments=(("WORD", "private"), ("PATH", "/theirs")))
    with pytest.raises(BuildError, match="--build-arg=WORD --build-arg=PATH=/theirs"):
        buildx.build(source, Script("", []), "tag", Cancel())


def test_a_file_of_the_same_size_and_time_is_not_taken_for_the_last_one(start, context):
    for word in (secrets.token_hex(), secrets.token_hex()):
        os.utime(context(f"{BASE}COPY word /\n", {"word": word}) / "word", (1, 1))
        assert start(f"{BASE}COPY word /\n").run(Command("cat /word")).output == word


def test_a_step_has_the_hosts_network_only_when_that_is_allowed(
    either_builder, engine_name, context
):
    def build(flag, network):
        port = server.getsockname()[1]
        folder = context(f'{BASE}RUN {flag} ["bash", "-c", ": >/dev/tcp/127.0.0.1/{port}"]\n')
        with closing(choose_engine(load_settings(build_network=network)).engine) as engine:
            engine.build(ImageSource(folder), Cancel())

    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(BuildError, match="SEATRIAL_BUILD_NETWORK=host"):
            build("--network=host", "default")
        for flag, network in (("", "default"), ("", "none"), ("--network=none", "host")):
            with pytest.raises(BuildError, match="exit code 1"):
                build(flag, network)
        assert select.select([server], [], [], 0)[0] == []
        build("", "host")
        build("--network=host", "host")


def test_a_build_is_given_no_secret(either_builder, build, monkeypatch):
    monkeypatch.setenv("WORD", "private")
    build(f"{BASE}RUN --mount=type=secret,id=WORD --mount=type=ssh test ! -e /run/secrets/WORD\n")
    with pytest.raises(EngineError, match="secret"):
        build(f"{BASE}RUN --mount=type=secret,id=WORD,required true\n")


def test_a_context_has_no_owner_that_a_rootless_daemon_lacks(context):
    folder, packed = context(BASE, {"a": ""}), io.BytesIO()
    os.chown(folder / "a", os.geteuid() or 1_234_567, os.getegid() or 1_234_567)
    pack(ImageSource(folder), Script(BASE, parse_dockerfile(BASE)), packed)
    with tarfile.open(fileobj=packed) as archive:
        assert (archive.getmember("a").uid, archive.getmember("a").gid) == (0, 0)


def test_a_daemon_that_cannot_limit_cpus_is_not_asked_to(engine_name, monkeypatch, make_task):
    info = docker.APIClient.info
    monkeypatch.setattr(docker.APIClient, "info", lambda api: info(api) | {"CpuCfsQuota": False})
    files = {
        "task.toml": "environment.cpus = 1",
        "tests/test.sh": """\
            #!/bin/bash
            cat /sys/fs/cgroup/{cpu.max,cpu/cpu.cfs_quota_us} |
                grep -cE '^(max|-1)' > /logs/verifier/reward.txt
        """,
    }
    composed = {**files, "environment/docker-compose.yaml": "services: {main: {}}"}
    for task in (make_task(files), make_task(composed, "composed")):
        assert st.load(task).run("nop").rewards == [1]


def test_an_error_names_the_context(tmp_path, monkeypatch):
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONTEXT", "far")
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(EngineError, match="context far is missing"):
        connect()
    create = ["docker", "context", "create", "far", f"--docker=host=unix://{tmp_path}/none"]
    subprocess.run(create, env=os.environ | {"DOCKER_CONTEXT": "default"}, check=True)
    with pytest.raises(EngineError, match=rf"{tmp_path}/none \(context far\) is not running"):
        connect()
