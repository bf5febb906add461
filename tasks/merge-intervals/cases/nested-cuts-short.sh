#!/bin/bash
set -euo pipefail

sed -i 's/max(ends\[-1\], end)/end/' /app/intervals.py
