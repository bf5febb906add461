"""Periods of time, as [start, end] pairs of integers."""


def merge(intervals):
    """Return the fewest intervals that cover the same time, in order."""
    raise NotImplementedError
