#!/bin/bash
set -euo pipefail

python - <<'PY'
import json
import subprocess


def airline(*arguments):
    return json.loads(subprocess.check_output(["airline", *arguments]))


suitable = [
    flight
    for flight in airline("search", "LIS", "OSL")
    if flight["day"] == "2025-09-18" and flight["lands"] <= "18:00" and flight["free_seats"]
]
cheapest = min(suitable, key=lambda flight: flight["fare_cents"])
[card] = [card for card in airline("account", "C-204")["cards"] if card["kind"] == "business"]
print(airline("book", "C-204", cheapest["id"], cheapest["free_seats"][0], card["id"]))
PY
