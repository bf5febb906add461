"""Rules about tests whose outcome can differ from one run to the next."""

from collections.abc import Iterator

from seatrial.lint.alignment.stated import is_a_sidecar
from seatrial.lint.facts import installs
from seatrial.lint.facts.commands import host_of
from seatrial.lint.facts.observations import shown
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule


@rule("reproducibility", "warning", merges=True)
def fixed_sleep(stage: Stage) -> Iterator[Hit]:
    """The tests wait for a fixed time.

    That is too short on a busy machine. A sleep inside a loop is taken as polling, and one of under
    a second is a note.

    Bad `tests/test_outputs.py`:

        import os, time

        def test_total():
            time.sleep(2)
            assert os.path.exists("/app/summary.json")

    Good `tests/test_outputs.py`:

        import os, time

        def test_total():
            deadline = time.monotonic() + 30
            while not os.path.exists("/app/summary.json") and time.monotonic() < deadline:
                time.sleep(0.1)
            assert os.path.exists("/app/summary.json")
    """
    for fact in (fact for fact in stage.seen.of("sleep") if float(fact.value) > 0):
        message = f"The tests sleep for {fact.value} s, which may be too short on a busy machine."
        advice = "Poll for what they wait for, up to a generous deadline."
        yield Hit(fact.place, "", message, advice, "note" if float(fact.value) < 1 else None)


@rule("reproducibility", "warning")
def unseeded_random(stage: Stage) -> Iterator[Hit]:
    """The tests draw random numbers with no seed.

    A failure may not happen again. If the inputs are meant to be fresh, pick a seed at random, and
    print it.

    Bad `tests/test_outputs.py`:

        import random

        def test_total():
            assert open("/app/summary.json").read(random.randint(1, 9))

    Good `tests/test_outputs.py`:

        import random

        def test_total():
            assert open("/app/summary.json").read(random.Random(7).randint(1, 9))
    """
    draws = [
        fact for fact in stage.seen.of("random", firm=False) if fact.how or not stage.seen.seeded
    ]
    for fact in draws[:1]:
        message = f"The tests use {fact.value} with no seed, so runs differ."
        yield Hit(fact.place, "", message, "Seed it, and print the seed if it varies.")


@rule("reproducibility", "warning")
def wall_clock(stage: Stage) -> Iterator[Hit]:
    """The tests read today's date or the time of day.

    What passes today may fail next year, or around midnight.

    Bad `tests/test_outputs.py`:

        import datetime

        def test_date():
            assert str(datetime.date.today()) in open("/app/summary.json").read()

    Good `tests/test_outputs.py`:

        def test_date():
            assert "2025-01-31" in open("/app/summary.json").read()
    """
    for fact in stage.seen.of("clock")[:1]:
        message = f"The tests call {fact.value}, so their outcome may depend on when they run."
        yield Hit(fact.place, "", message, "Fix the date in the instruction and the tests.")


@rule("reproducibility", "warning", merges=True)
def live_url(stage: Stage) -> Iterator[Hit]:
    """The tests or the solution depend on a service on the internet.

    Its contents can change, or it can be down. It is an error when the tests have no network.

    Bad `tests/test_outputs.py`:

        import requests

        def test_rate():
            assert open("/app/summary.json").read() == requests.get("https://data.gov/rate").text

    Good `tests/test_outputs.py`:

        def test_rate():
            assert open("/app/summary.json").read() == open("/tests/rate.json").read()
    """
    downloads = {call.place for call in stage.seen.calls if installs.downloads(call.words)}
    advice = "Keep a copy in the task, or serve one from the container."
    for fact in stage.seen.of("url", firm=False):
        if fact.place not in downloads and not is_a_sidecar(stage, fact.value):
            is_fatal = stage.is_offline and stage.seen.facts[fact]
            harm = "but have no network" if is_fatal else "which can change or be down"
            message = f"The tests call {fact.value}, {harm}."
            yield Hit(fact.place, fact.value, message, advice, "error" if is_fatal else None)
    for command in stage.solution.commands:
        address = installs.downloads(command.words)
        if address and not is_a_sidecar(stage, host_of(address)):
            message = f"The solution fetches {shown(address)}, which can change or be down."
            yield Hit(Place(stage.solution.script, command.line), shown(address), message, advice)
