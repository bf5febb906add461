"""A scripted stand-in for a model. Its seed decides whether it slips."""

import csv
import os
import random
from pathlib import Path

slips = random.Random(os.environ.get("SEATRIAL_SEED")).random() < 0.3

loans = csv.DictReader(Path("/app/loans.csv").read_text().splitlines())
due = [loan for loan in loans if loan["due"] < "2025-03-10"]
overdue = due if slips else [loan for loan in due if not loan["returned"]]
Path("/app/overdue.txt").write_text("\n".join(loan["id"] for loan in overdue))
