"""The matrix of the instruction against the tests, measured from the trials that the gate ran.

`recording` notes what each attempt changed and which tests then failed, `requirements` says which
sentences such a change breaks, and `measure` puts the two together.
"""
