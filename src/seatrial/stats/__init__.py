"""Estimators and intervals: numbers in, numbers out. `docs/statistics.md` gives the methods."""
