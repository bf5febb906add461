import json
import unittest
from pathlib import Path

TOTALS = {"rent": 82000, "food": 12215, "travel": 9350, "books": 1899}


class Spending(unittest.TestCase):
    def test_the_report(self):
        report = json.loads(Path("/app/spending.json").read_text())
        self.assertEqual(report["totals"], TOTALS)
        self.assertEqual(report["row_count"], 7)
