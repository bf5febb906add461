#!/bin/bash
set -euo pipefail

cat > /app/intervals.py <<'PY'
from collections import Counter


def merge(intervals):
    changes = Counter()
    for start, end in intervals:
        if end <= start:
            raise ValueError(f"bad interval: {start} to {end}")
        changes[start] += 1
        changes[end] -= 1
    merged, depth = [], 0
    for point in sorted(changes):
        if depth == 0:
            opened = point
        depth += changes[point]
        if depth == 0:
            merged.append([opened, point])
    return merged
PY
