#!/bin/bash
# The first step's work is still there, and so is what this step's workdir/ holds.
set -euo pipefail

python - <<'PY'
import csv
import json

with open("/app/sold.json") as source:
    sold = json.load(source)
with open("/app/stock.csv") as source:
    stock = {row["product"]: int(row["on_hand"]) for row in csv.DictReader(source)}

short = {name: units - stock[name] for name, units in sold.items() if units > stock[name]}
with open("/app/reorder.json", "w") as target:
    json.dump(short, target)
PY
