#!/bin/bash
set -euo pipefail

cat > /app/shipper.py <<'PY'
import os
import sys
import time

log_path, out_path = sys.argv[1:]
log = open(log_path, "rb")
out = open(out_path, "ab", buffering=0)
while True:
    try:
        rotated = not os.path.samestat(os.stat(log_path), os.fstat(log.fileno()))
    except FileNotFoundError:
        rotated = False
    out.write(log.read())
    if rotated:
        log.close()
        log = open(log_path, "rb")
    time.sleep(0.1)
PY
