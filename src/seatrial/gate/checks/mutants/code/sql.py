"""Mutations of a line of SQL, besides its operators: a function, a constraint or an index."""

import re
from collections.abc import Iterator

from seatrial.gate.checks.mutants.mutation import Lines, Mutation

# For each function or constraint, the words by which an instruction asks for it.
_FUNCTIONS = {b"round": r"round|nearest", b"trim": r"trim|space", b"abs": r"absolute"}
_FUNCTIONS |= dict.fromkeys((b"lower", b"upper"), r"case\b")
_CONSTRAINTS = {
    rb"\s+references\s+[\w.]+\s*\(\w+\)(?=\s*[,)]|\s*$)": r"foreign key",
    rb"\s+unique\b(?!\s*\()": r"unique|duplicate|reject",
    rb"(?<!\bis)\s+not\s+null": r"\bnot null|non-?null|required",
}
_CALL = re.compile(rb"(?i)\b(%b)(?=\((?:[^(),]|\([^()]*\))*\))" % b"|".join(_FUNCTIONS))
_INDEXED = re.compile(rb"(?i)\bcreate\s+index\b.*\bon\s+[\w.]+\s*\((\w+)\)")


def edits(lines: Lines, index: int, code: bytes, instruction: str) -> Iterator[Mutation]:
    """No witness is sought for SQL, so these are only of what the instruction speaks of."""
    for found in _CALL.finditer(code):
        if re.search(_FUNCTIONS[found[1].lower()], instruction, re.IGNORECASE):
            yield lines.edit("step forgotten", index, found.span(), "")
    for pattern, asked in _CONSTRAINTS.items():
        found_one = re.search(pattern, code, re.IGNORECASE)
        is_a_clause = re.search(rb"(?i)foreign\s+key", code)
        if found_one and not is_a_clause and re.search(asked, instruction, re.IGNORECASE):
            yield lines.edit("constraint", index, found_one.span(), "")
    if (indexed := _INDEXED.search(code)) and "index" in instruction.lower():
        columns = re.findall(rb"(?im)[(,]\s*(\w+)\s+integer\s+primary\s+key", b"".join(lines.new))
        for other in [name for name in columns if name != indexed[1]][:1]:
            yield lines.edit("index", index, indexed.span(1), other.decode())
