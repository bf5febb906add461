import unittest
from pathlib import Path

OUTPUT = Path("/app/answer.txt")


class Answer(unittest.TestCase):
    def test_the_account_is_named(self):
        self.assertTrue(OUTPUT.is_file(), f"{OUTPUT} was not written")
        self.assertIn("jenkins", OUTPUT.read_text())
