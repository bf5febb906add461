import unittest
from pathlib import Path

OUTPUT = Path("/app/overdue.txt")
OVERDUE = ["L317", "L468", "L583"]


class Overdue(unittest.TestCase):
    def test_the_list(self):
        listed = OUTPUT.read_text().split() if OUTPUT.exists() else []
        self.assertEqual(sorted(listed), OVERDUE)
