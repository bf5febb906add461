"""The Dockerfiles of dockerfiles.toml must build alike under Harbor and on every engine.

Their base images are pulled from a registry on loopback.
"""

import gzip
import hashlib
import json
import os
import secrets
import subprocess
import tarfile
import tomllib
from pathlib import Path

import pytest

from ..registry import ARCHITECTURE, layer
from ..small_images import bash_layer, busybox_layer

pytestmark = [pytest.mark.registry, pytest.mark.slow, pytest.mark.timeout(1800)]

HERE = Path(__file__).parent
CASES = tomllib.loads((HERE / "dockerfiles.toml").read_text().replace("@ARCH", ARCHITECTURE))
EVERYDAY = [name for name, case in CASES.items() if case.get("everyday")]
ARCHIVE = layer(
    {
        "in/": {"mode": 0o750, "uid": 7, "gid": 8},
        "in/file": {"data": "packed", "mode": 0o640, "uid": 5, "gid": 6},
        "in/link": {"type": tarfile.SYMTYPE, "linkname": "file"},
    }
)
CONTEXT = {"a": "A", "b": "B", "d/c": "C", "d/e/f": "F", "p.tgz": gzip.compress(ARCHIVE, mtime=0)}
BASES = {
    "plain": ({}, {}),
    "set": (
        {name: {"uid": 1000, "gid": 1001} for name in ("o/", "o/base/")},
        {"User": "app", "WorkingDir": "/o/base", "Env": ["X_BASE=1", "PATH=/bin"]},
    ),
    "hooked": ({}, {"OnBuild": ["COPY a /o/hooked", "ENV X_HOOK=1"]}),
}


@pytest.fixture
def make_tasks(make_task, registry, tmp_path, monkeypatch):
    def make(names):
        for number, name in enumerate(names):
            text = CASES[name]["dockerfile"].replace("@BASE", f"{registry.host}/{repository}")
            files = {**CONTEXT, **CASES[name].get("files", {})}
            # Harbor otherwise waits ten seconds for each container to stop.
            files["Dockerfile"] = f"{text}STOPSIGNAL SIGKILL\n"
            task = make_task(
                {
                    **{f"environment/{path}": content for path, content in files.items()},
                    "solution/solve.sh": "#!/bin/bash\ntouch answer || true\n",
                    "tests/test.sh": (HERE / "look.sh").read_text(),
                },
                f"tasks/{name}",
            )
            for path in task.rglob("*"):
                path.chmod(0o755 if path.is_dir() else 0o644)
                # Under Harbor, BuildKit takes two files of one name, size and time for the same.
                os.utime(path, (path.stat().st_mtime - number,) * 2)
            for path, mode in CASES[name].get("modes", {}).items():
                (task / "environment" / path).chmod(mode)
            for path, target in CASES[name].get("links", {}).items():
                (task / "environment" / path).symlink_to(target)
        return tmp_path / "tasks"

    repository = f"t{secrets.token_hex(6)}"  # So that no image is taken from Seatrial's cache.
    for tag, (files, config) in BASES.items():
        layers = [busybox_layer(), bash_layer(), *([layer(files)] if files else [])]
        registry.push(f"{repository}:{tag}", layers, config)
    monkeypatch.setenv("SEATRIAL_PULL", "missing")
    monkeypatch.delenv("SEATRIAL_BUILD_NETWORK", raising=False)
    return make


def expected(name):
    """The rewards and what the verifier printed, or None if the build must fail."""
    if (seen := CASES[name].get("sees")) is None:
        return None
    code = int(hashlib.md5(seen.encode()).hexdigest()[:6], 16)
    return {"reward": CASES[name].get("reward", 1), "seen": code}, seen


def recorded(jobs):
    """Read as plain JSON, so that a fault in Seatrial's reader cannot hide a difference."""
    found = {}
    for file in jobs.glob("*/*/result.json"):
        result, printed = json.loads(file.read_text()), file.parent / "verifier/test-stdout.txt"
        if rewards := (result.get("verifier_result") or {}).get("rewards"):
            found[result["task_name"]] = rewards, printed.read_text()
        else:
            error = result["exception_info"]
            is_of_the_build = error["exception_type"] == "SandboxBuildFailedError" or (
                "failed to solve" in error["exception_message"]
            )
            found[result["task_name"]] = None if is_of_the_build else error["exception_message"]
    return found


@pytest.fixture
def run(make_tasks, cli, tmp_path):
    def compare(engine, names):
        cli("run", make_tasks(names), "-a", "oracle", "-n", "2", "-o", "jobs", "--engine", engine)
        assert recorded(tmp_path / "jobs") == {name: expected(name) for name in names}

    return compare


@pytest.mark.local
def test_on_the_local_engine(run):
    run("local", [name for name, case in CASES.items() if not case.get("needs_docker")])


@pytest.mark.docker
@pytest.mark.parametrize(
    "names",
    [pytest.param(EVERYDAY, id="some"), pytest.param(CASES, id="all", marks=pytest.mark.release)],
)
def test_on_docker(either_builder, run, names):
    run("docker", names)


@pytest.mark.docker
@pytest.mark.release
def test_under_harbor(harbor, make_tasks, tmp_path):
    options = ["-a", "oracle", "-n", "3", "-y", "-o", tmp_path / "jobs"]
    subprocess.run([harbor, "run", "-p", make_tasks(CASES), *options], check=True)
    assert recorded(tmp_path / "jobs") == {name: expected(name) for name in CASES}
