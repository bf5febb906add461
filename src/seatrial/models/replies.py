"""What a model said, taken from an endpoint's completion."""

import json
from dataclasses import dataclass
from typing import Any

from seatrial.models.errors import FLAGGED, SERVER_FAULT, ModelError, reply_cut
from seatrial.models.questions import F, Question, parse_reply

_CUT_ENDINGS = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_BROKEN_ENDINGS = ("error", "abort", "insufficient_system_resource")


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


@dataclass(frozen=True)
class Completion:
    """A reply that is paid for, and that the endpoint may have spoiled."""

    reply: Reply
    ending: str
    from_ollama: bool

    def require_sound(self) -> None:
        if self.ending in _CUT_ENDINGS:
            raise reply_cut()
        if self.ending.startswith("content_filter"):
            message = "The endpoint's content filter refused the reply. Use another endpoint."
            raise ModelError(FLAGGED, message)
        if self.ending in _BROKEN_ENDINGS:
            message = f"The endpoint broke off the reply ({self.ending}). Rerun later."
            raise ModelError(SERVER_FAULT, message)
        if not (self.reply.text.strip() or self.reply.problem):
            raise ModelError(SERVER_FAULT, "The endpoint sent an empty reply. Rerun later.")


def read_completion(body: Any) -> Completion:
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, ending = choice.get("message") or {}, str(choice.get("finish_reason")).lower()
        text, problem = _text_of(message.get("content") or ""), None
        if refusal := message.get("refusal"):
            problem = f"The model refused: {refusal!s:.300}"
        elif message.get("tool_calls") and not text:
            problem = "The model called a tool, and it has none."
        read, written, total = (
            _count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total")
        )
    except (LookupError, TypeError, AttributeError):
        words = f"The endpoint sent no completion: {json.dumps(body):.200}. Check --base-url."
        raise ModelError("APIResponseValidationError", words) from None
    if read and total and total - read > (written or 0):  # Some count reasoning only here.
        written = total - read
    from_ollama = body.get("system_fingerprint") == "fp_ollama"
    return Completion(Reply(text, problem, read, written), ending, from_ollama)


def _text_of(content: Any) -> str:
    if isinstance(content, list):  # Parts, of which some are thoughts.
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content if isinstance(content, str) else json.dumps(content)


def _count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None
