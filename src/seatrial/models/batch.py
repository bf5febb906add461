"""Many questions at once, within a budget. Replies are cached, so a rerun resumes."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial

from seatrial._util.cancel import Cancel
from seatrial._util.files import write_json
from seatrial._util.hashes import hash_text
from seatrial._util.threads import run_each
from seatrial.cache.folder import make_private
from seatrial.models.client import FIRST_REPLY_TOKENS, Model, endpoint_of
from seatrial.models.errors import BAD_REQUEST, CUT, FLAGGED, TOO_LONG, ModelError, ReplyCutError
from seatrial.models.questions import Question, schema_of
from seatrial.models.replies import Reply
from seatrial.settings import Settings

CACHE_FOLDER = "replies-1"

# After one of these, every other call would go the same way.
_HOPELESS = ("AgentAuthenticationError", "ModelNotFoundError", "ApiUsageLimitError")
# These say nothing of the next call.
_OF_ONE_TEXT = (TOO_LONG, BAD_REQUEST, CUT, FLAGGED)
_FAILURES_IN_A_ROW = 8


@dataclass(frozen=True)
class Spending:
    """The calls that a batch needs, and how far it has got."""

    model: str
    needed: int
    cached: int
    input_estimate: int
    output_limit: int
    can_grow: bool
    made: int = 0
    tokens: int = 0

    @property
    def plan(self) -> str:
        unless = ", unless a long reply needs another call" if self.can_grow else ""
        return (
            f"{_calls(self.needed)} to {self.model} ({self.cached:,} more cached): "
            f"about {self.input_estimate:,} tokens in, "
            f"and at most {self.output_limit:,} out{unless}."
        )


Watcher = Callable[[Spending], None]
"""Called before the first call, and often afterwards. Whatever it raises stops the batch."""


class CallBatch:
    """``retry`` asks again where a cached reply was malformed. A fault is never cached."""

    def __init__(
        self, model: str, questions: Sequence[Question], settings: Settings, *, retry: bool = False
    ) -> None:
        self._name, self._settings = model, settings
        self._folder = settings.cache_dir / CACHE_FOLDER
        self._first_limit = settings.reply_tokens or FIRST_REPLY_TOKENS
        self._keys = [self._key(question) for question in questions]
        distinct = dict(zip(self._keys, questions, strict=True))
        self._replies = {k: r for k, q in distinct.items() if (r := self._recall(k, q, retry))}
        self._open = {key: q for key, q in distinct.items() if key not in self._replies}
        estimate = sum(question.tokens for question in self._open.values())
        limit = len(self._open) * self._first_limit
        self.spending = Spending(
            model,
            len(self._open),
            len(self._replies),
            estimate,
            limit,
            can_grow=not settings.reply_tokens,
        )
        self._turn = threading.Condition()
        self._started = self._reserved = self._failures = 0
        self._given_up: str | None = None

    def run(self, watcher: Watcher) -> list[Reply]:
        """A reply for each question. One that got no answer has a ``problem``."""
        watcher(self.spending)
        if self._open:
            make_private(self._settings.cache_dir)
            self._folder.mkdir(exist_ok=True)
            self._ask_all(watcher)
        return [self._replies[key] for key in self._keys]

    def _ask_all(self, watcher: Watcher) -> None:
        cancel = Cancel()
        with closing(Model(self._name, self._settings, cancel)) as model:
            answer, at_once = partial(self._answer, model), self._settings.calls_at_once
            run_each(self._open, answer, at_once, cancel, tick=lambda: watcher(self.spending))

    def _answer(self, model: Model, key: str) -> None:
        while True:
            try:
                reply = self._replies[key] = self._call(model, self._open[key])
            except ModelError as error:
                if isinstance(error, ReplyCutError) and error.can_grow:
                    continue
                self._replies[key] = Reply(problem=str(error))
            else:
                if not reply.problem:
                    write_json(self._folder / key, asdict(reply))
            return

    def _call(self, model: Model, question: Question) -> Reply:
        limit = model.reply_tokens
        # Twice the estimate, since code and some scripts take more tokens than English does.
        most = 2 * question.tokens + limit
        if refusal := self._reserve(most):
            return Reply(problem=refusal)
        used: list[int] = []
        try:
            reply = model.ask(question, limit, used.append)
        except ModelError as error:
            self._note_failure(error)
            raise
        finally:
            self._release(most, sum(used))
        self._failures = 0
        return reply

    def _reserve(self, tokens: int) -> str | None:
        """Set aside the most that a call can use, or say why it may not be made."""
        calls, budget = self._settings.max_calls, self._settings.max_tokens

        def fits() -> bool:
            return not budget or self.spending.tokens + self._reserved + tokens <= budget

        with self._turn:
            self._turn.wait_for(lambda: fits() or not self._reserved)
            if self._given_up:
                return self._given_up
            if calls and self._started >= calls:
                return f"The budget of {_calls(calls)} is spent. Rerun to go on."
            if not fits():
                return f"This call could pass the budget of {budget:,} tokens. Rerun, or raise it."
            self._started += 1
            self._reserved += tokens
            return None

    def _release(self, reserved: int, used: int) -> None:
        with self._turn:
            self._reserved -= reserved
            so_far = self.spending
            self.spending = replace(so_far, made=so_far.made + 1, tokens=so_far.tokens + used)
            self._turn.notify_all()

    def _note_failure(self, error: ModelError) -> None:
        with self._turn:
            if error.kind not in _OF_ONE_TEXT:
                self._failures += 1
            if error.kind in _HOPELESS or self._failures >= _FAILURES_IN_A_ROW:
                self._given_up = str(error)

    def _key(self, question: Question) -> str:
        where = [endpoint_of(self._settings), self._name, self._first_limit]
        what = [question.messages, schema_of(question.form), question.temperature, question.repeat]
        return hash_text(json.dumps([where, what]))

    def _recall(self, key: str, question: Question, retry: bool) -> Reply | None:
        with suppress(OSError, ValueError, TypeError):
            reply = Reply(**json.loads((self._folder / key).read_bytes()))
            if retry:
                reply.read(question.form)
            return reply if reply.text.strip() and not reply.problem else None
        return None


def _calls(number: int) -> str:
    return "1 call" if number == 1 else f"{number:,} calls"
