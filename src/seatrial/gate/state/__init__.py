"""Near misses of work that files alone do not carry: services, accounts, modes, history and rows.

`changes/` alters the solution's script, `snapshot.py` records the state that a script leaves, and
`asked.py` finds the sentence of the instruction that a difference breaks.
"""
