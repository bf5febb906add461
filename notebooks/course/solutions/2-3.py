import json
import unittest
from pathlib import Path

OUTPUT = Path("/app/spending.json")
TOTALS = {"rent": 82000, "food": 12215, "travel": 9350, "books": 1899}


class Spending(unittest.TestCase):
    def test_the_report(self):
        self.assertTrue(OUTPUT.is_file(), f"{OUTPUT} was not written")
        report = json.loads(OUTPUT.read_text())
        self.assertEqual(report["totals"], TOTALS)
        self.assertEqual(report["row_count"], 7)
