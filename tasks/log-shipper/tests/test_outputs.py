"""Play the application, and take the shipper through each stage of several rotations.

Each step waits until its lines have been shipped, so there is no race for the test to win.
"""

import sys
import tempfile
import time
from pathlib import Path

import pytest
from verifier_helpers import background, fresh_random, poll, require_file

SHIPPER = "/app/shipper.py"
ALLOWED_DELAY = 2


class Application:
    """Writes fresh lines, and remembers what the output should hold."""

    def __init__(self, folder):
        self.rng = fresh_random("lines")
        self.log, self.out = folder / "app.log", folder / "shipped.log"
        self.expected = b""
        # A line from an earlier run, which must survive.
        self.write(self.out, 1)
        self.write(self.log, 100)
        # The shipper can't replace either file, say with a link to the other.
        folder.chmod(0o755)
        self.out.chmod(0o666)

    def write(self, path, count):
        # Each line comes twice, because an application may repeat itself.
        lines = [f" {self.rng.randbytes(self.rng.randint(8, 60)).hex()} é \n" for _ in range(count)]
        data = "".join(line * 2 for line in lines).encode()
        with path.open("ab") as file:
            file.write(data)
        self.expected += data

    def rename_log(self):
        return self.log.rename(self.log.with_name(self.rng.randbytes(6).hex()))


def shipper_clock(shipper):
    """Count seconds, less those that the shipper spent queueing for a core on a busy machine."""
    try:
        queued_ns = int(Path(f"/proc/{shipper.pid}/schedstat").read_text().split()[1])
    except OSError:
        queued_ns = 0
    return time.monotonic() - queued_ns / 1e9


def wait_until_shipped(app, shipper, what):
    deadline = shipper_clock(shipper) + ALLOWED_DELAY

    def caught_up():
        # Read the clock first, so that a stall of this process can't count against the shipper.
        in_time = shipper_clock(shipper) < deadline
        shipped = app.out.read_bytes()
        intact = app.expected.startswith(shipped)
        assert intact, f"output was lost, repeated, changed or reordered, among {what}"
        assert shipper.poll() is None, f"the shipper exited while it was to ship {what}"
        done = len(shipped) == len(app.expected)
        assert done or in_time, f"the shipper took over {ALLOWED_DELAY} s to ship {what}"
        return done

    poll(caught_up, what, timeout=30, interval=0.01)


def trickle(app, shipper, path, what):
    """Write in rounds, so that the shipper sees this stage and must still work afterwards."""
    for _ in range(3):
        app.write(path, 2)
        wait_until_shipped(app, shipper, what)


def rotate(app, shipper, pause):
    renamed = app.rename_log()
    trickle(app, shipper, renamed, "lines written while no file was at the log's path")

    app.log.touch()
    # Silence in the old file does not mean that the application has left it.
    time.sleep(pause)
    trickle(app, shipper, renamed, "lines written to the old file while the new one was empty")

    app.write(renamed, 100)
    app.write(app.log, 1)
    wait_until_shipped(app, shipper, "the old file's last lines and the new file's first")
    trickle(app, shipper, app.log, "lines written to the new file")


@pytest.fixture
def app():
    # Not tmp_path, which only root can enter.
    with tempfile.TemporaryDirectory() as folder:
        yield Application(Path(folder))


def test_every_line_is_shipped_once_and_in_order_across_rotations(app):
    command = [sys.executable, require_file(SHIPPER), app.log, app.out]
    with background(command) as shipper:
        wait_until_shipped(app, shipper, "the lines that were there at the start")
        trickle(app, shipper, app.log, "lines written before any rotation")
        for pause in (0, 0, 0.3):
            rotate(app, shipper, pause)
