#!/bin/bash
set -euo pipefail

sed -i 's/suppress(FileNotFoundError)/suppress()/' /app/shipper.py
