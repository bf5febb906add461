"""Whether the agent can see the inputs that the tests give its program.

Only then could it deliver a program that knows the outputs for those inputs alone.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from seatrial._util import pysource
from seatrial._util.tree import is_within
from seatrial.gate.deliverables.facts import TaskFacts

MAX_RECORDED = 1 << 16
"""How many bytes of each file that the program reads are compared."""

_HOLDS_CASES = re.compile(r"(?i)test|example|case|sample|input|readme")
_OPTION = re.compile(r"^--?[A-Za-z][\w-]*=?")


def are_seen(facts: TaskFacts, events: Iterable[Sequence[Any]]) -> bool:
    """``events`` are a recording's. A program that takes no input at all hides nothing."""
    given = [piece for event in events for piece in _pieces(event)]
    hidden = {_words(text) for path, text in given if not _is_in_the_image(facts, path, text)}
    if hidden == {_words("")} and all(not text.strip() for _, text in given):
        return False  # A file that starts empty gets its contents later.
    told = _words(facts.instruction)
    untold = [words for words in hidden if words.strip() and words not in told]
    # In one place, since a few small numbers can each be found in some file or other.
    return not untold or any(all(w in text for w in untold) for text in _lists_of_cases(facts))


def tests_are_seen(facts: TaskFacts) -> bool:
    """Whether the image has a copy of all that the test script runs or reads."""
    in_image = {entry.data for entry in facts.survey.files.values()}
    own = [entry.data for entry in facts.tests if entry.data and entry.path != "test.sh"]
    return bool(own) and in_image.issuperset(own)


def _pieces(event: Sequence[Any]) -> Iterator[tuple[str, str]]:
    """Each input as text, with its path if it is a file."""
    match event:
        case ("start", list(words)):
            values = (_OPTION.sub("", str(word)) for word in words)
            # A file that a path names is recorded by itself, or else it is an output.
            yield from (("", value) for value in values if value and not _is_a_path(value))
        case ("given", str(path), bytes(data)):
            yield path, data.decode(errors="replace")
        case ("call", _, str(arguments), _):
            yield from ((text if _is_a_path(text) else "", text) for text in _arguments(arguments))


def _is_a_path(text: str) -> bool:
    return bool(re.fullmatch(r"\.{0,2}/[\w./ -]+|[\w./-]+\.[a-z]{2,5}", text))


def _arguments(call: str) -> list[str]:
    with suppress(ValueError, SyntaxError, TypeError, RecursionError):
        positional, named = pysource.literal(call)
        return [str(value) for value in (*positional, *named.values())]
    return [call]


def _is_in_the_image(facts: TaskFacts, path: str, text: str) -> bool:
    if not path:
        return False
    survey = facts.survey
    if path == text:  # A folder, or a file that a function was told to read.
        return any(is_within(known, path) for known in (*survey.files, *survey.unread))
    starts = (entry.data[:MAX_RECORDED] for entry in survey.files.values())
    return path in survey.unread or any(data.decode(errors="replace") == text for data in starts)


def _lists_of_cases(facts: TaskFacts) -> Iterator[str]:
    stems = [posixpath.basename(file.path).partition(".")[0] for file in facts.programs]
    for path, entry in facts.survey.files.items():
        if _HOLDS_CASES.search(path) or any(stem.encode() in entry.data for stem in stems):
            yield _words(entry.data.decode(errors="replace"))


def _words(text: str) -> str:
    """The same however a value is written out: as JSON, as code, or in a sentence."""
    words = re.findall(r"-?[^\W_]+", re.sub(r"\\[nrt]", " ", text.lower()))
    return f" {' '.join(words)} "
