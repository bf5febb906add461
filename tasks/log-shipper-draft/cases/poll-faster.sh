#!/bin/bash
set -euo pipefail

sed -i 's/time.sleep(0.2)/time.sleep(0.01)/' /app/shipper.py
