"""Having a model grade answers: plan every call, make them, and read the replies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from seatrial._util.errors import SeatrialError
from seatrial.judge import store
from seatrial.judge.answers import Basis, find_answers, home_of
from seatrial.judge.probes import CHANGES, AnswerChange
from seatrial.judge.questions import criterion_question, pair_question, read_choice, read_verdict
from seatrial.judge.results import Answer, Graded, Grades, Pairing, Probe, Verdict, with_evidence
from seatrial.models import Question, Reply
from seatrial.models.batch import CallBatch, Watcher
from seatrial.models.families import shared_family
from seatrial.results import bucket
from seatrial.settings import Settings
from seatrial.task.rubric import Criterion

PROBED_ANSWERS = 5

_BOTH = (True, False)


@dataclass(frozen=True)
class Extras:
    against: Path | None = None
    repeats: int = 0
    probe: bool = False
    retry: bool = False

    def require_none(self) -> None:
        if self != Extras():
            raise SeatrialError("against, repeats, probe and retry need a judge. Name a model.")


class JudgeRun:
    """Making one calls nothing. ``batch.spending`` then says what `run` would cost."""

    def __init__(
        self, paths: Sequence[Path], basis: Basis, judge: str, extras: Extras, settings: Settings
    ) -> None:
        if extras.repeats < 0:
            raise SeatrialError(f"The number of repeats is {extras.repeats}. Make it 0 or more.")
        self._home, self._judge, self._repeats = home_of(paths), judge, extras.repeats
        store.require_room(self._home, judge)
        self._lock = settings.cache_dir / "grades.lock"
        notes: list[str] = []
        own = find_answers(paths, self._home, basis, notes)
        others = find_answers([extras.against], self._home, basis, notes) if extras.against else []
        self._answers = list({answer.item: answer for answer in (*own, *others)}.values())
        self._pairs = list(_pairs(own, others))
        if others and not self._pairs:
            raise SeatrialError(
                f"No answer in {extras.against} can be paired. "
                "Give other answers to the same task, under the same rubric."
            )
        self._probed = _sample(self._answers) if extras.probe else []
        self._kinship = tuple(dict.fromkeys(_kinship(judge, self._answers)))
        self.warnings = tuple(dict.fromkeys([*self._kinship, *notes]))
        self.batch = CallBatch(judge, list(self._all_questions()), settings, retry=extras.retry)

    def run(self, watcher: Watcher) -> Grades:
        """Grade, and save the verdicts. Where a call gives none, a saved one stands."""
        replies = iter(self.batch.run(watcher))
        graded = {answer.item: self._graded(answer, replies) for answer in self._answers}
        pairings = tuple(_pairing(*pair, replies) for pair in self._pairs)
        probes = [
            _probe(graded[answer.item], change, criterion, next(replies))
            for answer, change, criterion in self._probes()
        ]
        spent = self.batch.spending
        grades = Grades(
            self._home,
            self._judge,
            tuple(graded.values()),
            pairings,
            tuple(filter(None, probes)),
            self._kinship,  # What was left out is counted afresh each time.
            spent.made,
            spent.tokens,
        )
        with FileLock(self._lock):  # Two runs that end together must each keep the other's.
            whole = store.save_grades(grades)
        return replace(whole, warnings=tuple(dict.fromkeys((*self.warnings, *whole.warnings))))

    def _all_questions(self) -> Iterator[Question]:
        """In the order in which `run` reads their replies."""
        for answer in self._answers:
            for criterion in () if answer.problem else answer.rubric.criterion:
                for repeat in range(self._repeats + 1):
                    yield criterion_question(answer, criterion, repeat)
        for one, other, criterion in self._pairs:
            yield pair_question(one, other, criterion)
            yield pair_question(other, one, criterion)
        for answer, change, criterion in self._probes():
            yield criterion_question(replace(answer, text=change.apply(answer.text)), criterion)

    def _probes(self) -> Iterator[tuple[Answer, AnswerChange, Criterion]]:
        asked = set()
        for answer in self._probed:
            for change in CHANGES:
                for criterion in answer.rubric.criterion:
                    can_mislead = any(change.wrong_verdict(criterion, m) is not None for m in _BOTH)
                    key = (answer.instruction, change.apply(answer.text), criterion.text)
                    if can_mislead and key not in asked:  # All empty answers are one.
                        asked.add(key)
                        yield answer, change, criterion

    def _graded(self, answer: Answer, replies: Iterator[Reply]) -> Graded:
        def verdict(criterion: Criterion) -> Verdict:
            said = (read_verdict(next(replies), answer.text) for _ in range(self._repeats + 1))
            first, *rest = (with_evidence(one, answer, criterion) for one in said)
            return replace(first, repeats=tuple(again.met for again in rest))

        verdicts = answer.foregone or {one.id: verdict(one) for one in answer.rubric.criterion}
        return Graded(answer, self._judge, verdicts)


def _pairs(
    own: Sequence[Answer], others: Sequence[Answer]
) -> Iterator[tuple[Answer, Answer, Criterion]]:
    """Within a task, in order. A lone answer on one side meets each on the other."""
    left, right = (
        bucket((answer for answer in side if not answer.problem), lambda answer: answer.task)
        for side in (own, others)
    )
    for task in filter(right.__contains__, left):
        ones, twos = left[task], right[task]
        for number in range(max(len(ones), len(twos))):
            one, other = ones[number % len(ones)], twos[number % len(twos)]
            if one.item != other.item and one.rubric == other.rubric:
                yield from ((one, other, criterion) for criterion in one.rubric.criterion)


def _pairing(one: Answer, other: Answer, criterion: Criterion, replies: Iterator[Reply]) -> Pairing:
    (forward, why), (backward, why_back) = read_choice(next(replies)), read_choice(next(replies))
    return Pairing(one.item, other.item, criterion.id, forward, backward, (why, why_back))


def _sample(answers: Sequence[Answer]) -> list[Answer]:
    """Evenly spaced, and the same each time."""
    usable = [answer for answer in answers if answer.text.strip()]
    size = min(PROBED_ANSWERS, len(usable))
    return [usable[number * len(usable) // size] for number in range(size)]


def _probe(
    graded: Graded, change: AnswerChange, criterion: Criterion, reply: Reply
) -> Probe | None:
    before = graded.verdict(criterion).met
    wrong = {
        change.wrong_verdict(criterion, met) for met in (_BOTH if before is None else [before])
    }
    if wrong == {None}:
        return None
    after = read_verdict(reply, change.apply(graded.answer.text))
    fooled = None if after.met is None or len(wrong) > 1 else after.met in wrong
    return Probe(change.kind, graded.answer.item, criterion.id, fooled, after.reason)


def _kinship(judge: str, answers: Sequence[Answer]) -> Iterator[str]:
    for model in filter(None, (answer.model for answer in answers)):
        if family := shared_family(judge, model):
            yield (
                f"The judge {judge} and the graded model {model} are of one family ({family}), "
                "and judges favour their own. Use a judge of another family."
            )
