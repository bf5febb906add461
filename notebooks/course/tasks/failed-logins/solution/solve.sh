#!/bin/bash
set -euo pipefail

python - <<'PY'
from collections import Counter

with open("/app/auth.log") as source:
    attempts = [line.split() for line in source]

failures = Counter(account for _, account, result in attempts if result == "failed")
with open("/app/answer.txt", "w") as target:
    print(failures.most_common(1)[0][0], file=target)
PY
