"""What an endpoint sent back: a reply, or the reason why there is none."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial.models.questions import F, Question, parse_reply

TOO_LONG = "ContextWindowExceededError"

TRANSIENT = (
    "ApiConnectionError",
    "ApiInternalServerError",
    "ApiRateLimitError",
    "ApiResponseStalledError",
)
_SAYS_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|too (long|large)|too many tokens|maximum.{0,30}tokens",
    re.IGNORECASE,
)


class ModelError(SeatrialError):
    """``kind`` is Harbor's name for the error, which decides whether a trial's reward counts."""

    retry_after: float | None = None

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind, self._message = kind, message

    def __str__(self) -> str:
        return self._message


@dataclass(frozen=True)
class Reply:
    text: str = ""
    problem: str | None = None
    """Why the text cannot be used."""
    input_tokens: int | None = None
    output_tokens: int | None = None

    def read(self, form: type[F]) -> F:
        """Raises `ValueError`, with a sentence that says why there is no answer."""
        if self.problem:
            raise ValueError(self.problem)
        try:
            return parse_reply(self.text, form)
        except ValueError as error:
            raise ValueError(f"The reply was malformed ({error}).") from error

    def tokens(self, question: Question) -> int:
        """As the endpoint counted them, or else an estimate."""
        return (self.input_tokens or question.tokens) + (self.output_tokens or len(self.text) // 4)


def read_reply(body: Any, question: Question) -> Reply:
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        text, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
        read, written = (_count(usage.get(key)) for key in ("prompt_tokens", "completion_tokens"))
        ending = choice.get("finish_reason")
    except (LookupError, TypeError, AttributeError):
        message = f"The endpoint sent no completion: {json.dumps(body):.200}. Check --base-url."
        raise ModelError("APIResponseValidationError", message) from None
    # A word is a token or more. Some servers drop the start of a long prompt, and say nothing.
    if read and read < question.words // 2:
        counted = f"The endpoint read only {read} tokens of {question.words} words"
        raise ModelError(TOO_LONG, f"{counted}, so it cut the text. Give it a larger context.")
    problem = None
    if refusal or ending == "content_filter":
        problem = f"The model refused: {refusal or 'a content filter stopped it.'!s:.300}"
    elif ending == "length":
        problem = "The reply was cut off. Raise SEATRIAL_REPLY_TOKENS, or the model's context."
    return Reply(text if isinstance(text, str) else json.dumps(text), problem, read, written)


def error_for_status(status: int, body: str, key_variable: str) -> ModelError:
    words = body
    with suppress(ValueError, LookupError, TypeError):
        words = str(json.loads(body)["error"]["message"])
    if status in (401, 403):  # Its words may hold a part of the key.
        message = f"The endpoint refused the key ({status}). Check {key_variable}."
        return ModelError("AgentAuthenticationError", message)
    if status == 404:
        kind, advice = "ModelNotFoundError", "Check the model's name, and --base-url."
    elif status == 402 or "insufficient_quota" in body:
        kind, advice = "ApiUsageLimitError", "Check the account's credit."
    elif status == 429:
        kind, advice = "ApiRateLimitError", "Make fewer calls at once, or rerun later."
    elif status == 413 or _SAYS_TOO_LONG.search(body):
        kind, advice = TOO_LONG, "The text is too long for this model, and was not cut."
    elif status >= 500 or status == 408:
        kind, advice = "ApiInternalServerError", "Rerun later."
    else:
        kind, advice = "BadRequestError", "Check the model's name and settings."
    words = " ".join(words.split())[:300].rstrip(".")
    return ModelError(kind, f"The endpoint answered {status}: {words}. {advice}")


def _count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None
