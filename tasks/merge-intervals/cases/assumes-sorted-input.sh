#!/bin/bash
set -euo pipefail

sed -i 's/sorted(intervals)/intervals/' /app/intervals.py
