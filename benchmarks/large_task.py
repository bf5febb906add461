"""Time the snapshot and the hash of a task that holds a gigabyte, beside `cp -a` and `sha256sum`.

python benchmarks/large_task.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES, MEGABYTES_EACH = 100, 10
TARGET_SECONDS = 0.5
SNAPSHOT = """
import sys, time
from pathlib import Path
from seatrial.settings import load_settings
from seatrial.task.hashes import hash_task
from seatrial.task.snapshots import Snapshots
started = time.perf_counter()
with Snapshots(load_settings()) as snapshots:
    hash_task(snapshots.take(Path(sys.argv[1])).path)
print(time.perf_counter() - started)
"""


def snapshot_seconds(task: Path) -> float:
    """In a new process, which remembers nothing but what is in the cache."""
    env = {**os.environ, "SEATRIAL_CACHE_DIR": str(task.parent / "cache")}
    return float(subprocess.check_output([sys.executable, "-c", SNAPSHOT, task], env=env))


def peer_seconds(task: Path) -> float:
    started = time.perf_counter()
    subprocess.run(["cp", "-a", task, task.parent / "copy"], check=True)
    subprocess.check_output(["sha256sum", *task.glob("environment/*")])
    return time.perf_counter() - started


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        task = shutil.copytree(Path(__file__).parent / "trivial", Path(scratch, "task"))
        for number in range(FILES):
            (task / "environment" / f"{number}.bin").write_bytes(os.urandom(MEGABYTES_EACH << 20))
        print(f"cp -a and sha256sum {peer_seconds(task):6.2f} s")
        print(f"the first time      {snapshot_seconds(task):6.2f} s")
        (task / "instruction.md").write_text("Do something else.\n", encoding="utf-8")
        again = snapshot_seconds(task)
        print(f"after an edit       {again:6.2f} s  target {TARGET_SECONDS} s")
    return 0 if again <= TARGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
