#!/bin/bash
set -euo pipefail

sed -i 's/current.st_size and //' /app/shipper.py
