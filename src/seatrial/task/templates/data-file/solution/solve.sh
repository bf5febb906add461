#!/bin/bash
# Work the answer out as an agent would have to: a pasted answer can't show that the task is solvable.
set -euo pipefail

python - <<'PY'
import csv
import json

with open("/app/orders.csv") as source:
    rows = sorted(csv.DictReader(source), key=lambda row: row["updated_at"])

latest = {int(row["order_id"]): row for row in rows}
orders = [
    {
        "order_id": order_id,
        "customer": row["customer"],
        "status": row["status"],
        "total_cents": int(row["total_cents"]),
    }
    for order_id, row in sorted(latest.items())
    if row["status"] != "cancelled"
]

with open("/app/orders.json", "w") as target:
    json.dump(orders, target)
PY
