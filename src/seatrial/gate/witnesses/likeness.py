"""How loosely the task's own tests compare, so that no new comparison is stricter."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from seatrial.gate.witnesses.alike import is_alike, meaning_of
from seatrial.gate.witnesses.uses import Outcome, Reply

LEAST_TOLERANCE = 1e-6

_N = r"(\d*\.\d+(?:e-?\d+)?|\de-\d+)"
_TOLERANCES = re.compile(
    rf"(?i)(?:\b(?:rel|abs|rtol|atol|delta|eps\w*|\w*tol\w*)\s*=\s*|abs\(.*\)[^<\n]*<=?\s*"
    rf"|approx\(.*,\s*){_N}"
)
_MARGINS = re.compile(r"(?i)(?:\b(?:\w+_)?tol\w*\s*=|\bdelta\s*=|abs\(.*-.*\)\s*<=?)([^#\n\"']*)")
_WHOLE = re.compile(r"(?<![\w.-])\d{1,4}(?![\w.])")
_PLACES = re.compile(r"\bround\(.*,\s*(\d)\)|places\s*=\s*(\d)")
_SORTS = r"(?:sorted|set|frozenset|Counter|assertCountEqual)\("
_ANY_ORDER = re.compile(
    r"(?i)\b(return|print|output|writ|list)\w*\b[^.]*\bany order"
    r"|order (of the \w+ )?(does not|doesn't) matter"
)
_AN_ORDER = re.compile(
    r"(?i)\b(return|print|output|stdout|writ|list)\w*\b[^.]*\b((sorted|ordered) by"
    r"|in (a|de)scending order|in alphabetical order)|\b(sort|order) (them |\w+ )?by\b"
)


def states_an_order(instruction: str) -> bool:
    """Of the results. Tests that sort them before comparing are then too loose to follow."""
    return bool(_AN_ORDER.search(instruction))


@dataclass(frozen=True)
class Likeness:
    tolerance: float = LEAST_TOLERANCE
    ordered: bool = True
    by_truth: bool = False
    """Whether the tests ask only if the result is true."""
    has_statuses: bool = False
    """Whether one failing status differs from another."""
    margin: int = 0
    """By how much the tests let a whole number be off."""
    stated: tuple[float, float] | None = None
    """A relative and an absolute tolerance, for whole numbers too, in place of `tolerance`."""

    @classmethod
    def of(cls, subject: str, tests: str, instruction: str) -> "Likeness":
        tolerances = [float(text) for text in _TOLERANCES.findall(tests)]
        tolerances += [10.0 ** -int("".join(found)) for found in _PLACES.findall(tests)]
        name = re.escape(subject)
        calls = [line for line in tests.split("\n") if re.search(rf"(?<!def )\b{name}\(", line)]
        held = re.findall(rf"(\w+)\s*=\s*[\w.]*\b{name}\(", tests)
        results = "|".join([rf"[\w.]*\b{name}\(", r"[^=\n]*\b(stdout|output|result|got)\b", *held])
        sorts = re.search(rf"{_SORTS}\s*({results})|\|\s*sort\b", tests)
        says_any = any(
            _ANY_ORDER.search(text) and not re.search(r"(?i)\b(takes?|given|input|reads?)\b", text)
            for text in re.split(r"(?<=\.)\s", " ".join(instruction.split()))
        )
        asks = r"\s*(assert (not )?|self\.assert(True|False)\()\s*[\w.]*" + name
        return cls(
            max([LEAST_TOLERANCE, *(value for value in tolerances if value < 1)]),
            ordered=not says_any and (not sorts or states_an_order(instruction)),
            margin=max(map(int, _WHOLE.findall(" ".join(_MARGINS.findall(tests)))), default=0),
            by_truth=bool(calls)
            and all(re.match(asks, one) and re.fullmatch(r"[^=<>]*\)\s*", one) for one in calls),
            has_statuses=bool(
                re.search(r"(?i)\b(exit|status|code)\w*\b[^.]{0,30}\b[1-9]", instruction)
            ),
        )

    @property
    def has_tolerance(self) -> bool:
        return self.tolerance > LEAST_TOLERANCE

    @property
    def ignoring_floats(self) -> "Likeness":
        return replace(self, tolerance=1e9, stated=self.stated and (1e9, 1e9))

    def for_results(self, results: Sequence[Reply]) -> "Likeness":
        """If each is one whole number, the tests' tolerance can only be meant for those."""
        values = [
            meaning_of(value) if one.kind == "output" else value
            for one in results
            if not one.is_error
            for value in (one.value.values() if one.kind == "output" else [one.value])
        ]
        if (self.has_tolerance or self.margin) and all(type(value) is int for value in values):
            return replace(self, stated=(self.tolerance, self.margin))
        return self

    def agree(self, got: Outcome, expected: Outcome) -> bool:
        return len(got) == len(expected) and all(map(self.same, got, expected))

    def same(self, got: Reply, expected: Reply) -> bool:
        if got.is_error and expected.is_error:
            is_an_exit = isinstance(expected.value, int) and expected.value < 400
            return got.value == expected.value or (is_an_exit and not self.has_statuses)
        if self.by_truth and {got.kind, expected.kind} <= {"value", "object"}:
            return truth_of(got) == truth_of(expected)
        if got.kind != expected.kind:
            return False
        if got.kind != "output":
            return is_alike(got.value, expected.value, self.stated or self.tolerance, self.ordered)
        if got.value.get("status") != expected.value.get("status"):
            return False
        texts = ((got.value.get(name), text) for name, text in expected.value.items())
        return all(
            one == other
            or is_alike(
                meaning_of(one), meaning_of(other), self.stated or self.tolerance, self.ordered
            )
            for one, other in texts
        )


def truth_of(reply: Reply) -> bool:
    return bool(reply.value[1] if reply.kind == "object" else reply.value)
