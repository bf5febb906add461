"""What is said to a model, and the form that its reply must take."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

Message = Mapping[str, str]

_BYTES_IN_A_TOKEN = 4
_WRAPPED = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?(.*)```|(.*))\s*", re.DOTALL)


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
    """Raises `ValueError`. Some endpoints wrap the JSON in a code block, or put thoughts first."""
    wrapped = _WRAPPED.fullmatch(text)
    assert wrapped, "the pattern's last branch matches anything"
    try:
        return form.model_validate_json(wrapped[1] or wrapped[2] or "")
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"][:1])
        raise ValueError(f"{where}{first['msg']}, in {json.dumps(text[:120])}") from error
