"""What is said to a model, and the form that its reply must take."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

Message = Mapping[str, str]

_BYTES_IN_A_TOKEN = 4
_OBJECT_OR_END_OF_THOUGHTS = re.compile(r'\{\s*"|</(?:think|thinking|thought)>')
_OPENS_A_BLOCK = re.compile(r"(?:^|\n|```\w*|</\w+>)[ \t]*\Z")


class ReplyForm(BaseModel):
    """The fields of a reply. A model fills them in order, so a reason comes before a verdict."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False}, defer_build=True)


F = TypeVar("F", bound=ReplyForm)


@dataclass(frozen=True)
class Question:
    messages: tuple[Message, ...]
    form: type[ReplyForm]
    temperature: float = 0
    repeat: int = 0
    """Tells repeats of one question apart in the cache."""

    @property
    def tokens(self) -> int:
        """An estimate, since an endpoint does not share its tokeniser."""
        return sum(len(m["content"].encode()) for m in self.messages) // _BYTES_IN_A_TOKEN + 1

    @property
    def is_a_follow_up(self) -> bool:
        return any(message["role"] == "assistant" for message in self.messages)

    @property
    def words(self) -> int:
        return sum(len(message["content"].split()) for message in self.messages)


@cache
def prompt(name: str) -> str:
    return files("seatrial.models").joinpath(f"prompts/{name}.txt").read_text("utf-8").strip()


@cache
def schema_of(form: type[ReplyForm]) -> dict[str, Any]:
    return form.model_json_schema()


def said(role: str, text: str) -> Message:
    return {"role": role, "content": text.encode(errors="replace").decode()}


def fenced(name: str, text: str) -> str:
    """Text between markers that it cannot hold, and so cannot close early."""
    tag = f"{name}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def parse_reply(text: str, form: type[F]) -> F:
    """Raises `ValueError`. An endpoint that ignores the form may send thoughts and prose too."""
    answers: list[F] = []
    problem = "no JSON object"
    for candidate in _objects_in(text):
        try:
            answers.append(form.model_validate_json(candidate))
        except ValidationError as error:
            first = error.errors()[0]
            problem = "".join(f"{part}: " for part in first["loc"][:1]) + first["msg"]
    if answers and all(answer == answers[0] for answer in answers):
        return answers[0]
    # One of several may be quoted from the text under judgement, so none is picked.
    raise ValueError(
        f"{'answers that differ' if answers else problem}, in {json.dumps(text[:120])}"
    )


def _objects_in(text: str) -> list[str]:
    """The JSON objects after any thoughts, but not one that is quoted within a sentence."""
    found: list[str] = []
    position, last = 0, len(text.rstrip())
    while mark := _OBJECT_OR_END_OF_THOUGHTS.search(text, position):
        start, position = mark.span()
        if mark[0].startswith("<"):
            found.clear()
            continue
        with suppress(ValueError, RecursionError):
            position = json.JSONDecoder().raw_decode(text, start)[1]
            if position == last or _OPENS_A_BLOCK.search(text[max(0, start - 40) : start]):
                found.append(text[start:position])
    return found
