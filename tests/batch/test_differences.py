"""What counts as a change between two runs, and what can be recorded."""

import numpy as np
import pytest

import seatrial as st
from seatrial.batch.differences import NotebookChange, changes_between
from seatrial.batch.records import MEDIA_TYPE


def printed(text, tags=()):
    output = {"output_type": "stream", "name": "stdout", "text": text}
    return {"cells": [{"metadata": {"tags": tags}, "outputs": [output]}]}


def recorded(**results):
    return {
        "cells": [{"outputs": [{"output_type": "display_data", "data": {MEDIA_TYPE: results}}]}]
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Trial('a__Xy12abc', reward=1.0)", "Trial('a__9QQrstu', reward=1.0)"),
        ("/b/jobs/a/2026-01-02__10-00-00/x", "cache/2026-03-04__11-22-33-2/x"),
        ("at 2026-01-02T10:00:00.12+00:00", "at 2027-11-22T01:02:03Z"),
        ("Wall time: 980 ms", "Wall time: 1min 2s"),
        ("took 1.5", "took 12.25"),
        ("1798206000.25", "1798206999.5"),
        ("/tmp/tmpab_12cde/example", "/var/tmp/tmpzzzz9999/example"),
        ("6f1c2a9e-1111-4222-8333-0123456789ab", "00000000-aaaa-4bbb-8ccc-ba9876543210"),
        ("<Thing at 0x7f3a12bc>", "<Thing at 0x55aa00ff10>"),
        ("mean 0.30000000000000004", "mean 0.3"),
    ],
)
def test_times_and_ids_are_no_change(old, new):
    assert changes_between(printed(old), printed(new)) == (1, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Trial('a__Xy12abc', reward=1.0)", "Trial('a__9QQrstu', reward=0.0)"),
        ("Job('2026-01-02__10-00-00', mean=0.5)", "Job('2026-01-02__10-00-09', mean=0.51)"),
        ("verdict=pass in 3 s", "verdict=fail in 3 s"),
        ("3 solved", "4 solved"),
        ("0.1798206000", "0.1798206999"),
        ("total 123456789012345", "total 123456789012346"),
    ],
)
def test_a_reward_a_verdict_or_a_count_is_a_change(old, new):
    changes = changes_between(printed(f"same\n{old}"), printed(f"same\n{new}"))
    assert changes == (1, [NotebookChange("output of cell 1", old, new)])
    assert changes_between(printed(old, ["no-verify"]), printed(new, ["no-verify"])) == (0, [])


def test_recorded_results_are_compared_by_name():
    old = recorded(reward=0.0, gone=1, same=[1, 2], run_seconds=3, trial_id="a", valid=True)
    new = recorded(reward=None, same=[1, 2], run_seconds=9, trial_id="b", valid=False, more=1)
    assert changes_between(old, new) == (
        4,
        [
            NotebookChange("reward", 0.0, None),
            NotebookChange("gone", 1, None),
            NotebookChange("valid", True, False),
        ],
    )


def test_record_flattens_what_it_can_and_refuses_the_rest(capsys):
    st.record(a={"b": np.float64(0.5)}, c=np.arange(2), d=float("nan"))
    assert capsys.readouterr().out == "a.b = 0.5\nc = [0, 1]\nd = None\n"
    with pytest.raises(st.SeatrialError, match="The result e holds a set"):
        st.record(e={1})
