"""Outcome functions. They run on your machine, and only when you ask for them."""

import json

from seatrial import Outcome


def spent_over(trajectory, state, *, cents):
    """Whether the order's total is above a budget."""
    saved = state["artifacts"].get("/app/order.json")
    if saved is None:
        return Outcome("over_budget", None, reason="No order was written.")
    order = json.loads(saved.read_bytes())
    return Outcome("over_budget", order["total_cents"] > cents, evidence=order)
