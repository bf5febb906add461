#!/bin/bash
set -euo pipefail

python - <<'PY'
import csv
import json
from collections import Counter

sold = Counter()
with open("/app/sales.csv") as source:
    for row in csv.DictReader(source):
        sold[row["product"]] += int(row["units"])

with open("/app/sold.json", "w") as target:
    json.dump(sold, target)
PY
