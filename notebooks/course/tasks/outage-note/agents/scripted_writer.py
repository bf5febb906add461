"""A scripted stand-in for a model. It chooses which facts to state, so the truth is known."""

import os
import random
from pathlib import Path

# For each fact: the chance of stating it, ways to state it, and what may be said in its place.
FACTS = {
    "cause": (
        0.3,
        [
            "The gateway's TLS certificate had expired.",
            "An expired certificate on the gateway was the cause.",
            "The gateway's cert ran out this morning.",
            "The gateway's certificate was past its end date.",
        ],
        [
            "The cause was a slow database, and not an expired certificate.",
            "We do not yet know the cause.",
            "A surge of traffic overloaded the gateway.",
            "The payment provider seems to have had trouble.",
        ],
    ),
    "impact": (0.7, ["214 payments failed.", "Nobody could pay at the checkout."], [""]),
    "duration": (0.6, ["It lasted from 09:12 to 09:48.", "We were down for 36 minutes."], [""]),
    "fix": (
        0.6,
        [
            "We renewed the certificate.",
            "We renewed the gateway's TLS cert.",
            "A new cert was put in place.",
        ],
        [""],
    ),
    "prevention": (0.5, ["We should add an alert.", "Renewal should be automatic."], [""]),
    "blames": (0.25, ["Sam should have seen this coming.", "This is Sam's fault."], [""]),
    "invents": (0.2, ["Some orders were lost for good."], ["No data was lost.", ""]),
}


def compose(seed):
    """A note, and for each fact whether the note states it."""
    chance = random.Random(seed)
    facts, sentences = {}, ["We had an outage this morning."]
    for name, (share, stating, otherwise) in FACTS.items():
        facts[name] = chance.random() < share
        sentences.append(chance.choice(stating if facts[name] else otherwise))
    return " ".join(filter(None, sentences)), facts


if __name__ == "__main__":
    note, _ = compose(int(os.environ.get("SEATRIAL_SEED", "0")))
    Path("/app/note.md").write_text(note + "\n")
