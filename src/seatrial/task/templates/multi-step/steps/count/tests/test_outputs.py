"""The right totals for environment/sales.csv. Change the two together."""

import json
from pathlib import Path

OUTPUT = Path("/app/sold.json")


def test_each_product_has_its_total():
    assert not OUTPUT.is_symlink(), f"{OUTPUT} is a link, not a regular file"
    assert OUTPUT.is_file(), f"{OUTPUT} was not written"
    sold = json.loads(OUTPUT.read_bytes())
    assert sold == {"rope": 21, "anchor": 2, "lantern": 13, "compass": 4, "chart": 5}
