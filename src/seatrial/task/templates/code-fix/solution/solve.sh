#!/bin/bash
set -euo pipefail

python - <<'PY'
from pathlib import Path

module = Path("/app/billing.py")
code = module.read_text()

# An order of exactly 5000 ships free.
code = code.replace("subtotal > 5000", "subtotal >= 5000")

# The cents left over by the division go to the first few people.
code = code.replace("share = total // people", "share, extra = divmod(total, people)")
code = code.replace("[share] * people", "[share + 1] * extra + [share] * (people - extra)")

module.write_text(code)
PY
