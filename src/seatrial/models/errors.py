"""Why an endpoint gave no reply, under Harbor's names.

Only a full context leaves a trial's reward standing, so it takes a provider's very words for one.
"""

import json
import re
from contextlib import suppress
from typing import Any

from seatrial._util.errors import SeatrialError

TOO_LONG = "ContextWindowExceededError"
BAD_REQUEST = "BadRequestError"
SERVER_FAULT = "ApiInternalServerError"
STALLED = "ApiResponseStalledError"
FLAGGED = "PermissionDeniedError"
CUT = "ApiError"
"""For a cut prompt or reply. Harbor's `OutputTokenExceededError` would count as a failure."""

TRANSIENT = ("ApiConnectionError", SERVER_FAULT, "ApiRateLimitError", STALLED)

_SAYS_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input)[^.]{0,30} too long"
    r"|input token count.{0,30}exceed|input tokens exceed|maximum (model|prompt|input) length"
)
_SAYS_REPLY_LIMIT = re.compile(
    r"max_?(completion_|output_?|new_)?tokens|(output|completion) tokens|in the (completion|output)"
)
_SAYS_REPLY_CUT = re.compile(r"higher max_tokens|(output limit was|completion tokens) reached")
_SAYS_FLAGGED = re.compile(r"moderation|flagged|guardrail|content[ _](filter|policy|management)")
# Narrow, since rate limits speak of quotas, billing and credits too.
_SAYS_SPENT = re.compile(r"insufficient[ _](quota|credit|balance|funds)|credit balance|no credits")
_SAYS_MONEY = re.compile(r"\bcredits?\b|billing|quota|(usage|spend|spending|key) limit")
_SAYS_BAD_KEY = re.compile(r"api key (not valid|expired)|(valid|incorrect) api key")


class ModelError(SeatrialError):
    """``kind`` is Harbor's name for the error, which decides whether a trial's reward counts."""

    retry_after: float | None = None
    wants_shorter_reply = False
    """Whether the endpoint may take the same request with a lower limit on the reply."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind, self._message = kind, message

    def __str__(self) -> str:
        return self._message


class ReplyCutError(ModelError):
    """The reply reached its limit, which includes the model's reasoning."""

    can_grow = False
    """Whether the model now has a higher limit, so that asking again may help."""


def reply_cut() -> ReplyCutError:
    advice = "Raise SEATRIAL_REPLY_TOKENS (unset, it grows to 32,768), or the model's context."
    return ReplyCutError(CUT, f"The reply was cut off, reasoning included. {advice}")


def error_in(body: Any, key_variable: str) -> ModelError | None:
    """An error sent with the status 200, as OpenRouter does once a model has started."""
    places = [_unlisted(body)]
    with suppress(LookupError, TypeError):
        places.append(body["choices"][0])
    for place in places:
        if not isinstance(place, dict):
            continue
        if error := place if place.get("object") == "error" else place.get("error"):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 200
            return error_for_status(status, json.dumps({"error": error}), key_variable)
    return None


def error_for_status(status: int, body: str, key_variable: str) -> ModelError:
    words, labels = _read_error(body)
    signs = f"{words} {labels}".lower()
    if status == 400 and _SAYS_REPLY_CUT.search(signs):
        return reply_cut()
    kind, advice = _diagnose(status, signs)
    if kind == "AgentAuthenticationError":  # Its words may hold a part of the key.
        return ModelError(kind, f"The endpoint refused the key ({status}). Check {key_variable}.")
    words = " ".join(words.split())[:300].rstrip(".")
    error = ModelError(kind, f"The endpoint answered {status}: {words}. {advice}")
    if kind in (TOO_LONG, BAD_REQUEST):
        error.wants_shorter_reply = bool(_SAYS_REPLY_LIMIT.search(signs))
    return error


def _diagnose(status: int, signs: str) -> tuple[str, str]:
    is_refusal = status in (200, 400, 403)
    if is_refusal and _SAYS_FLAGGED.search(signs):
        return FLAGGED, "Its moderation stopped this text. Use another model or endpoint."
    if status == 402 or _SAYS_SPENT.search(signs) or (is_refusal and _SAYS_MONEY.search(signs)):
        return "ApiUsageLimitError", "Check the account's credit."
    if status in (401, 403) or (is_refusal and _SAYS_BAD_KEY.search(signs)):
        return "AgentAuthenticationError", ""
    if status == 404:
        return "ModelNotFoundError", "Check the model's name, and --base-url."
    if status == 429:
        return "ApiRateLimitError", "Make fewer calls at once, or rerun later."
    if status in (200, 400, 413, 422) and _SAYS_TOO_LONG.search(signs):
        return TOO_LONG, "The text is too long for this model, and was not cut."
    if status >= 500 or status in (200, 408, 409):
        return SERVER_FAULT, "Rerun later."
    if status == 413:
        return BAD_REQUEST, "The text is too long for this endpoint or account."
    return BAD_REQUEST, "Check the model's name and settings."


def _read_error(body: str) -> tuple[str, str]:
    """Its message and its codes. The rest may quote the prompt, which could say anything."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        data = _unlisted(json.loads(body))
        error = data.get("error", data)
        if isinstance(error, str):
            return error, ""
        details = error.get("metadata") or {}  # OpenRouter's, with the provider's own error.
        words = f"{error['message']} {details.get('raw') or ''}"
        labels = (error.get("code"), error.get("type"), details.get("error_type"))
        return words, f"{labels} {'flagged' if 'flagged_input' in details else ''}"
    return body, ""


def _unlisted(body: Any) -> Any:
    """Gemini puts its error in a list."""
    return body[0] if isinstance(body, list) and body else body
