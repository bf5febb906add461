"""What only the local engine does: keeping trials off the host, its caps, and its stand-ins."""

import io
import json
import os
import secrets
import select
import socket
import sys
import tarfile
import termios
from contextlib import closing
from pathlib import Path

import pytest

from seatrial._util.cancel import Cancel
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import (
    BuildError,
    Command,
    EngineError,
    ImageSource,
    UnsupportedError,
)
from seatrial.settings import load_settings

pytestmark = pytest.mark.local

BASE = "FROM debian:bookworm-slim\n"
PYTHON = "FROM python:3.11-slim\n"


@pytest.fixture
def engine_name(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    return "local"


def output(box, text, **options):
    return box.run(Command(text, timeout=60, **options)).output.strip()


def test_host_files_are_out_of_sight_and_reach(start, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    secret = tmp_path / "home" / "secret"
    secret.parent.mkdir()
    secret.write_text("mine")
    box = start()
    for path in (secret, tmp_path / "context", __file__, load_settings().cache_dir):
        assert box.get(str(path)) is None, path
    assert output(box, "find /home /root /tmp /var/tmp /run -mindepth 1; ls /sys 2>/dev/null") == ""
    assert box.call(Command(f"mkdir -p {secret.parent} && echo theirs > {secret}")) == 0
    assert secret.read_text() == "mine"


@pytest.mark.parametrize(
    ("network", "build_network", "is_reached"),
    [
        ("none", "default", False),
        ("none", "host", False),
        ("task", "default", False),
        ("task", "host", True),
    ],
)
def test_a_build_reaches_the_hosts_loopback_only_when_asked(
    context, network, build_network, is_reached
):
    settings = load_settings(engine="local", network=network, build_network=build_network)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        closing(choose_engine(settings).engine) as engine,
    ):
        port = server.getsockname()[1]
        directly = f": </dev/tcp/127.0.0.1/{port}"
        by_proxy = (
            "[ $http_proxy ] && exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:} && "
            f"printf 'CONNECT 127.0.0.1:{port} HTTP/1.1\\r\\n\\r\\n' >&3 && head -n1 <&3"
        )
        step = json.dumps(["bash", "-c", f"{directly}; {by_proxy}; exit 1"])
        with pytest.raises(BuildError) as failure:
            engine.build(ImageSource(context(f"{BASE}RUN {step}")), Cancel())
        assert bool(select.select([server], [], [], 0)[0]) == is_reached
        assert ("502 Bad Gateway" in failure.value.log) != is_reached


def test_writes_to_usr_and_etc_stay_in_the_sandbox(box):
    paths = [f"{folder}/{secrets.token_hex(8)}" for folder in ("/usr/bin", "/usr/local", "/etc")]
    assert box.call(Command(f"touch {' '.join(paths)}")) == 0
    assert not any(Path(path).exists() for path in paths)


def test_no_password_or_personal_account_is_copied(box):
    assert output(box, "cut -d: -f2 /etc/shadow | sort -u") == "*"
    uids = map(int, output(box, "cut -d: -f3 /etc/passwd").split())
    assert [uid for uid in uids if 1000 <= uid != 65534] == []


def test_kernel_settings_and_the_hosts_python_are_read_only(start):
    box = start(PYTHON)
    mounts = [line.split() for line in output(box, "cat /proc/mounts").split("\n")]
    writable = {row[1] for row in mounts if not row[3].startswith("ro")}
    assert writable == {"/", "/usr", "/proc", "/dev", "/dev/pts", "/dev/shm"}
    assert box.call(Command("[ -w /proc/sys/kernel/hostname ]")) == 1


def test_root_keeps_few_capabilities_and_can_gain_none(box):
    status = output(box, "grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status | cut -f2")
    assert status.split() == ["00000000800004fb", "00000000800004fb", "1"]


def test_the_sandbox_dies_with_its_parent(client, eventually, runs_on_host):
    seconds = f"120.{secrets.randbelow(10**12)}"
    process = client("box.run(Command(f'setsid --wait sleep {input()}'))")
    os.write(process.stdin.fileno(), f"{seconds}\n".encode())
    assert eventually(lambda: runs_on_host(seconds))
    process.kill()
    assert eventually(lambda: not runs_on_host(seconds))


def test_storage_is_capped(start):
    box = start(storage_mb=4)
    assert "No space left" in output(box, "head -c 8000000 /dev/zero > /big")
    assert output(box, "rm /big; echo 1 > /small; cat /small") == "1"


@pytest.mark.thorough
def test_processes_are_capped(box, eventually):
    with pytest.raises(EngineError, match="more than 2048 processes"):
        box.run(Command("for i in {1..2200}; do sleep 60 & done; wait", timeout=120))
    assert eventually(lambda: box.processes() == [])


def test_an_entrypoint_may_print_without_end(start, eventually):
    script = 'head -c 50000000 /dev/zero; stat -L -c %F /dev/fd/3 3>&1 > /kind; exec \\"$@\\"'
    box = start(f'{BASE}ENTRYPOINT ["sh", "-c", "{script}", "-"]\n')
    assert eventually(lambda: output(box, "cat /kind 2>/dev/null")) == "fifo"


@pytest.mark.parametrize(
    ("dockerfile", "named"),
    [
        ("FROM node:20\n", "node:20"),
        ("FROM python:3.12-alpine\n", "alpine"),
        ("FROM python:2.7\n", "python:2.7"),
        ("FROM someone/python:3.12\n", "someone/python"),
        (BASE + "RUN false\nCOPY --from=golang:1 /a /a\n", "golang:1"),
        (BASE + "ADD https://example.invalid/a /a\n", "URL"),
        (BASE + "RUN --network=none true\n", "--network=none"),
    ],
)
def test_refusals_point_to_docker(build, dockerfile, named):
    with pytest.raises(UnsupportedError, match=rf"{named}.*Use Docker"):
        build(dockerfile)


def test_gpus_are_refused(start):
    with pytest.raises(UnsupportedError, match="no GPU"):
        start(gpus=1)


def test_python_is_the_hosts_with_pip_and_none_of_its_packages(build, start):
    assert "stood in for python:3.11-slim" in build(PYTHON).approximations[0]
    probe = "import pip, sys, importlib.util as u; print(sys.version, u.find_spec('pytest'))"
    assert output(start(PYTHON), f'python -c "{probe}"', user="nobody") == f"{sys.version} None"


def test_packages_beside_the_hosts_python_are_out_of_sight(start, tmp_path, monkeypatch):
    name, prefix = "python{}.{}".format(*sys.version_info), tmp_path / "prefix"
    (prefix / "lib" / name / "site-packages").mkdir(parents=True)
    (prefix / "lib" / name / "this.py").touch()
    (prefix / "lib" / name / "site-packages/mine.py").write_text("private")
    monkeypatch.setattr(sys, "base_prefix", str(prefix))
    monkeypatch.setattr("seatrial.engines.local.build._INSTALL_PIP", ("true",))
    found = output(start(PYTHON), f"find {prefix} -name mine.py -o -name this.py")
    assert found == f"{prefix}/lib/{name}/this.py"


def test_a_working_folder_belongs_to_the_user_who_made_it(engine, start):
    owners = [
        output(start(f"{BASE}USER {user}\nWORKDIR /made\n"), "stat -c %u .") for user in (0, 65534)
    ]
    assert owners == ["0", "65534" if engine.enforces_users else "0"]


def test_chown_with_one_user_passes_in_a_build_and_fails_in_a_trial(engine, start):
    box = start(BASE + "RUN touch /a && chown nobody /a\n")
    assert output(box, "stat -c %u /a") == ("65534" if engine.enforces_users else "0")
    assert (box.call(Command("chown 1234 /a")) == 0) == engine.enforces_users


def test_a_damaged_archive_is_named(build):
    packed, member = io.BytesIO(), tarfile.TarInfo("a")
    member.size = 5000
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(b"x" * 5000))
    with pytest.raises(BuildError, match=r"ADD a\.tar /` failed: the archive is damaged"):
        build(BASE + "ADD a.tar /\n", {"a.tar": packed.getvalue()[:2000]})


def test_a_terminal_is_relayed_and_then_restored(client):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (33, 101))
    before = termios.tcgetattr(theirs)
    code = """
        code = box.terminal(Command("stty size; read -p 'name? ' name; echo hi $name; exit 6"))
        box.close()
        engine.close()
        sys.exit(code)
    """
    process, seen = client(code, stdin=theirs, stdout=theirs), b""
    with os.fdopen(ours, "r+b", buffering=0) as screen, os.fdopen(theirs, "rb"):
        while b"name? " not in seen:
            seen += screen.read(1000)
        screen.write(b"Ada\r")
        while b"hi Ada" not in seen:
            seen += screen.read(1000)
        assert process.wait() == 6
        assert seen.startswith(b"33 101")
        assert termios.tcgetattr(theirs) == before


@pytest.mark.slow
def test_layers_go_only_when_no_other_engine_is_open(engine_name, tmp_path):
    settings = load_settings(cache_dir=tmp_path / "odd, name: é")
    source, layers = ImageSource(tmp_path, "debian:bookworm-slim"), settings.cache_dir / "local/l"
    with closing(choose_engine(settings).engine) as engine:
        engine.build(source, Cancel())
        with closing(choose_engine(settings).engine):
            assert "another Seatrial process" in engine.clean(images=True)[0]
        assert engine.clean(images=True) == ["4 local layers"]
        assert list(layers.iterdir()) == []
    assert list((settings.cache_dir / "local/runs").iterdir()) == []
