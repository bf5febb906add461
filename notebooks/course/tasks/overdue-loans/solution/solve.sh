#!/bin/bash
set -euo pipefail

python - <<'PY'
import csv

with open("/app/loans.csv") as source, open("/app/overdue.txt", "w") as target:
    for loan in csv.DictReader(source):
        if loan["due"] < "2025-03-10" and not loan["returned"]:
            print(loan["id"], file=target)
PY
