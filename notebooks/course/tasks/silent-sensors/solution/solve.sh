#!/bin/bash
set -euo pipefail

python - <<'PY'
import csv

with open("/app/readings.csv") as source:
    rows = list(csv.DictReader(source))

heard = {row["sensor"] for row in rows if row["celsius"]}
with open("/app/silent.txt", "w") as target:
    for sensor in sorted({row["sensor"] for row in rows} - heard):
        print(sensor, file=target)
PY
