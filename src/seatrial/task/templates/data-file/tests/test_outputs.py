"""Compare the agent's orders with those worked out from a pristine copy of the input."""

import csv
import json
from pathlib import Path

OUTPUT = Path("/app/orders.json")
# The agent could edit /app/orders.csv. Keep this copy the same as environment/orders.csv.
PRISTINE_INPUT = Path("/tests/orders.csv")


def expected_orders():
    with PRISTINE_INPUT.open(newline="") as source:
        rows = list(csv.DictReader(source))
    orders = []
    for order_id in sorted({int(row["order_id"]) for row in rows}):
        history = [row for row in rows if int(row["order_id"]) == order_id]
        current = max(history, key=lambda row: row["updated_at"])
        if current["status"] != "cancelled":
            orders.append(
                {
                    "order_id": order_id,
                    "customer": current["customer"],
                    "status": current["status"],
                    "total_cents": int(current["total_cents"]),
                }
            )
    return orders


def delivered_orders():
    """Parse the output, so that its whitespace and key order don't matter."""
    # A link could point at a file that only the verifier has.
    assert not OUTPUT.is_symlink(), f"{OUTPUT} is a link, not a regular file"
    assert OUTPUT.is_file(), f"{OUTPUT} was not written"
    try:
        orders = json.loads(OUTPUT.read_bytes())
    except ValueError as error:
        raise AssertionError(f"{OUTPUT} is not valid JSON: {error}") from None
    assert isinstance(orders, list), f"{OUTPUT} must hold an array"
    assert all(isinstance(order, dict) for order in orders), "each order must be an object"
    return orders


def test_standing_orders_appear_once_sorted_by_id():
    delivered = [order.get("order_id") for order in delivered_orders()]
    assert delivered == [order["order_id"] for order in expected_orders()]


def test_orders_have_their_current_values():
    assert delivered_orders() == expected_orders()
