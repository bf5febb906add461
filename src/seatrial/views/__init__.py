"""How results are shown, with one file for each. Whatever a task or an agent wrote stays text.

In ``gate.py``, ``gate_view`` gives HTML (from ``templates/gate.html``) and ``gate_data`` JSON.
``NAME_lines`` gives text for a terminal. A result that makes a table has ``NAME_rows`` too.
"""
