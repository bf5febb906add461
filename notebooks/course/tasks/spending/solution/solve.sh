#!/bin/bash
set -euo pipefail

python - <<'PY'
import csv
import json

with open("/app/expenses.csv") as source:
    rows = list(csv.DictReader(source))

totals = {}
for row in rows:
    totals[row["category"]] = totals.get(row["category"], 0) + int(row["cents"])

with open("/app/spending.json", "w") as target:
    json.dump({"totals": totals, "row_count": len(rows)}, target)
PY
