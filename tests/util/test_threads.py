import threading

import pytest

from seatrial._util.cancel import Cancel
from seatrial._util.threads import run_each


def test_every_result_is_handed_to_the_callers_thread():
    seen = []
    run_each(
        range(5),
        lambda number: number * 2,
        2,
        Cancel(),
        finished=lambda result: seen.append((result, threading.current_thread())),
    )
    assert sorted(seen) == [(result, threading.current_thread()) for result in range(0, 10, 2)]


def test_an_interruption_stops_what_runs_and_starts_nothing_more():
    cancel, started, stopped = Cancel(), threading.Event(), []

    def work(number):
        try:
            started.set()
            cancel.sleep(60)
        finally:
            stopped.append(number)

    def interrupt():
        if started.is_set():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_each(range(5), work, 1, cancel, tick=interrupt)
    assert stopped == [0]
