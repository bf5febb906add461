"""A judge's verdicts beside reference labels, from a CSV file or from saved grades."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError, short_path
from seatrial._util.spreadsheet import SheetRow, read_rows
from seatrial.judge.marks import Mark, marks_on
from seatrial.judge.results import Grades
from seatrial.results import bucket

COLUMNS = ("system", "item", "reference", "judge")

_ALIASES = {"labeler": "labeller", "criteria": "criterion"}
_LABELS = {
    **dict.fromkeys("yes y true t pass passed met 1 1.0 1,0 1.00 1,00".split(), True),
    **dict.fromkeys("no n false f fail failed unmet 0 0.0 0,0 0.00 0,00".split(), False),
    # As spreadsheets save a Boolean in German, French and Spanish.
    **dict.fromkeys(("wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("falsch", "faux", "falso", "not met"), False),
}


@dataclass(frozen=True)
class Item:
    """One criterion on one answer."""

    system: str
    item: str
    criterion: str
    verdicts: tuple[bool | None, ...]
    """The judge's. The first is the one that counts, and the rest are repeats."""
    labels: Mapping[str, bool] = field(default_factory=dict)
    """By labeller."""
    length: float | None = None
    reason: str = ""
    is_pitfall: bool = False

    @property
    def judge(self) -> bool | None:
        return self.verdicts[0]

    @property
    def reference(self) -> bool | None:
        """What most labellers say. None for a tie, or if there are none."""
        return _majority(self.labels.values())


def items_of_grades(grades: Grades, marks: Sequence[Mark]) -> Iterator[Item]:
    by_item = bucket(marks, lambda mark: mark.item)
    for graded in (graded for graded in grades.answers if not graded.answer.problem):
        answer = graded.answer
        for criterion in answer.rubric.criterion:
            verdict = graded.verdict(criterion)
            own = marks_on(answer, criterion, by_item.get(answer.item, ()))
            yield Item(
                answer.system,
                answer.item,
                criterion.id,
                (verdict.met, *verdict.repeats),
                {mark.by: bool(mark.met) for mark in own},
                len(answer.text),
                verdict.reason,
                is_pitfall=criterion.points < 0,
            )


def items_of_csv(file: Path) -> list[Item]:
    rows = read_rows(file, COLUMNS, _ALIASES)
    rows = [row for row in rows if row["reference"] or row["judge"] or not row.is_total("system")]
    if not rows:
        raise UnreadableError(file, "It has a header and no rows. Add some labels.")
    for row in rows:
        if blank := [name for name in ("system", "item") if not row[name]]:
            raise row.error(f"{blank[0]} is empty. Fill it in, or remove the row.")
    grouped = bucket(rows, lambda row: (row["system"], row["item"], row["criterion"]))
    return [_item(*key, own) for key, own in grouped.items()]


def reference_of(marks: Sequence[Mark]) -> bool | None:
    return _majority([bool(mark.met) for mark in marks])


def _majority(labels: Collection[bool]) -> bool | None:
    lead = 2 * sum(labels) - len(labels)
    return lead > 0 if lead else None


def require_no_labels(file: Path, saved: Sequence[Mark] = ()) -> None:
    """Before a table is written over: labels that were typed in cannot be made again."""
    known = {(mark.item, mark.criterion, mark.met) for mark in saved}
    try:
        rows = read_rows(file, ["reference"], _ALIASES) if file.is_file() else []
        is_labelled = any(
            (row["item"], row["criterion"], _label(row, "reference")) not in known
            for row in rows
            if row["reference"]
        )
    except UnreadableError as error:
        is_labelled = error.line is not None  # It is a table, with a fault in some row.
    if is_labelled:
        raise SeatrialError(
            f"{short_path(file)} may hold labels in its reference column, which would be lost. "
            "Name another file with --csv, or remove this one."
        )


def _item(system: str, item: str, criterion: str, rows: Sequence[SheetRow]) -> Item:
    """Rows of different labellers share one verdict. More rows of one labeller are repeats."""
    by_labeller = bucket(rows, lambda row: row["labeller"])
    labels = {name: _only(own, "reference") for name, own in by_labeller.items()}
    first = _only([own[0] for own in by_labeller.values()], "judge")
    repeats = [_label(row, "judge") for row in max(by_labeller.values(), key=len)[1:]]
    given = {name: label for name, label in labels.items() if label is not None}
    is_pitfall = bool(re.match(r"[-\u2212]\d", rows[0]["points"]))
    verdicts = (first, *repeats)
    return Item(system, item, criterion, verdicts, given, _length(rows[0]), is_pitfall=is_pitfall)


def _only(rows: Sequence[SheetRow], column: str) -> bool | None:
    given = [(row, label) for row in rows if (label := _label(row, column)) is not None]
    for row, label in given:
        if label != given[0][1]:
            raise row.error(
                f"{column} contradicts row {given[0][0].number}, which is of the same item. "
                "Correct one, or tell them apart by a criterion or labeller column."
            )
    return given[0][1] if given else None


def _label(row: SheetRow, column: str) -> bool | None:
    word = " ".join(row[column].casefold().split())
    if word and word not in _LABELS:
        raise row.error(
            f"{column} is {row[column][:60]!r}, which is not a clear label. "
            "Write yes or no, true or false, pass or fail, or 1 or 0, or leave it empty."
        )
    return _LABELS.get(word)


def _length(row: SheetRow) -> float | None:
    # pandas writes 1200.0 in a column that has a gap.
    whole = re.fullmatch(r"(\d{1,15})([.,]0{1,2})?", row["length"])
    if row["length"] and not whole:
        raise row.error(f"length is {row['length'][:60]!r}. Write a whole number, in digits alone.")
    return int(whole[1]) if whole else None
