#!/bin/bash
set -euo pipefail

python - <<'PY'
import csv
import json

with open("/app/trains.csv") as source:
    in_time = [train for train in csv.DictReader(source) if train["arrives"] <= "10:00"]

with open("/app/booking.json", "w") as target:
    json.dump({"train": in_time[0]["id"]}, target)
PY
