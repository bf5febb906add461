"""Waiting for another process or thread, however busy the machine is."""

import time


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
