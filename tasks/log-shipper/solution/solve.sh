#!/bin/bash
set -euo pipefail

python - <<'PY'
from pathlib import Path

shipper = Path("/app/shipper.py")
code = shipper.read_text()

code = code.replace("import sys\n", "import os\nimport sys\n")
code = code.replace("import time\n", "import time\nfrom contextlib import suppress\n")
code = code.replace("def ship(", """\
def writer_has_switched(log_path, log):
    with suppress(FileNotFoundError):
        current = log_path.stat()
        return current.st_size and not os.path.samestat(current, os.fstat(log.fileno()))


def ship(""")
code = code.replace("        copy_new_lines(log, out)\n", """\
        # Ask before reading: after a switch the old file is complete, so one read drains it.
        switched = writer_has_switched(log_path, log)
        copy_new_lines(log, out)
        if switched:
            log = log_path.open("rb")
""")

shipper.write_text(code)
PY
