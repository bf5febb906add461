#!/bin/bash
set -euo pipefail

python - <<'PY'
import sqlite3

database = sqlite3.connect("/app/bookings.db")
affected = database.execute("""
    SELECT bookings.id, paid_cents
    FROM bookings JOIN rooms ON rooms.id = room_id
    WHERE name = 'Cedar' AND status = 'confirmed' AND day BETWEEN '2025-06-10' AND '2025-06-12'
""").fetchall()

for booking_id, paid_cents in affected:
    database.execute("UPDATE bookings SET status = 'cancelled' WHERE id = ?", [booking_id])
    database.execute("INSERT INTO refunds VALUES (?, ?)", [booking_id, paid_cents])
database.commit()
PY
