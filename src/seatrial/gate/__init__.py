"""The gate: checks that say whether a task's score can be believed, with trials as proof.

`request.CheckRequest` runs it, and `repairs.harden.harden` patches a task. Only the results are
imported here, since to show one needs no engine.
"""

from seatrial.gate.results import Check, Evidence, Gate

__all__ = ["Check", "Evidence", "Gate"]
