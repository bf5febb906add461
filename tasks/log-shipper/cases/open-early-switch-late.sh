#!/bin/bash
set -euo pipefail

cat > /app/shipper.py <<'PY'
import os
import sys
import time

log_path, out_path = sys.argv[1:]


def open_successor(log):
    try:
        candidate = open(log_path, "rb")
    except FileNotFoundError:
        return None
    return None if os.path.sameopenfile(candidate.fileno(), log.fileno()) else candidate


log, successor = open(log_path, "rb"), None
while True:
    successor = successor or open_successor(log)
    first_lines = successor.read() if successor else b""
    with open(out_path, "ab") as out:
        out.write(log.read() + first_lines)
    if first_lines:
        log, successor = successor, None
    time.sleep(0.05)
PY
