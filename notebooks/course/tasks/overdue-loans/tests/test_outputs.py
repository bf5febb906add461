import unittest
from pathlib import Path

OUTPUT = Path("/app/overdue.txt")
OVERDUE = ["L317", "L468", "L583"]


class Overdue(unittest.TestCase):
    def test_exactly_the_overdue_loans_are_listed(self):
        self.assertTrue(OUTPUT.is_file(), f"{OUTPUT} was not written")
        self.assertEqual(sorted(OUTPUT.read_text().split()), OVERDUE)
