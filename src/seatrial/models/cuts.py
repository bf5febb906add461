"""Telling whether a server cut a prompt in silence, as Ollama does to fit its context.

All that shows is its count of tokens, and only it knows the true one. So a doubtful prompt is sent
again with its first request lengthened. If that was dropped or cut to size, the count cannot rise.
"""

from dataclasses import replace

from seatrial.models.errors import CUT, ModelError
from seatrial.models.questions import Question, said
from seatrial.models.replies import Reply

_SMALLEST_CONTEXT = 400
_PADDING = " Please note." * 4
# A context has a round size, and a server cuts a prompt to within a few tokens of it or its half.
_ROUND_SIZES, _MARGIN = (500, 512), 8


def prompt_cut(read: int) -> ModelError:
    return ModelError(
        CUT,
        f"The endpoint read only {read:,} tokens, so it cut the text. "
        "Give it a larger context, as OLLAMA_CONTEXT_LENGTH does for Ollama.",
    )


def is_surely_cut(question: Question, read: int) -> bool:
    """A word is a token or more."""
    return read < question.words // 2


def could_overflow(question: Question) -> bool:
    return question.tokens >= _SMALLEST_CONTEXT


def looks_cut(question: Question, read: int) -> bool:
    is_round = any((read + _MARGIN) % size <= 2 * _MARGIN for size in _ROUND_SIZES)
    return read < question.words or (is_round and read < 1.25 * question.tokens)


def grew_too_little(earlier: Question, its_reply: Reply, question: Question, reply: Reply) -> bool:
    """For two turns of one conversation."""
    before, read = its_reply.input_tokens or 0, reply.input_tokens or 0
    added = question.tokens - earlier.tokens
    return read - before < 0.6 * added and read < 1.25 * question.tokens


def lengthened(question: Question) -> Question:
    messages = list(question.messages)
    first = next(at for at, message in enumerate(messages) if message["role"] == "user")
    messages[first] = said("user", messages[first]["content"] + _PADDING)
    return replace(question, messages=tuple(messages))


def shortest(question: Question) -> Question:
    """A control: an endpoint that gives this the same count does not count at all."""
    return replace(question, messages=(said("user", "Reply in JSON."),))
