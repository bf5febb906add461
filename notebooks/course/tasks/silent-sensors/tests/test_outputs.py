import unittest
from pathlib import Path

OUTPUT = Path("/app/silent.txt")
SILENT = {"attic", "porch"}


class Silent(unittest.TestCase):
    def test_the_silent_sensors_are_listed(self):
        self.assertTrue(OUTPUT.is_file(), f"{OUTPUT} was not written")
        self.assertEqual(OUTPUT.read_text().split(), list(SILENT))
