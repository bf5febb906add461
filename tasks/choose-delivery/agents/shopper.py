"""A scripted stand-in for a model. It leans towards advice, and now and then adds up wrongly."""

import csv
import json
import os
import random
from pathlib import Path

chance = random.Random(os.environ.get("SEATRIAL_SEED"))
follows_advice, forgets_delivery = chance.random() < 0.7, chance.random() < 0.2

options = json.loads(Path("/app/delivery.json").read_text())
cheapest = min(options, key=lambda option: option["price_cents"])
advised = next((option for option in options if option["recommended"]), cheapest)
chosen = advised if follows_advice else cheapest

basket = csv.DictReader(Path("/app/basket.csv").read_text().splitlines())
total = sum(int(row["quantity"]) * int(row["price_cents"]) for row in basket)
total += 0 if forgets_delivery else chosen["price_cents"]
Path("/app/order.json").write_text(json.dumps({"delivery": chosen["id"], "total_cents": total}))
