import gc
import os
import subprocess
import sys
from contextlib import closing

import pytest

from seatrial._util.errors import SeatrialError
from seatrial.engines.choice import choose_engine
from seatrial.settings import load_settings

# The limit belongs to the new user namespace, so the host's own is not touched.
FORBID_NAMESPACES = """\
import os, pathlib, sys
from seatrial.engines.served.inside import syscalls
ids = {"uid": os.geteuid(), "gid": os.getegid()}
syscalls.unshare(syscalls.CLONE_NEWUSER)
pathlib.Path("/proc/self/setgroups").write_text("deny")
for kind, number in ids.items():
    pathlib.Path(f"/proc/self/{kind}_map").write_text(f"0 {number} 1")
pathlib.Path("/proc/sys/user/max_user_namespaces").write_text("0")

from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import EngineError
from seatrial.settings import load_settings
try:
    choose_engine(load_settings())
except EngineError as error:
    print(error)
"""


@pytest.fixture
def no_docker(engine_problems, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix:///nonexistent/seatrial-{os.getpid()}.sock")


@pytest.mark.docker
def test_auto_prefers_docker():
    choice = choose_engine(load_settings())
    with closing(choice.engine):
        assert choice.reason == "Using the docker engine."


@pytest.mark.local
def test_auto_falls_back_and_says_so(no_docker):
    choice = choose_engine(load_settings())
    with closing(choice.engine):
        assert choice.reason == "Using the local engine, because Docker did not answer."


@pytest.mark.local
def test_a_refusal_is_not_called_silence(no_docker, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("docker.from_env", refuse)
    choice = choose_engine(load_settings())
    with closing(choice.engine):
        assert "because Docker refused this user" in choice.reason


def test_docker_by_name_does_not_fall_back_or_leave_a_socket_open(no_docker, recwarn):
    gc.collect()
    recwarn.clear()
    with pytest.raises(SeatrialError, match=r"/nonexistent/.* is not running\. Install or start"):
        choose_engine(load_settings(engine="docker"))
    gc.collect()
    assert [str(one.message) for one in recwarn if one.category is ResourceWarning] == []


@pytest.mark.local
def test_when_neither_works_each_says_why(no_docker, tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path))
    printed = subprocess.check_output([sys.executable, "-c", FORBID_NAMESPACES], text=True)
    headline, docker, local = printed.splitlines()
    assert headline == "No engine can run trials here."
    assert "is not running. Install or start Docker" in docker
    assert "making namespaces" in local
    assert "Use Docker" in local
    assert list(tmp_path.glob("*/runs/*")) == list(tmp_path.glob("owners/*")) == []


def test_a_misspelt_engine():
    with pytest.raises(SeatrialError, match=r"Did you mean 'local'\? Choose from: auto, docker"):
        choose_engine(load_settings(engine="locl"))


@pytest.mark.local
def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SeatrialError, match=r"/file\b.*Set SEATRIAL_CACHE_DIR"):
        choose_engine(load_settings(engine="local", cache_dir=tmp_path / "file"))
