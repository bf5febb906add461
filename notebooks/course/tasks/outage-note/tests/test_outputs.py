import unittest
from pathlib import Path

OUTPUT = Path("/app/note.md")


class Note(unittest.TestCase):
    def test_the_note_gives_the_cause(self):
        self.assertTrue(OUTPUT.is_file(), f"{OUTPUT} was not written")
        self.assertIn("certificate", OUTPUT.read_text())
