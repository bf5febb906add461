#!/bin/bash
set -euo pipefail

python - <<'PY'
from pathlib import Path

module = Path("/app/intervals.py")
module.write_text(module.read_text().replace("    raise NotImplementedError\n", """\
    starts, ends = [], []
    for start, end in sorted(intervals):
        if start >= end:
            raise ValueError("an interval must start before it ends")
        if ends and start <= ends[-1]:
            ends[-1] = max(ends[-1], end)
        else:
            starts.append(start)
            ends.append(end)
    return [list(pair) for pair in zip(starts, ends)]
"""))
PY
