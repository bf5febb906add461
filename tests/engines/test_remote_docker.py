"""A daemon across a network, which may go away. A relay on loopback stands in for the network."""

import json
import os
import select
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

import seatrial as st
from seatrial._util.cancel import Cancel
from seatrial._util.hashes import hash_tree
from seatrial.engines.choice import choose_engine
from seatrial.engines.docker.client import connect
from seatrial.engines.protocol import Command, EngineError, ImageSource, SandboxOptions
from seatrial.settings import load_settings

pytestmark = [pytest.mark.docker, pytest.mark.slow]


class Relay(ThreadingTCPServer):
    def __init__(self, daemon):
        super().__init__(("127.0.0.1", 0), GateRun)
        self.daemon, self.host = daemon, f"tcp://127.0.0.1:{self.server_address[1]}"
        self.is_cut, self.is_silent = threading.Event(), threading.Event()


class GateRun(BaseRequestHandler):
    def handle(self):
        with socket.socket(socket.AF_UNIX) as far, suppress(OSError):
            far.connect(self.server.daemon)
            other = {far: self.request, self.request: far}
            while not self.server.is_cut.is_set():
                for end in select.select(list(other), [], [], 0.02)[0]:
                    if not (chunk := end.recv(1 << 16)):
                        return
                    if not self.server.is_silent.is_set():
                        other[end].sendall(chunk)


@pytest.fixture
def relay(tmp_path, monkeypatch):
    """Afterwards, `clean` must find whatever could not be removed through the relay."""
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    with connect() as api, Relay(api.get_adapter(api.base_url).socket_path) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DOCKER_HOST", server.host)
            yield server
        is_lost = server.is_cut.is_set()
        server.is_cut.set()
        server.shutdown()
    with closing(choose_engine(load_settings()).engine) as engine:
        assert bool(engine.clean(images=False)) == is_lost


@pytest.mark.local
def test_the_daemon_need_not_see_the_clients_files(relay, make_task, tmp_path):
    files = {
        "environment/docker-compose.yaml": "services: {main: {volumes: ['./word:/word:ro']}}",
        "environment/word": "done\n",
        "solution/solve.sh": "#!/bin/bash\ncp /word /app/out.txt\n",
        "task.toml": 'artifacts = ["/app/out.txt"]\nverifier.environment_mode = "separate"',
        "tests/Dockerfile": "FROM debian:bookworm-slim\nCOPY . /tests\n",
    }
    make_task(files)
    (tmp_path / "unseen").mkdir()
    # The task, the job and the temporary files are on a disk that only this process has.
    script = 'mount -t tmpfs none unseen; cp -r task unseen; cd unseen; TMPDIR=$PWD exec "$@"'
    run = [sys.executable, "-m", "seatrial", "run", "task", "--agent=oracle", "--json"]
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh", *run]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert [trial["reward"] for trial in json.loads(done.stdout)["trials"]] == [1], done.stdout
    assert not any((tmp_path / "unseen").iterdir())


def test_a_job_that_lost_its_daemon_keeps_what_had_finished_and_resumes(
    relay, make_task, cli, runs_on_host
):
    marker = f"100.{os.getpid()}"
    make_task(name="tasks/a")
    sticking = {
        "task.toml": '[solution.env]\nSTICK = "${PATH:-}"',
        "solution/solve.sh": f'[ -z "$STICK" ] || sleep {marker}; echo done > /app/out.txt',
    }
    make_task(sticking, name="tasks/b")
    make_task(name="tasks/c")

    def cut_during_b():
        while not runs_on_host(marker) and not relay.is_cut.wait(0.1):
            continue
        relay.is_cut.set()

    threading.Thread(target=cut_during_b, daemon=True).start()
    done = cli("run", "tasks", "--agent=oracle", "-n1", "--allow-env=PATH", "--json", timeout=200)
    job = json.loads(done.stdout)["job"]
    trials = sorted(st.load_job(job).trials, key=lambda trial: trial.task)
    assert [trial.reward for trial in trials] == [1, None, None]
    for trial in trials[1:]:
        assert trial.error.kind == "EngineError"
        assert f"{relay.host} stopped answering" in trial.error.message
    finished = hash_tree(trials[0].path)
    relay.is_cut.clear()  # The fixture now requires that resuming leaves nothing to clean.
    assert (st.resume(job).rewards, hash_tree(trials[0].path)) == ([1, 1, 1], finished)
    assert not runs_on_host(marker)


@pytest.mark.parametrize(("method", "how"), [("run", "is_cut"), ("call", "is_silent")])
def test_a_command_does_not_wait_for_a_daemon_that_is_gone(relay, tmp_path, method, how):
    with closing(choose_engine(load_settings()).engine) as engine:
        image = engine.build(ImageSource(tmp_path, "debian:bookworm-slim"), Cancel())
        with closing(engine.start(image, SandboxOptions())) as box:
            box.call(Command("true"))

            def lose():
                engine._api.timeout = 0.5
                getattr(relay, how).set()

            threading.Timer(0.3, lose).start()
            with pytest.raises(EngineError, match="stopped answering"):
                getattr(box, method)(Command("sleep 100"))
            relay.is_cut.set()


@pytest.fixture
def ssh(tmp_path, monkeypatch):
    """Stands in for ssh, so that the tests need no server: it runs the far command here."""
    with connect() as api:
        daemon = api.get_adapter(api.base_url).socket_path
    program = tmp_path / "bin/ssh"
    program.parent.mkdir()
    program.write_text("""#!/bin/bash
        [[ $* == *"-l ada -p 2222 -- far "* ]] || { echo Permission denied. >&2; exit 255; }
        exec sh -c "${!#}"
    """)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    return lambda user: monkeypatch.setenv("DOCKER_HOST", f"ssh://{user}@far:2222{daemon}")


def test_a_daemon_behind_ssh(without_buildx, ssh, make_task):
    ssh("ada")
    assert st.load(make_task()).run("oracle").rewards == [1]
    ssh("bob")
    with pytest.raises(EngineError, match=r"ssh://bob@far.*\(Permission denied\).*no prompt"):
        connect()
