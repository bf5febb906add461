#!/bin/bash
set -euo pipefail

python - <<'PY'
from pathlib import Path

shipper = Path("/app/shipper.py")
code = shipper.read_text().replace("import sys\n", "import os\nimport sys\n")
shipper.write_text(code.replace("        time.sleep(", """\
        if log_path.exists() and log_path.stat().st_ino != os.fstat(log.fileno()).st_ino:
            log = log_path.open("rb")
        time.sleep("""))
PY
