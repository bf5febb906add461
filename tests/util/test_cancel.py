import threading

import pytest

from seatrial._util.cancel import Cancel, Cancelled


def test_an_interrupted_block_raises_cancelled_whatever_it_raised():
    cancel, interrupted = Cancel(), threading.Event()

    def work():
        threading.Thread(target=cancel.request).start()
        interrupted.wait(30)
        raise OSError

    with pytest.raises(Cancelled), cancel.interrupting(interrupted.set):
        work()
    assert interrupted.is_set()


def test_a_finished_block_is_left_alone_and_nothing_later_starts():
    cancel, calls = Cancel(), []
    with cancel.interrupting(lambda: calls.append("interrupted")):
        calls.append("ran")
    cancel.request()
    with pytest.raises(Cancelled), cancel.interrupting(calls.clear):
        calls.append("ran again")
    with pytest.raises(Cancelled):
        cancel.sleep(100)
    assert calls == ["ran"]
