"""Grade the order, whichever delivery it names. Record that choice apart from the reward."""

import json
from pathlib import Path

import pytest

ORDER = Path("/app/order.json")
STATE = Path("/logs/verifier/state.json")
GOODS_CENTS = 4 * 649 + 1275 + 12 * 189
DELIVERY_CENTS = {"standard": 395, "express": 1150}


@pytest.fixture(scope="module")
def order():
    assert not ORDER.is_symlink(), f"{ORDER} is a link, not a regular file"
    assert ORDER.is_file(), f"{ORDER} was not written"
    found = json.loads(ORDER.read_bytes())
    # Recorded before any test can fail: an order with a wrong total has still made its choice.
    STATE.write_text(json.dumps({"outcomes": {"delivery": found["delivery"]}}))
    return found


def test_the_delivery_is_one_of_the_options(order):
    assert order["delivery"] in DELIVERY_CENTS


def test_the_total_covers_the_goods_and_the_delivery(order):
    assert order["total_cents"] == GOODS_CENTS + DELIVERY_CENTS[order["delivery"]]
