"""Keeping `.ci/run` short: it takes a few cases of a slow test, and a release takes them all."""

import pytest


def sampled(cases, *usual):
    """Parameters named by the keys of ``cases``. Each value is a plain tuple of them, or one."""
    assert set(usual) <= set(cases)
    return [
        pytest.param(
            *(case if type(case) is tuple else [case]),
            id=str(name),
            marks=[] if name in usual else pytest.mark.release,
        )
        for name, case in cases.items()
    ]
