"""Putting a real container back as it was."""

from contextlib import ExitStack

import pytest

from seatrial.gate.screening.container import CannotReuseError, ReusedContainer, StartingPoint
from seatrial.settings import load_settings
from seatrial.task import load_task
from seatrial.trial.containers.container import open_job_context

pytestmark = pytest.mark.slow

FILES = (
    "RUN mkdir -p /app/empty /app/sub /opt/far && echo a > /app/a && echo b > /app/sub/b"
    " && ln -s a /app/link && echo far > /opt/far/file && touch /app/one && ln /app/one /app/twin\n"
)
STATE = (
    "find /app /tmp /opt/far /dev/shm -printf '%p %y %m %U %l\\n'"
    " ! -path /dev/shm -printf '%T@\\n' | sort;"
    "cat /app/a /app/sub/b /opt/far/file; ls -A / /dev; stat -c %a /"
)


@pytest.fixture
def reuse(make_task, engine_name, with_pytest):
    with ExitStack() as stack:

        def start(foreseen=()):
            task = make_task({"environment/Dockerfile": f"{with_pytest}WORKDIR /app\n{FILES}"})
            context = stack.enter_context(open_job_context(load_settings()))
            reused = ReusedContainer(context, StartingPoint(load_task(task), False, foreseen))
            stack.callback(reused.close)
            return reused

        yield start


def run(reused, text):
    return reused.container.sandbox.run(reused.container.command(text, "root", timeout=60))


def test_every_kind_of_change_is_undone(reuse):
    reused = reuse()
    before = run(reused, STATE).output
    for change in (
        "echo new > /app/a; mkdir -p /app/x/y /made/deep /tmp/t; touch '/tmp/a b' /dev/{shm/,}s",
        "cp -p /app/a /tmp/a; echo z > /app/a; touch -r /tmp/a /app/a",
        "rm -r /app/sub /app/empty /app/link; touch /app/sub; mkdir /app/link",
        "chmod 700 /app /app/sub; chmod +x /app/sub/b; mv /app/a /app/empty",
        "rm -r /app/[a-l]* /app/sub",
    ):
        assert run(reused, change).code == 0
        assert run(reused, STATE).output != before or "touch -r" in change
        reused.container.sandbox.get("/app")
        reused.reset()
        assert run(reused, STATE).output == before, change


def test_processes_are_ended(reuse):
    reused = reuse()
    run(reused, "(trap '' TERM; setsid sleep 500 &>/dev/null &); sleep 0.1")
    assert reused.container.sandbox.processes() == ["sleep 500"]
    reused.reset()
    assert reused.container.sandbox.processes() == []


def test_a_change_that_was_not_foreseen_is_named_for_the_next_container(reuse):
    for change in ("echo x >> /opt/far/file", "rm /opt/far/file"):
        reused = reuse()
        assert not reused.can_undo(["/opt/far/file"])
        run(reused, change)
        with pytest.raises(CannotReuseError) as refused:
            reused.reset()
    reused = reuse(refused.value.paths)
    run(reused, "rm /opt/far/file")
    reused.reset()
    assert run(reused, "cat /opt/far/file").output == "far\n"


@pytest.mark.parametrize(
    "change",
    [
        "touch $'/tmp/two\\nlines'",
        "echo x >> /app/twin",
        """python -c "
import socket
server = socket.create_server(('127.0.0.1', 8123))
client = socket.create_connection(('127.0.0.1', 8123))
server.accept()[0].close()
client.recv(1)"
        """,
    ],
    ids=["line break", "hard link", "port"],
)
def test_what_cannot_be_put_back_is_refused(reuse, change):
    reused = reuse()
    assert run(reused, change).code == 0
    with pytest.raises(CannotReuseError):
        reused.reset()


def test_pytest_starts_once_and_behaves_as_if_it_had_not(reuse):
    reused = reuse()
    test = "import os, work\ndef test():\n    print('parent', os.getppid())\n    assert work.x == 1"
    script = f'echo "{test}" > test_a.py; timeout $s python -m pytest -qs | cat; exit $PIPESTATUS'

    def attempt(work, seconds=30):
        done = run(reused, f"s={seconds}; {work}; {script}")
        reused.reset()
        return done.code, done.output.partition("parent ")[2].partition("\n")[0]

    attempt("echo x=1 > work.py")
    [server] = run(reused, "ls /dev/.seatrial/servers").output.split()
    assert attempt("echo x=2 > work.py") == (1, server)
    assert attempt("echo x=1 > work.py") == (0, server)
    assert attempt("echo 'import os; os._exit(7)' > work.py")[0] == 7
    assert attempt("echo 'import os; os.abort()' > work.py")[0] == 134
    assert attempt("echo 'import time; time.sleep(500)' > work.py", seconds=1)[0] == 124
    # The running copy has the real module, and so must not be used.
    assert attempt("echo x=1 > work.py; echo 'raise SystemExit(9)' > pluggy.py")[0] == 9


def test_pytest_runs_in_a_folder_that_each_attempt_makes_anew(reuse):
    reused = reuse()
    script = "mkdir /app/new; cd /app/new; echo 'def test(): 1' > test_a.py; python -m pytest -q"
    for _ in range(2):
        done = run(reused, script)
        assert "1 passed" in done.output
        reused.reset()
