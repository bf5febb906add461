"""The ways in which an input can go beyond what is known to be valid, and how to ask about each."""

from collections.abc import Sequence
from typing import NamedTuple


class Doubt(NamedTuple):
    kind: str
    label: str = ""
    """The part of the input that it is about."""


MALFORMED = Doubt("malformed")
"""It breaks the input's structure, or the instruction rules it out. Nobody is asked."""

# Each completes both "Can LABEL ...?" and "LABEL may ...".
_OF_THE_INPUT = {
    "empty": "be empty",
    "zero": "be zero",
    "negative": "be negative",
    "small": "be much smaller than in the tests",
    "large": "be much larger than in the tests",
    "short": "hold only one item",
    "characters": "hold other kinds of character than in the tests",
    "spacing": "have spaces at its ends, or several in a row",
    "repeats": "hold the same item twice",
    "unsorted": "be out of order",
    "order": "exceed the value that bounds it in every test",
    "lengths": "differ in length from what it goes with",
    "absent": "be missing from what it is looked up in",
}
_OF_THE_RESULT = {
    "unusual": "Is the result fixed where it is of a kind that no test has?",
    "ties": "Is it fixed how ties are broken?",
    "choice": "Is only one result right?",
}
KINDS = (*_OF_THE_INPUT, *_OF_THE_RESULT)


def question_id(subject: str, kind: str) -> str:
    return f"question:{subject}:{kind}"


def question_text(kind: str, labels: Sequence[str]) -> str:
    if kind in _OF_THE_RESULT:
        return _OF_THE_RESULT[kind]
    return f"Can {' or '.join(labels)} {_OF_THE_INPUT[kind]}?"


def sentence(kind: str, labels: Sequence[str], example: str, result: str) -> str:
    """For the instruction, once the answer is yes."""
    if kind in _OF_THE_RESULT:
        return f"`{example}` gives {result}."
    what = _OF_THE_INPUT[kind].replace(" than in the tests", "").replace(" in every test", "")
    subject = " and ".join(labels)
    return f"{subject[:1].upper()}{subject[1:]} may {what}: `{example}` gives {result}."
