"""Seatrial inside IPython: results that display themselves, live progress, and `%%trial`."""
