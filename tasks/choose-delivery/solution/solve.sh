#!/bin/bash
set -euo pipefail

python - <<'PY'
import csv
import json

with open("/app/basket.csv", newline="") as basket:
    goods = sum(int(row["quantity"]) * int(row["price_cents"]) for row in csv.DictReader(basket))
with open("/app/delivery.json") as options:
    chosen = json.load(options)[0]
with open("/app/order.json", "w") as order:
    json.dump({"delivery": chosen["id"], "total_cents": goods + chosen["price_cents"]}, order)
PY
