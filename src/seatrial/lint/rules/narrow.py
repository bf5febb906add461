"""Rules about tests that reject a valid way of doing the task."""

import re
from collections.abc import Iterator

from seatrial.lint.alignment.stated import is_agents_work, is_source
from seatrial.lint.alignment.stated_paths import base_name
from seatrial.lint.facts.observations import HOLE, Fact, longest_known, shown
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule

_NOTHING_ELSE = (
    r"\b(no|any|not \w+) (other|extra|additional|stray|leftover|temporary) (\w+ )?(files?|entries)"
    r"|\b(only|exactly|just)\b[^.]{0,40}\bfiles?\b|nothing else|contains? (only|exactly)"
    r"|\b(move|leave|delete|remove|rename)\b"  # The listing is then the answer.
)
# Every program in the language has these.
_SYNTAX = set(
    """
    def import from class function func fn package return main int include select print bin usr env
    python python3 bash sh end
    """.split()
)


@rule("alignment", "warning", merges=True)
def source_search(stage: Stage) -> Iterator[Hit]:
    """The tests search the agent's source for text that the instruction never asks for.

    Another method that works fails, and a comment with the right word passes. It is a note
    unless the solution brought the text in, since it may be a name that every solution needs.

    Bad `solution/solve.sh`:

        echo 'import csv; rows = csv.DictReader(open("/app/orders.csv"))' > /app/total.py

    Bad `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum.

    Bad `tests/test_outputs.py`:

        def test_method():
            assert "csv.DictReader" in open("/app/total.py").read()

    Good `tests/test_outputs.py`:

        import subprocess

        def test_sum():
            assert subprocess.check_output(["python", "/app/total.py"]) == b"1250\\n"
    """
    solution = stage.solution.text.lower()
    for fact in stage.seen.of("text"):
        text = longest_known(fact.value)[:80]
        if _is_about_source(stage, fact) and not _has_all(stage.told.text, _words(text)):
            message = f'The tests search {fact.origin} for "{text}", which is never asked for.'
            advice = "Test what the code does, or state the method."
            is_given = stage.hides_code or stage.image.where(text)
            is_a_choice = text.lower() in solution and not is_given
            yield Hit(fact.place, text, message, advice, None if is_a_choice else "note")


@rule("alignment", "note")
def unstated_ban(stage: Stage) -> Iterator[Hit]:
    """The tests refuse source code that has some text, and the instruction never bars it.

    An honest solution that uses it, even in a comment, fails. This is a note because such lists
    also hold words that only a cheat would use.

    Bad `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum.

    Bad `tests/test_outputs.py`:

        def test_method():
            assert "pandas" not in open("/app/total.py").read()

    Good `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum. Do not use pandas.
    """
    unstated = [
        fact
        for fact in stage.seen.of("ban")
        if _is_about_source(stage, fact) and not _has_all(stage.told.text, _words(fact.value))
    ]
    for fact in unstated[:1]:
        banned = list(dict.fromkeys(f'"{shown(other.value)[:40]}"' for other in unstated))
        listed = ", ".join(banned[:6]) + (f" and {len(banned) - 6} more" if banned[6:] else "")
        message = f"The tests refuse {fact.origin} if it has {listed}, unknown to the agent."
        yield Hit(fact.place, "", message, "List them in the instruction, or test behaviour.")


@rule("alignment", "warning", merges=True)
def exact_listing(stage: Stage) -> Iterator[Hit]:
    """The tests compare a folder's whole listing, and the instruction never bars other files.

    A build product, a backup or `__pycache__` fails a right solution.

    Bad `tests/test_outputs.py`:

        import os

        def test_files():
            assert sorted(os.listdir("/app")) == ["orders.csv", "summary.json"]

    Good `tests/test_outputs.py`:

        import os

        def test_files():
            assert "summary.json" in os.listdir("/app")
    """
    for fact in stage.seen.of("listing"):
        folder = shown(fact.value)
        sentences = (piece.text for piece in stage.told.pieces)
        bars = (text for text in sentences if re.search(_NOTHING_ELSE, text.lower()))
        # A bar that names only another folder does not cover this one.
        is_barred = any(
            re.search(rf"/{re.escape(base_name(folder))}\b(?!/\w+\b(?!\.\w))|^[^/]*$", bar)
            for bar in bars
        )
        if is_agents_work(stage, fact.origin) and not is_barred and HOLE not in fact.value:
            message = f"The tests demand an exact listing of {folder}, so any extra file fails."
            advice = "Check for the files that matter, or say that no others may be left."
            yield Hit(fact.place, folder, message, advice)


def _is_about_source(stage: Stage, fact: Fact) -> bool:
    return is_source(fact.file or "") and is_agents_work(stage, fact.origin)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w\w+", text.lower())) - _SYNTAX


def _has_all(text: str, words: set[str]) -> bool:
    lower = text.lower()
    return all(word in lower for word in words)
