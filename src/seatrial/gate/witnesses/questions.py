"""Questions for the author, each about a kind of input that the instruction leaves open."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.files import write_json
from seatrial._util.hashes import hash_text
from seatrial.gate.witnesses.inputs import doubts
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.uses import outcome_text
from seatrial.results import bucket
from seatrial.settings import Settings
from seatrial.trial.result_cache import entry_folder

_SHOWN = 200


@dataclass(frozen=True)
class Question:
    id: str
    why: str
    """The question itself."""
    input: str
    expected: str
    """What the solution gives for that input."""
    sentence: str
    """For the instruction, if the answer is yes."""

    @property
    def text(self) -> str:
        return f"{self.why} For {cut(self.input)}, your solution gives {cut(self.expected)}."


def questions_of(choices: Iterable[Choice]) -> list[Question]:
    """Also those that the author has answered with a yes."""
    edges = (one for one in choices if one.probe.origin)
    groups = bucket(edges, lambda one: doubts.question_id(one.probe.use.subject, one.probe.kind))
    return [_question(name, alike) for name, alike in groups.items()]


def is_a_question(name: str) -> bool:
    return bool(re.fullmatch(rf"question:[^:]+:({'|'.join(doubts.KINDS)})", name))


def cut(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"


def remember(task_path: Path, questions: Iterable[Question], settings: Settings) -> None:
    """So that a later yes can offer its sentence."""
    if new := {question.id: question.sentence for question in questions}:
        with suppress(OSError):
            write_json(_file(task_path, settings), asked(task_path, settings) | new)


def asked(task_path: Path, settings: Settings) -> dict[str, str]:
    """The sentence of each question that was put about this task."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_file(task_path, settings).read_bytes()))
    return {}


def _file(task_path: Path, settings: Settings) -> Path:
    return entry_folder(settings) / f"questions-{hash_text(str(task_path.resolve()))[:32]}"


def _question(name: str, alike: Sequence[Choice]) -> Question:
    probe = min(alike, key=lambda one: (not one.got, len(one.probe.use.text))).probe
    labels = sorted({doubt.label for one in alike for doubt in one.probe.origin})
    example, result = probe.use.text, outcome_text(probe.expected)
    sentence = doubts.sentence(probe.kind, labels, cut(example), cut(result))
    return Question(name, doubts.question_text(probe.kind, labels), example, result, sentence)
