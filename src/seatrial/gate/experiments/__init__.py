"""Experiments: change the work, grade it, and see whether the tests do as they should.

`experiment.py` describes one, `run.py` runs them, and `findings.py` says what they showed.
"""
