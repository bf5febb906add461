"""One model behind an OpenAI-compatible endpoint. Its key goes nowhere but to that endpoint."""

import json
import os
import random
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from email.utils import parsedate_to_datetime
from math import inf
from typing import Any
from urllib.parse import urlsplit

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial.models import cuts
from seatrial.models.errors import (
    BAD_REQUEST,
    CUT,
    STALLED,
    TOO_LONG,
    TRANSIENT,
    ModelError,
    ReplyCutError,
    error_for_status,
    error_in,
)
from seatrial.models.questions import Question, schema_of
from seatrial.models.replies import Completion, Reply, read_completion
from seatrial.settings import Settings

TRIES = 4
TRIES_WHEN_LIMITED = 10
# Providers hold the whole limit against a rate limit or a context, so it starts low.
FIRST_REPLY_TOKENS, MOST_REPLY_TOKENS = 2048, 32_768
_LEAST_REPLY_TOKENS, _PROBE_REPLY_TOKENS = 256, 16

_OPENAI = "https://api.openai.com/v1"
_OPENROUTER = "openrouter.ai"
# These refuse a prompt that is too long, so no call is spent on finding out if they cut it.
_NEVER_CUT = (
    "api.openai.com",
    "api.anthropic.com",
    "generativelanguage.googleapis.com",
    _OPENROUTER,
)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 120
_TICK_SECONDS = 0.1
# Local servers are given words such as "none" for a key. Hiding those would spoil ordinary text.
SHORTEST_KEY = 12


def endpoint_of(settings: Settings) -> str:
    return (settings.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")


def _hide_key(text: str, settings: Settings) -> str:
    key = _key(settings)
    return text.replace(key, "[key]") if len(key) >= SHORTEST_KEY else text


def _key(settings: Settings) -> str:
    return os.environ.get(settings.key_variable, "").strip()


Spend = Callable[[int], None]
"""Is told the tokens of each completion, whether or not it could be used."""


class Model:
    """Any thread may ask. When the endpoint tells one to slow down, they all wait."""

    def __init__(self, name: str, settings: Settings, cancel: Cancel) -> None:
        self._name, self._settings, self._cancel = name, settings, cancel
        self._client = _connect(settings)
        self._host = urlsplit(endpoint_of(settings)).netloc.rpartition("@")[2]
        self._quiet_until = 0.0
        self._refused: set[str] = set()
        self.reply_tokens = settings.reply_tokens or FIRST_REPLY_TOKENS
        """The limit to ask with. Unless the user set it, it grows when a reply is cut."""
        self.is_ollama = False
        self.seconds_lost = 0.0
        """In calls that failed, and the pauses after them."""

    def close(self) -> None:
        self._client.close()

    def ask(self, question: Question, limit: int, spend: Spend, deadline: float = inf) -> Reply:
        """Raises `ModelError`, or `TimeoutError` once the monotonic clock passes ``deadline``."""
        reply = self._complete(question, limit, spend, deadline, must_be_sound=True).reply
        if read := reply.input_tokens:
            if cuts.is_surely_cut(question, read):
                raise cuts.prompt_cut(read)
            # A conversation is probed once, at its end, since a probe spoils the server's cache.
            if cuts.looks_cut(question, read) or (self.is_ollama and not question.is_a_follow_up):
                self.require_read_whole(question, reply, spend)
        return reply

    def require_read_whole(self, question: Question, reply: Reply, spend: Spend) -> None:
        """Find out, with another call, whether the server cut the prompt. See `cuts`."""

        def count(probe: Question) -> int | None:
            try:
                return self._complete(probe, _PROBE_REPLY_TOKENS, spend, inf).reply.input_tokens
            except ModelError as error:
                if error.kind in (TOO_LONG, BAD_REQUEST, CUT):
                    return None
                raise

        read = reply.input_tokens
        if not read or self._host in _NEVER_CUT or not cuts.could_overflow(question):
            return
        longer = count(cuts.lengthened(question))
        if longer and longer <= read and count(cuts.shortest(question)) != read:
            raise cuts.prompt_cut(read)

    def _complete(
        self,
        question: Question,
        limit: int,
        spend: Spend,
        deadline: float,
        must_be_sound: bool = False,
    ) -> Completion:
        tries, wanted = 0, limit
        while True:
            self._pause_until(self._quiet_until, deadline)
            request, started = self._request(question, limit), time.monotonic()
            try:
                completion = read_completion(self._await(request, deadline))
                spend(completion.reply.tokens(question))
                self.is_ollama = completion.from_ollama
                if must_be_sound:
                    completion.require_sound()
                return completion
            except ReplyCutError as error:
                self.seconds_lost += time.monotonic() - started
                error.can_grow = must_be_sound and limit == wanted and self._grow_beyond(limit)
                raise
            except ModelError as error:
                if self._adapt(request, error):
                    continue
                if error.wants_shorter_reply and limit > _LEAST_REPLY_TOKENS:
                    limit //= 2
                    continue
                tries += 1
                try:
                    self._back_off(error, tries, deadline)
                finally:
                    self.seconds_lost += time.monotonic() - started

    def _grow_beyond(self, limit: int) -> bool:
        if not self._settings.reply_tokens:
            self.reply_tokens = max(self.reply_tokens, min(4 * limit, MOST_REPLY_TOKENS))
        return self.reply_tokens > limit

    def _request(self, question: Question, limit: int) -> dict[str, Any]:
        schema = {"name": "reply", "strict": True, "schema": schema_of(question.form)}
        request = {
            "model": self._name,
            "messages": list(question.messages),
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": question.temperature,
            "max_tokens": limit,
        }
        if "max_tokens" in self._refused:
            request["max_completion_tokens"] = limit
        if self._host == _OPENROUTER:  # Or it may drop the middle of a prompt.
            request["plugins"] = [{"id": "context-compression", "enabled": False}]
        return {key: value for key, value in request.items() if key not in self._refused}

    def _adapt(self, request: dict[str, Any], error: ModelError) -> bool:
        """Drop a parameter that this endpoint says it does not take. Prompts state the form too."""
        signs = {
            "max_tokens": r"^(?!.*too large).*max_completion_tokens",
            "temperature": "temperature",
            "response_format": r"response.format|json.(schema|mode)|structured output",
        }
        said = str(error).lower()
        refused = {key for key, sign in signs.items() if key in request and re.search(sign, said)}
        if error.kind != BAD_REQUEST or not refused:
            return False
        self._refused |= refused
        return True

    def _back_off(self, error: ModelError, tries: int, deadline: float) -> None:
        is_limited = error.kind == "ApiRateLimitError"
        if error.kind not in TRANSIENT or tries >= (TRIES_WHEN_LIMITED if is_limited else TRIES):
            raise error
        pause = error.retry_after
        if pause is None:
            pause = min(30, _FIRST_PAUSE_SECONDS * 2 ** (tries - 1)) * random.uniform(0.75, 1)
        if pause > _LONGEST_PAUSE_SECONDS:
            raise ModelError("ApiUsageLimitError", f"{error} It asks for {pause:.0f} s of rest.")
        if is_limited:
            self._quiet_until = max(self._quiet_until, time.monotonic() + pause)
        self._pause_until(time.monotonic() + pause, deadline)

    def _pause_until(self, moment: float, deadline: float) -> None:
        self._cancel.sleep(max(0, min(moment, deadline) - time.monotonic()))
        if time.monotonic() >= deadline:
            raise TimeoutError

    def _await(self, request: dict[str, Any], deadline: float) -> Any:
        """A blocked read cannot be interrupted, so it has a thread that can be left behind."""
        future: Future[Any] = Future()

        def send() -> None:
            try:
                future.set_result(self._send(request))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=send, name="seatrial-call", daemon=True).start()
        give_up = time.monotonic() + self._settings.call_seconds
        while not wait([future], _TICK_SECONDS).done:
            self._pause_until(0, deadline)
            if time.monotonic() > give_up:
                raise self._too_slow()
        return future.result()

    def _send(self, request: dict[str, Any]) -> Any:
        import openai

        try:
            body = self._client.post("/chat/completions", body=request, cast_to=bytes)
            data = json.loads(_hide_key(body.decode(errors="replace"), self._settings))
        except openai.APITimeoutError:
            raise self._too_slow() from None
        except openai.APIConnectionError:
            advice = "Start the server, or correct --base-url."
            raise ModelError(
                "ApiConnectionError", f"The connection to {self._host} failed. {advice}"
            ) from None
        except openai.APIStatusError as error:
            text = _hide_key(error.response.text, self._settings)
            failure = error_for_status(error.status_code, text, self._settings.key_variable)
            failure.retry_after = _seconds_until(error.response.headers.get("retry-after", ""))
            raise failure from None
        except (ValueError, RecursionError):
            message = f"{self._host} did not answer in JSON. Check --base-url."
            raise ModelError("APIResponseValidationError", message) from None
        if reported := error_in(data, self._settings.key_variable):
            raise reported
        return data

    def _too_slow(self) -> ModelError:
        return ModelError(
            STALLED,
            f"{self._host} did not answer in {self._settings.call_seconds} s. "
            "Raise SEATRIAL_CALL_SECONDS, or make fewer calls at once.",
        )


def _connect(settings: Settings) -> Any:
    try:
        import openai
    except ImportError:
        raise SeatrialError(
            "Calling a model needs the openai package. Install it with: pip install openai"
        ) from None
    key, url = _key(settings), endpoint_of(settings)
    if not key and url == _OPENAI:
        raise SeatrialError(
            f"{settings.key_variable} is not set, and OpenAI needs a key. "
            "Set it, or name another endpoint with --base-url or SEATRIAL_BASE_URL."
        )
    if not (key.isascii() and key.isprintable()):
        raise SeatrialError(f"{settings.key_variable} holds characters that no key has. Reset it.")
    return openai.OpenAI(
        base_url=url, api_key=key or "none", timeout=settings.call_seconds, max_retries=0
    )


def _seconds_until(retry_after: str) -> float | None:
    """The header gives either seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
