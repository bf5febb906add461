#!/bin/bash
set -euo pipefail

python - <<'PY'
from pathlib import Path

shipper = Path("/app/shipper.py")
code = shipper.read_text()

code = code.replace("import sys\n", "import os\nimport sys\n")
code = code.replace("import time\n", "import time\nfrom contextlib import suppress\n")
code = code.replace("def ship(", """\
def was_rotated(log_path, log):
    with suppress(FileNotFoundError):
        return not os.path.samestat(log_path.stat(), os.fstat(log.fileno()))


def ship(""")
code = code.replace("        time.sleep(", """\
        if was_rotated(log_path, log):
            # Drain the old file, which may have grown since the last read.
            copy_new_lines(log, out)
            # Then follow the new one.
            log = log_path.open("rb")
        time.sleep(""")

shipper.write_text(code)
PY
