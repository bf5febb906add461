#!/bin/bash
set -euo pipefail

python - <<'PY'
import csv
from datetime import datetime, timedelta
from itertools import pairwise

with open("/app/sensors.csv") as source:
    limits = {row["sensor"]: int(row["max_silence_minutes"]) for row in csv.DictReader(source)}

with open("/app/readings.csv") as source:
    readings = [row for row in csv.DictReader(source) if row["celsius"]]

with open("/app/gaps.csv", "w") as target:
    print("sensor,start,end,minutes", file=target)
    for sensor, limit in sorted(limits.items()):
        times = sorted(row["time"] for row in readings if row["sensor"] == sensor)
        for start, end in pairwise(times):
            silence = datetime.fromisoformat(end) - datetime.fromisoformat(start)
            minutes = silence // timedelta(minutes=1)
            if minutes > limit:
                print(f"{sensor},{start},{end},{minutes}", file=target)
PY
