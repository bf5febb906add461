"""Checking that what a model quotes is really there."""

import re

_QUOTATION_MARKS = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Its start and end. Spacing, letter case and the style of quotation marks may differ."""
    quote, text = quote.translate(_QUOTATION_MARKS), text.translate(_QUOTATION_MARKS)
    for candidate in (quote, quote.strip().strip("\"'.\u2026")):
        pattern = r"\s+".join(map(re.escape, candidate.split()))
        if pattern and (found := re.search(pattern, text, re.IGNORECASE)):
            return found.span()
    return None
