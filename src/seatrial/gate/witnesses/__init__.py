"""Witnesses: inputs on which a version of a program differs from the solution.

`sandbox/` records how the tests use the solution and runs inputs, `inputs/` makes new ones and
says which are valid, `probes.py` tries them on the solution, and `search.py` on its versions.
"""
