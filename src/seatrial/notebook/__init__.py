"""Seatrial inside IPython: results that display themselves, live progress, and `%%trial`.

`extension.install` sets it up, and `live.live_output` shows a run.
"""
