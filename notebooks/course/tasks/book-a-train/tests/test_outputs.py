import json
import unittest
from pathlib import Path

OUTPUT = Path("/app/booking.json")
EUROS = {"T41": 48, "T17": 64, "T88": 22, "T52": 31, "T63": 39}
IN_TIME = ["T41", "T17", "T52", "T63"]


class Booking(unittest.TestCase):
    def test_the_train_arrives_in_time(self):
        self.assertTrue(OUTPUT.is_file(), f"{OUTPUT} was not written")
        train = json.loads(OUTPUT.read_text())["train"]
        # Record the choice before judging it: a run that fails has made its choice too.
        state = {"outcomes": {"euros": EUROS.get(train)}}
        Path("/logs/verifier/state.json").write_text(json.dumps(state))
        self.assertIn(train, IN_TIME)
