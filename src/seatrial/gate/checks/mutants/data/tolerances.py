"""The tolerances and the rounding that an instruction states."""

import re
from dataclasses import dataclass

_NUMBER = r"[`*$]*(?P<n>\d*\.?\d+(?:e-?\d+)?)[`*$]* ?(?P<percent>%|per ?cent)?"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        (
            r"(?:\bwithin|±|\+/?-|plus or minus|\boff by|\bdiffer\w*(?: \w+){0,5} by|\b[ar]tol\b"
            r"|\baccurate to|\btolerances?\b|\bmargin\b|\berror (?=of|below|under|less|at most|must"
            r"|should|[<≤]))(?:[ :=<≤±(]|\b(?:of|is|an?|up to|at most|no more than|less than|below"
            rf"|under|must|should|be|about|absolute|relative|error)\b)*{_NUMBER}"
        ),
        rf"{_NUMBER} ?(?:(?:absolute|relative) )?(?:tolerance|error margin|(?<=[ve]e )error)",
    )
]
_NO_AMOUNT = re.compile(r"(?i) ?(decimal|digit|significant|sig\b|places)")
_TIME_LIMIT = re.compile(r"(?i)\b(run|finish|complete|respond|exit|start|execute)s?\b[^.]*$")
_WORDS = ("zero", "one", "two", "three", "four", "five", "six")
_PLACES = re.compile(rf"(?i)\b(\d|{'|'.join(_WORDS)})[* -]+(?:decimal|d\.?p\b|digits? after)")


@dataclass(frozen=True)
class Tolerance:
    absolute: float = 0
    relative: float = 0

    def at(self, number: float) -> float:
        return max(self.absolute, self.relative * abs(number))


def tolerance_in(text: str) -> Tolerance | None:
    """The widest of each kind."""
    absolute, relative = [0.0], [0.0]
    for found in (found for form in _FORMS for found in form.finditer(text)):
        before, after = text[: found.start()], text[found.end() :]
        if _NO_AMOUNT.match(after) or _TIME_LIMIT.search(before[-40:]):
            continue
        amount = float(found["n"])
        if found["percent"] and not re.match(r"(age)? ?point", after):
            relative.append(amount / 100)
        elif re.search(r"(?i)relative|rtol", f"{before[-12:]}{found[0]}{after[:14]}"):
            relative.append(amount)
        else:
            absolute.append(amount)
    widest = Tolerance(max(absolute), max(relative))
    return widest if widest != Tolerance() else None


def rounding_in(text: str) -> float:
    """The largest unit to which anything is to be rounded, or 0."""
    counts = [word.lower() for word in _PLACES.findall(text)]
    places = [int(count) if count.isdecimal() else _WORDS.index(count) for count in counts]
    places += [2] if re.search(r"(?i)nearest (cent|hundredth)", text) else []
    return 10.0 ** -min(places) if places else 0
