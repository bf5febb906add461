#!/bin/bash
# Work the answer out as an agent would have to: a pasted answer can't show that the task is solvable.
set -euo pipefail

python - > /app/answer.txt <<'PY'
import csv

with open("/app/keys.csv") as source:
    keys = {row["key"] for row in csv.DictReader(source) if row["team"] == "maps"}

with open("/app/downloads.txt") as source:
    requests = [line.split() for line in source]

print(sum(int(size) for _, key, _, status, size in requests if key in keys and status == "200"))
PY
