"""Experiments: change the work, grade it, and see whether the tests do as they should."""
