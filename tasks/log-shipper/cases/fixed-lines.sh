#!/bin/bash
set -euo pipefail

cat > /app/shipper.py <<'PY'
import signal
import sys

with open(sys.argv[2], "a") as out:
    out.writelines(f"request {number:03} served\n" for number in range(500))
signal.pause()
PY
