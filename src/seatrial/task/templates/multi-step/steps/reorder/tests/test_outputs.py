"""The right order for workdir/stock.csv. It never reads the agent's work from the first step."""

import json
from pathlib import Path

OUTPUT = Path("/app/reorder.json")


def test_only_the_shortfalls_are_ordered():
    assert not OUTPUT.is_symlink(), f"{OUTPUT} is a link, not a regular file"
    assert OUTPUT.is_file(), f"{OUTPUT} was not written"
    assert json.loads(OUTPUT.read_bytes()) == {"rope": 13, "lantern": 11, "chart": 4}
