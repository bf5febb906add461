"""The inputs of one function or program: making more, and saying what is doubtful about each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from random import Random

from seatrial.gate.witnesses.inputs.borrowed import (
    at_own_limits,
    with_each_step_twice,
    with_sibling_words,
)
from seatrial.gate.witnesses.inputs.doubts import MALFORMED, Doubt
from seatrial.gate.witnesses.inputs.habits import habits_of
from seatrial.gate.witnesses.inputs.shape import Hints
from seatrial.gate.witnesses.inputs.structures import Record
from seatrial.gate.witnesses.uses import Call, Form, Request, Use
from seatrial.results import bucket

_MAX_TEXT, _READABLE = 30_000, 500
_TRIES, _MAX_CUTS, _MAX_BORROWED = 8, 60, 40
_MISFITS = (TypeError, LookupError, ValueError, AttributeError, OverflowError)
"""What a shape raises for a value of another structure, as one that the solution refuses may be."""


class Domain:
    def __init__(self, samples: Sequence[Use], hints: Hints) -> None:
        self.samples, self.told = samples, hints.told
        self._subject, self._habits = samples[0].subject, habits_of(samples)
        steps = bucket((step for use in samples for step in use.steps), lambda step: step.form)
        self._shapes = {
            form: Record([step.values for step in alike], labels_of(form), hints, depth=-1)
            for form, alike in steps.items()
        }

    def doubts(self, use: Use) -> frozenset[Doubt]:
        """Those that the instruction has not settled."""
        if not all(holds(use) for holds in self._habits):
            return frozenset([MALFORMED])
        try:
            found = {d for step in use.steps for d in self._shapes[step.form].doubts(step.values)}
        except _MISFITS:
            return frozenset([MALFORMED])
        return self.unsettled(found)

    def unsettled(self, doubts: set[Doubt]) -> frozenset[Doubt]:
        stances = {doubt: self.told.allows(*doubt) for doubt in doubts}
        if False in stances.values() or MALFORMED in doubts:
            return frozenset([MALFORMED])
        return frozenset(doubt for doubt, stance in stances.items() if stance is None)

    def made(self, count: int, *, wild: bool) -> list[Use]:
        """New inputs. The same samples always give the same ones."""
        rng = Random(f"{self._subject} {wild}")
        pool = [self._cut_down(use) for use in self.samples[:50]]
        known = {use.text for use in self.samples}
        aimed = {} if wild else {use.text: use for use in self._aimed(pool)}
        found = [use for text, use in aimed.items() if text not in known][: count // 3]
        known.update(aimed)
        for _ in range(count * _TRIES):
            use = rng.choice(found if found and not wild and rng.random() < 0.5 else pool)
            use = use if len(use.text) <= _READABLE else rng.choice(pool)
            for _ in range(rng.choice((1, 1, 2, 3)) - wild):
                use = self._varied(use, rng, wild=False)
            use = self._varied(use, rng, wild=True) if wild else use
            if use.text in known or len(use.text) > _MAX_TEXT:
                continue
            known.add(use.text)
            kinds = {doubt.kind for doubt in self.doubts(use)}
            if MALFORMED.kind not in kinds and len(kinds) <= wild:
                found.append(use)
            if len(found) == count:
                break
        return found

    def smaller(self, use: Use) -> Iterator[Use]:
        yield from use.without_each_step()
        for index, step in enumerate(use.steps):
            with suppress(*_MISFITS):
                for values in self._shapes[step.form].smaller(step.values):
                    yield use.with_values(index, values)

    def _aimed(self, pool: Sequence[Use]) -> Iterator[Use]:
        ways = (
            chain(
                with_sibling_words(use, self.told, pool),
                at_own_limits(use),
                with_each_step_twice(use),
            )
            for use in pool
        )
        borrowed = (use for some in zip_longest(*ways) for use in some if use)
        yield from islice((use for use in borrowed if not self.doubts(use)), _MAX_BORROWED)
        yield from self._at_constants(pool[0])

    def _at_constants(self, use: Use) -> Iterator[Use]:
        """With all else at its least, a sum or a product of the input is the constant too."""
        least = self._cut_down(use, 0)
        for index, step in enumerate(least.steps):
            with suppress(*_MISFITS):
                for values in self._shapes[step.form].at_constants(step.values):
                    if not self.doubts(aimed := least.with_values(index, values)):
                        yield aimed

    def _cut_down(self, use: Use, length: int = _READABLE) -> Use:
        """A large sample is a poor start, since nobody could read what came of it."""
        for _ in range(_MAX_CUTS):
            if len(use.text) <= length:
                break
            smaller = (one for one in self.smaller(use) if one.text != use.text)
            # A session's later steps are what show the effect of its first.
            fit = (o for o in smaller if len(o.steps) == len(use.steps) and not self.doubts(o))
            less = next(
                (one for one in fit if not length or len(one.text) < 0.95 * len(use.text)), None
            )
            if less is None:
                break
            use = less
        return use

    def _varied(self, use: Use, rng: Random, *, wild: bool) -> Use:
        index = rng.randrange(len(use.steps))
        is_session = len(use.steps) > 1 or isinstance(use.form, Request)
        if is_session and not wild and rng.random() < 0.35:
            return self._reordered(use, rng)
        step = use.steps[index]
        try:
            return use.with_values(index, self._shapes[step.form].varied(step.values, rng, wild))
        except _MISFITS:
            return use

    def _reordered(self, use: Use, rng: Random) -> Use:
        first = 1 if isinstance(use.form, Call) else 0  # That makes the object.
        steps = [
            step for sample in (use, rng.choice(self.samples)) for step in sample.steps[first:]
        ]
        at = rng.randint(first, len(use.steps))
        longer = Use((*use.steps[:at], rng.choice(steps), *use.steps[at:]))
        return rng.choice([longer, rng.choice([longer, *use.without_each_step()])])


def labels_of(form: Form) -> list[str]:
    return [label if " " in label else f"`{label}`" for label in form.labels]
