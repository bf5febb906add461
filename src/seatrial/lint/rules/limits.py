"""Rules about limits and conditions that the tests enforce and the instruction never sets."""

import math
import re
from collections.abc import Iterator

from seatrial.lint.alignment.stated import LEAVE_ALONE, is_agents_work, is_input
from seatrial.lint.facts.observations import HOLE, Fact, shown
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule

# A bound on anything else is mostly a loose way of checking the answer.
_QUALITY = re.compile(
    r"(?i)(^|_)(accuracy|acc|precision|recall|f1|auc|r2|rmse|mse|mae|mape|loss|speed_?up|coverage"
    r"|throughput|latency|psnr|ssim|bleu|iou|wer|perplexity|improvement)($|_)"
)
_LOWER_IS_BETTER = re.compile(r"(?i)mse|mae|mape|loss|latency|wer|perplexity")
# Percentages, milliseconds, minutes and kilobytes.
_UNITS = (1, 100, 0.01, 1000, 0.001, 60, 1 / 60, 1024, 1 / 1024)
_PRECISION = r"toleran|within|precision|accura|round|decimal|±|signific"
_ORDER = (
    r"sort|order(ed|ing)|\b(in|by|same|any|original)( \w+){0,3} order\b(?! ids?\b)|ascending"
    r"|descending|alphabetic|lexico|chronolog|rank|creas|monoton|sequen|\btop\b"
    r"|(high|low|larg|small|earli|old|new)est (to|first)"
)


@rule("alignment", "warning", merges=True)
def unstated_threshold(stage: Stage) -> Iterator[Hit]:
    """The tests set a bar for quality, such as accuracy or speed-up, that is never stated.

    The agent cannot know when it has done enough. A range around the right answer is not a bar,
    and neither is a bar that is looser than a stated one.

    Bad `instruction.md`:

        Train a model, and write its `accuracy` to `/app/summary.json`.

    Bad `tests/test_outputs.py`:

        import json

        def test_accuracy():
            assert json.load(open("/app/summary.json"))["accuracy"] >= 0.93

    Good `instruction.md`:

        Train a model to 93% or better, and write its `accuracy` to `/app/summary.json`.
    """
    for fact, name in quality_bars(stage):
        is_stated = _states(stage, float(fact.value)) or _has_stricter_bar(stage, name, fact)
        if not is_stated and is_agents_work(stage, fact.origin):
            bar = f"{name} {fact.how} {fact.value}"
            message = f"The tests demand {bar}, but the instruction sets no such bar."
            yield Hit(fact.place, name, message, "State the bar in the instruction.")


@rule("alignment", "warning", merges=True)
def unstated_tolerance(stage: Stage) -> Iterator[Hit]:
    """The tests allow less error than the instruction's rounding or tolerance brings.

    An answer that is as exact as was asked fails. If the instruction says nothing about precision,
    a tight tolerance is a note.

    Bad `instruction.md`:

        Write the mean as `total` to `/app/summary.json`, rounded to 2 decimal places.

    Bad `tests/test_outputs.py`:

        import json

        def test_mean():
            assert abs(json.load(open("/app/summary.json"))["total"] - 1250 / 3) < 0.0001

    Good `instruction.md`:

        Write the mean as `total` to `/app/summary.json`, to within 0.0001.
    """
    for fact in stage.seen.of("tolerance"):
        limit = float(fact.value)
        if _states(stage, limit) or not is_agents_work(stage, fact.origin):
            continue
        doing = f"The tests allow {fact.how} errors of up to {fact.value}"
        advice = "State the tolerance in the instruction, or loosen it."
        if looser := _looser_precision(stage, fact):
            yield Hit(fact.place, fact.value, f"{doing}, but the instruction {looser}.", advice)
        elif limit <= 0.01 and not stage.told.says(_PRECISION):
            message = f"{doing}, and the instruction asks for no precision."
            yield Hit(fact.place, fact.value, message, advice, "note")


@rule("alignment", "warning", merges=True)
def unstated_deadline(stage: Stage) -> Iterator[Hit]:
    """The tests time the agent's work against a limit that is never stated.

    A right but slower solution fails. A limit of over 10 seconds is a note, and so is a timeout of
    5 seconds or less on its program.

    Bad `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum.

    Bad `tests/test_outputs.py`:

        import subprocess, time

        def test_speed():
            start = time.time()
            subprocess.run(["python", "/app/total.py"], check=True)
            assert time.time() - start < 2

    Good `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum within 2 seconds.
    """
    if not (deadlines := stage.seen.of("deadline")):
        return
    stated = min(_durations(stage.told.text), default=math.inf)
    for fact in deadlines:
        seconds, is_timeout = float(fact.value), fact.how == "timeout"
        is_generous = is_timeout and seconds > 5 and stated == math.inf
        if seconds < stated and not is_generous and not _states(stage, seconds, (1, 1000)):
            gap = "sets no time limit" if stated == math.inf else f"allows {stated:g} s"
            message = f"The tests give the agent's work {fact.value} s, but the instruction {gap}."
            advice = "Give the same limit in the instruction and the tests."
            is_mild = is_timeout or (seconds > 10 and stated == math.inf)
            yield Hit(fact.place, fact.value, message, advice, "note" if is_mild else None)


@rule("alignment", "warning", merges=True)
def unstated_order(stage: Stage) -> Iterator[Hit]:
    """The tests demand sorted output, and the instruction says nothing about order.

    The right items in another order fail.

    Bad `instruction.md`:

        Write the customers' names to `/app/summary.json`, as `{"names": [...]}`.

    Bad `tests/test_outputs.py`:

        import json

        def test_names():
            names = json.load(open("/app/summary.json"))["names"]
            assert names == sorted(names)

    Good `instruction.md`:

        Write the customers' names, sorted, to `/app/summary.json`, as `{"names": [...]}`.
    """
    for fact in stage.seen.of("order"):
        if fact.origin and is_agents_work(stage, fact.origin) and not stage.told.says(_ORDER):
            key = shown(fact.value)
            what = f'"{key}" in {fact.origin}' if key else str(fact.origin)
            message = (
                f"The tests demand that {what} is in order, but the instruction asks for none."
            )
            # What a function returns for a sorted input may be sorted by chance.
            by_chance = fact.how == "expected" and fact.origin.kind != "file"
            advice = "State the order, or accept any."
            yield Hit(fact.place, key or what, message, advice, "note" if by_chance else None)


@rule("alignment", "note", merges=True)
def unstated_checksum(stage: Stage) -> Iterator[Hit]:
    """The tests demand that a starter file is unchanged, and the instruction never says so.

    An agent that tidies its input, or adds a test, fails with a right answer. This is a note
    because few agents have a reason to.

    Bad `tests/test_outputs.py`:

        import hashlib

        def test_input():
            digest = hashlib.sha256(open("/app/orders.csv", "rb").read()).hexdigest()
            assert digest == "9f86d081884c7d659a2feaa0c55ad015"

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`. Do not change `/app/orders.csv`.
    """
    for fact in stage.seen.of("checksum", "comparison"):
        path = fact.origin.name if fact.origin else ""
        if path not in stage.image.files or not is_input(stage, path):
            continue
        copy = stage.tests.files.get(fact.value) if fact.how == "whole" else None
        has_pristine_copy = copy and stage.sources.are_same(copy, stage.image.files[path].name)
        if (fact.kind == "checksum" or has_pristine_copy) and not stage.told.says(LEAVE_ALONE):
            message = f"The tests demand that {path} is unchanged, but the instruction never does."
            yield Hit(fact.place, path, message, "Say so, or grade from a copy in tests/.")


def _states(stage: Stage, number: float, units: tuple[float, ...] = _UNITS) -> bool:
    return any(
        math.isclose(number * unit, stated) for unit in units for stated in stage.told.numbers
    )


def quality_bars(stage: Stage) -> Iterator[tuple[Fact, str]]:
    """The one-sided bounds on a measure of quality, each with the measure's name."""
    bounds = [fact for fact in stage.seen.of("bound") if float(fact.value) not in (0, 1, -1, 100)]
    for fact in bounds:
        name = next(filter(_QUALITY.search, fact.keys), None)
        ways = {b.how[0] for b in bounds if (b.origin, b.keys) == (fact.origin, fact.keys)}
        if name and len(ways) == 1 and _is_a_bar(name, fact):
            yield fact, name


def _is_a_bar(name: str, fact: Fact) -> bool:
    """As opposed to a check for nonsense, or one on a length."""
    if fact.keys[-1] == HOLE:
        return False
    if _LOWER_IS_BETTER.search(name):
        return fact.how.startswith("<")
    return fact.how.startswith(">") and float(fact.value) > 0.5


def _has_stricter_bar(stage: Stage, name: str, fact: Fact) -> bool:
    """Whether a sentence about the same measure asks for at least as much."""
    measures, limit = [found[1].lower() for found in _QUALITY.findall(name)], float(fact.value)
    prose = [piece.text.lower() for piece in stage.told.pieces if piece.kind != "code"]
    about = " ".join(text for text in prose if measures[0] in text)
    numbers = {float(number) for number in re.findall(r"(?<![\w.])\d+\.?\d*", about)} - {0, 1}
    bars = [number / 100 if limit < 1 < number else number for number in numbers]
    return any(bar <= limit if fact.how.startswith("<") else bar >= limit for bar in bars)


def _looser_precision(stage: Stage, fact: Fact) -> str | None:
    """What the instruction allows, if that is more than the tests do."""
    text, limit = stage.told.text.lower(), float(fact.value)
    if fact.how == "relative":
        percents = re.findall(r"(?:within|tolerance of|±)\W*(\d+\.?\d*) ?%", text)
        tightest = min(map(float, percents), default=0)
        return f"allows {tightest:g}%" if limit < tightest / 100 else None
    places = max(map(int, re.findall(r"\b(\d)\W{0,3}(?:decimal|digits? after)", text)), default=99)
    # The tests may compare with a value that is itself rounded, unless they show that it is not.
    code = stage.tests.texts.get(fact.place.file, "")
    is_exact = "round" not in code and re.search(rf"\.\d{{{places + 1},}}.*[<,]|\w ?/ ?\w.*<", code)
    return f"rounds to {places} decimal places" if is_exact and limit < 10**-places / 2 else None


def _durations(text: str) -> list[float]:
    text = re.sub(
        r"(?i)\b(?:half an?|(an?|one))(?= (second|minute))", lambda m: "1" if m[1] else "0.5", text
    )
    found = re.findall(r"(?i)(\d+\.?\d*)[ -]?(ms|mil|s\b|sec|min)", text)
    seconds = {"ms": 0.001, "mil": 0.001, "min": 60}
    return [float(number) * seconds.get(unit.lower(), 1) for number, unit in found]
