"""What the judge is asked, one criterion at a time, and what is made of its replies."""

from typing import Literal

from pydantic import field_validator

from seatrial.judge.results import Answer, Choice, Verdict
from seatrial.models import Question, Reply, ReplyForm
from seatrial.models.questions import Message, fenced, prompt, said
from seatrial.models.quotes import find_quote
from seatrial.task.rubric import Criterion

# Repeats at temperature 0 would mostly measure the server's arithmetic.
_REPEAT_TEMPERATURE = 1


class _Judgement(ReplyForm):
    @field_validator("verdict", mode="before", check_fields=False)
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value


class Ruling(_Judgement):
    reason: str
    quote: str
    verdict: Literal["yes", "no"]


class Preference(_Judgement):
    reason: str
    verdict: Choice


def criterion_question(answer: Answer, criterion: Criterion, repeat: int = 0) -> Question:
    messages = _messages("criterion", answer, [fenced("answer", answer.text)], criterion)
    return Question(messages, Ruling, _REPEAT_TEMPERATURE if repeat else 0, repeat)


def pair_question(first: Answer, second: Answer, criterion: Criterion) -> Question:
    texts = [fenced("first", first.text), fenced("second", second.text)]
    return Question(_messages("pair", first, texts, criterion), Preference)


def _messages(
    name: str, answer: Answer, texts: list[str], criterion: Criterion
) -> tuple[Message, ...]:
    """The criterion comes last, so that a server can reuse its work on the rest. No points."""
    task = [f"The task that was set:\n{fenced('task', answer.instruction)}"]
    parts = [*(task if answer.instruction else []), *texts, f"Criterion: {criterion.text}"]
    return said("system", prompt(name)), said("user", "\n\n".join(parts))


def read_verdict(reply: Reply, text: str) -> Verdict:
    try:
        ruling = reply.read(Ruling)
    except ValueError as error:
        return Verdict(None, str(error))
    met = ruling.verdict == "yes"
    if span := find_quote(ruling.quote, text):
        return Verdict(met, ruling.reason, text[slice(*span)])
    if not ruling.quote.strip():
        return Verdict(met, ruling.reason)
    if met:
        return Verdict(None, f'The judge said yes, on a quote not in the text: "{ruling.quote}"')
    # A "no" rests on what is absent, so it stands without its quote.
    return Verdict(False, f"{ruling.reason} (Its quote was not in the text, and is left out.)")


def read_choice(reply: Reply) -> tuple[Choice | None, str]:
    try:
        preference = reply.read(Preference)
    except ValueError as error:
        return None, str(error)
    return preference.verdict, preference.reason
