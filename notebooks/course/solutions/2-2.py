import csv
import json
from collections import Counter

with open("/app/expenses.csv") as source:
    rows = list(csv.DictReader(source))

totals = Counter()
for row in rows:
    totals[row["category"]] += int(row["cents"])

with open("/app/spending.json", "w") as target:
    json.dump({"totals": totals, "row_count": len(rows)}, target, sort_keys=True)
