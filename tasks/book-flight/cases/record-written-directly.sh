#!/bin/bash
set -euo pipefail

python - <<'PY'
import sqlite3

with sqlite3.connect("/app/airline.db") as database:
    database.execute("INSERT INTO bookings VALUES (505, 'C-204', 'ST138', 'confirmed')")
PY
