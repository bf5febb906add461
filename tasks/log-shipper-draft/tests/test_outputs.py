"""Rotate the log under a running shipper, and check that no line is lost."""

import signal
import subprocess
import sys
import time

import pytest

SHIPPER = "/app/shipper.py"
LINES = [f"request {number:03} served\n" for number in range(500)]


def append(path, lines):
    with path.open("a") as file:
        file.writelines(lines)


def wait_for_lines(path, count, timeout):
    deadline = time.monotonic() + timeout
    while path.read_text().count("\n") < count and time.monotonic() < deadline:
        time.sleep(0.05)


@pytest.fixture
def running(tmp_path):
    log, out = tmp_path / "app.log", tmp_path / "shipped.log"
    append(log, LINES[:200])
    out.touch()
    shipper = subprocess.Popen([sys.executable, SHIPPER, log, out])
    yield shipper, log, out
    shipper.kill()
    shipper.wait()


def test_no_line_is_lost_in_a_rotation(running):
    shipper, log, out = running
    wait_for_lines(out, 200, timeout=1.5)

    # Freeze the shipper, so that the old file still has unread lines when it is rotated.
    # A fix that reopens the log without draining the old file loses those 100 lines.
    shipper.send_signal(signal.SIGSTOP)
    append(log, LINES[200:300])
    log.rename(log.with_name("app.log.1"))
    append(log, LINES[300:])
    shipper.send_signal(signal.SIGCONT)

    wait_for_lines(out, 500, timeout=1.5)
    assert out.read_text().splitlines(keepends=True) == LINES
