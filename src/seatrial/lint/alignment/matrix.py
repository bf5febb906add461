"""Which assertions check which requirements."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from seatrial.lint.facts.indexes import Texts
from seatrial.lint.facts.instruction import Piece
from seatrial.lint.facts.observations import HOLE, Assertion, shown
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Finding, Matrix, MatrixRow, RowKind, RowStatus

_ENOUGH_LIKENESS = 0.8
_WORD = re.compile(r"[A-Za-z][a-z]{2,}|[A-Z]{3,}")
_LEADS_TO_INPUTS = re.compile(
    r"(?i)\b(inputs?|given|provided|lives?|you have|context|background)\b"
)
_COMMON = set(
    """
    the and for that this with from must should shall each every all any are not its has have will
    you your can may use one two when then than into out also only but been being which what where
    test tests assert verify check ensure expected actual got exist file path data value result
    output valid correct len isinstance self true false none str int list dict need make sure
    contain
    """.split()
)


def build_matrix(stage: Stage, findings: Sequence[Finding]) -> Matrix:
    gaps = [f for f in findings if f.group == "alignment" and f.rule != "untested-requirement"]
    gaps = [finding for finding in gaps if finding.severity != "note" or "untested" in finding.rule]
    found, links, pieces = _Gaps(gaps), links_of(stage), stage.instruction.pieces
    rows = [_instruction_row(piece, found) for piece in pieces]
    linked = {position for position, _ in links}
    for position in _requirements(pieces, linked):
        status: RowStatus = (
            "guessed" if position in linked and not rows[position].gaps else "unknown"
        )
        rows[position] = replace(rows[position], kind="requirement", status=status)
    return Matrix(
        stage.step.name if stage.step else None,
        tuple(rows),
        tuple(_assertion_row(assertion, found) for assertion in _assertions(stage)),
        tuple(links),
        tuple(test.name for test in stage.seen.tests),
        stage.tests.is_whole,
    )


def _requirements(pieces: Sequence[Piece], linked: set[int]) -> list[int]:
    """A list that the tests mostly seem to follow is one of requirements, however it is worded."""
    lists = defaultdict(list)
    for position, piece in enumerate(pieces):
        if piece.kind in ("item", "row") and not piece.text.rstrip("* ").endswith(":"):
            lists[piece.lead].append(position)
    found = {position for position, piece in enumerate(pieces) if piece.is_requirement}
    for lead, members in lists.items():
        is_followed = sum(n in linked or n in found for n in members) * 2 >= len(members)
        if is_followed and not _LEADS_TO_INPUTS.search(lead):
            found.update(members)
    return sorted(found)


def links_of(stage: Stage) -> list[tuple[int, int]]:
    """Pairs of positions: a piece of the instruction, and an assertion that checks it."""
    index, links = _Index(stage.instruction.pieces), []
    for number, assertion in enumerate(_assertions(stage)):
        names, paths = _terms(assertion)
        scores = index.likeness(assertion)
        enough = max(_ENOUGH_LIKENESS, max(scores.values(), default=0) / 2)
        alike = {piece for piece, score in scores.items() if score >= enough}
        matched = index.naming(names) | alike
        # An assertion about a field is not about every sentence that names the field's file.
        if not names and not matched:
            matched = index.naming(paths)
        links += [(position, number) for position in sorted(matched)]
    return links


class _Index:
    """The positions of an instruction's pieces, by what they hold."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        texts = {n: piece.text for n, piece in enumerate(pieces) if piece.kind != "heading"}
        self._texts = Texts(texts)
        self._by_name: dict[str, set[int]] = {}
        self._by_feature: dict[str, set[int]] = defaultdict(set)
        for position, text in texts.items():
            for feature in stems(text) | _numbers(text):
                self._by_feature[feature].add(position)

    def naming(self, names: list[str]) -> set[int]:
        for name in names:
            if name not in self._by_name:
                self._by_name[name] = set(self._texts.having(name))
        return {position for name in names for position in self._by_name[name]}

    def likeness(self, assertion: Assertion) -> dict[int, float]:
        """Shared words and numbers count for more the rarer they are, and the nearer the code."""
        weights = dict.fromkeys(stems(f"{assertion.test} {assertion.about}"), 0.6)
        weights |= dict.fromkeys(stems(assertion.text) | _numbers(assertion.text), 1.0)
        scores: dict[int, float] = defaultdict(float)
        found = ((self._by_feature.get(feature), weight) for feature, weight in weights.items())
        shares = [(weight / len(among) ** 0.5, among) for among, weight in found if among]
        left = sum(share for share, _ in shares)
        for share, positions in sorted(shares, key=lambda pair: len(pair[1])):
            # The common words alone cannot add up to enough, so they bring in no further piece.
            is_enough = left > _ENOUGH_LIKENESS - 1e-9
            for position in positions if is_enough else positions.intersection(scores):
                scores[position] += share
            left -= share
        return scores


class _Gaps:
    """Findings by their places and their subjects."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._numbers: dict[object, list[int]] = defaultdict(list)
        for number, finding in enumerate(findings):
            for key in (finding.subject, (finding.file, finding.line)):
                self._numbers[key].append(number)

    def at(self, keys: Iterable[object]) -> list[Finding]:
        numbers = {number for key in keys for number in self._numbers.get(key, ())}
        return [self._findings[number] for number in sorted(numbers)]


def _numbers(text: str) -> set[str]:
    """Less 0, 1 and 2, which are everywhere. A percentage counts as its fraction."""
    found = re.findall(r"(?<![\w.])(\d+\.?\d*)( ?%)?", text)
    values = {float(digits) / (100 if percent else 1) for digits, percent in found}
    return {f"{value:g}" for value in values - {0, 1, 2}}


def stems(text: str) -> set[str]:
    """The telling words of prose or code, cut so that their forms match."""
    return {stem for stem in map(_stem, set(_WORD.findall(text))) if stem is not None}


@lru_cache(1 << 14)
def _stem(word: str) -> str | None:
    word = word.lower()
    is_common = word in _COMMON or word[:-1] in _COMMON
    return None if is_common else re.sub(r"(ing|ed|es|s|e)$", "", word)[:6]


def _assertions(stage: Stage) -> list[Assertion]:
    """Those about the agent's work, in the order of their lines."""
    assertions = sorted(stage.seen.assertions.values(), key=lambda assertion: assertion.place)
    return [a for a in assertions if not any(term.startswith("/logs/verifier") for term in a.terms)]


def _terms(assertion: Assertion) -> tuple[list[str], list[str]]:
    """An assertion's names and literals, and its paths."""
    terms = [term.strip() for term in assertion.terms if len(term.strip()) > 1 and HOLE not in term]
    paths = [term for term in terms if term.startswith("/")]
    file_names = [path.rpartition("/")[2] for path in paths]
    return [term for term in terms if term not in paths], paths + file_names


def _instruction_row(piece: Piece, gaps: _Gaps) -> MatrixRow:
    first = piece.place.line or 1
    lines = range(first, first + piece.text.count("\n") + 1)
    here = gaps.at((piece.place.file, line) for line in lines)
    mine = (f.subject for f in here if f.subject in piece.text)
    return replace(row_of(piece), gaps=tuple(mine))


def row_of(piece: Piece) -> MatrixRow:
    is_code = piece.kind == "code"
    text = piece.text if is_code else " ".join(piece.text.replace("**", "").split())
    kind: RowKind = "heading" if piece.kind == "heading" else "context"
    return MatrixRow(piece.place.file, piece.place.line or 1, text, kind, is_code)


def _assertion_row(assertion: Assertion, gaps: _Gaps) -> MatrixRow:
    file, line = assertion.place
    terms = {shown(term).strip() for term in assertion.terms}
    mine = (f.subject for f in gaps.at([*terms, (file, line)]) if not f.file.endswith(".md"))
    return MatrixRow(
        file, line or 1, assertion.text, "assertion", True, assertion.test, tuple(mine)
    )
