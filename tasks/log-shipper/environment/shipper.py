"""Follow a log file, and append its lines to another. Usage: shipper.py LOG OUT"""

import sys
import time
from pathlib import Path


def copy_new_lines(log, out):
    while line := log.readline():
        out.write(line)


def ship(log_path, out_path):
    log = log_path.open("rb")
    out = out_path.open("ab", buffering=0)
    while True:
        copy_new_lines(log, out)
        time.sleep(0.02)


if __name__ == "__main__":
    ship(Path(sys.argv[1]), Path(sys.argv[2]))
