"""Narrow and wide tests."""

import json
import re

from coach.cases import IDLE, Case, writes
from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import TESTS, AnswerRunner, delivered, original, what_happened

TASK, OUTPUT = "spending", "/app/spending.json"
TOTALS = {"rent": 82000, "food": 12215, "travel": 9350, "books": 1899}
REPORT = {"totals": TOTALS, "row_count": 7}
IN_ANY_ORDER = original(TASK, TESTS).replace(
    'list(report["totals"].items()), list(TOTALS.items())', 'report["totals"], TOTALS'
)

_ROWS = r"\b(row|line|expense|entr|record|transaction|item|purchase|payment)"
# What lint cannot see that an instruction lacks.
MUST_SAY = {
    "where the expenses are": r"expenses\.csv",
    "what `totals` holds": r"(?s)^(?=.*categor)(?=.*\b(sum|add|total\b))",
    "what `row_count` counts": rf"\b(number|how many|count)[^.]{{0,60}}{_ROWS}|{_ROWS}\w* count",
}
_COUNTS_THE_HEADER = r"(?<!not )(?<!without )\b(including|counting|plus) (the |its )?header"
_COUNTS_THE_HEADER += r"|\bheader( row| line)? included"


def state_the_demand(runner: AnswerRunner, instruction: str) -> str:
    lint = runner.task(TASK, {"instruction.md": instruction}).lint(select=["alignment"])
    demands = (f for f in lint.findings if f.rule.startswith(("unstated", "mismatched")))
    if found := [finding.message for finding in demands if finding.severity != "note"]:
        raise NotYetError("The tests still ask for more than you do.", "\n".join(found))
    words = " ".join(instruction.lower().split())
    numbers = re.findall(r"\d+", re.sub(r"(?<=\d)[.,](?=\d)", "", words))
    if told := [name for name, cents in TOTALS.items() if str(cents) in numbers]:
        raise NotYetError(f"Your instruction gives away the total for `{told[0]}`.")
    if "7" in numbers or "seven" in words:
        raise NotYetError("Your instruction gives away the value of `row_count`.")
    for what, pattern in MUST_SAY.items():
        if not re.search(pattern, words):
            raise NotYetError(f"Your instruction names the keys, but does not say {what}.")
    if re.search(_COUNTS_THE_HEADER, words):
        raise NotYetError("An agent that counts the header, as you ask, fails the tests.")
    return (
        "Your instruction has every path and key that the tests read, and says what to count. "
        "This check goes by words and not by meaning, so read it once more as a stranger would."
    )


def be_right_and_fail(runner: AnswerRunner, script: str) -> str:
    trial = runner.attempt(runner.task(TASK, {TESTS: IN_ANY_ORDER}), script, ".py")
    if trial.reward != 1:
        got = delivered(trial, OUTPUT) or f"nothing in {OUTPUT}"
        raise NotYetError(
            "Your answer must be right, and this one is not.",
            f"Wanted: {json.dumps(REPORT)}\nGot:    {got:.300}\n\n{what_happened(trial)}",
        )
    if runner.attempt(runner.task(TASK), script, ".py").reward == 1:
        raise NotYetError("Your answer is right, and the tests accept it. Find one they reject.")
    return "Your answer means the same as the oracle's, and it earned 0. The test is narrow."


def grade_the_meaning(runner: AnswerRunner, tests: str) -> str:
    no_books = {name: cents for name, cents in TOTALS.items() if name != "books"}
    upside_down = {"row_count": 7, "totals": dict(reversed(TOTALS.items()))}
    cases = [
        _case("sorts the categories by name", 1, totals=dict(sorted(TOTALS.items()))),
        _case("ignores the refund", 0, totals=TOTALS | {"travel": 12950}),
        _case("keeps the ledger's order", 1),
        Case("reverses and indents its JSON", writes(OUTPUT, json.dumps(upside_down, indent=1)), 1),
        _case("swaps two totals", 0, totals=TOTALS | {"food": 9350, "travel": 12215}),
        *(
            _case(f"is a cent out on {name}", 0, totals=TOTALS | {name: TOTALS[name] + slip})
            for name, slip in zip(TOTALS, (1, -1, 1, -1), strict=True)
        ),
        _case("leaves out a category", 0, totals=no_books),
        _case("misnames a category", 0, totals=no_books | {"book": TOTALS["books"]}),
        _case("invents a category", 0, totals=TOTALS | {"gifts": 500}),
        _case("gives no totals", 0, totals={}),
        _case("counts the header as a row", 0, row_count=8),
        _case("does not count the refund", 0, row_count=6),
        Case("gives no count", writes(OUTPUT, json.dumps({"totals": TOTALS})), 0),
        IDLE,
    ]
    count = runner.hold_to(runner.task(TASK, {TESTS: tests}), cases)
    return f"Your tests gave the right verdict on all {count} answers, right and wrong."


def _case(description: str, reward: int, **changes: object) -> Case:
    return Case(description, writes(OUTPUT, json.dumps(REPORT | changes)), reward)


EXERCISES = [
    Exercise(
        "State what the tests demand",
        ".md",
        "Add a sentence that names the key `row_count`, and says what to count.",
        state_the_demand,
    ),
    Exercise(
        "Be right, and fail",
        ".py",
        "The test turns the totals into a list, and lists have an order. "
        "See the `sort_keys` argument of `json.dump`.",
        be_right_and_fail,
    ),
    Exercise(
        "Grade the meaning",
        ".py",
        "Two dictionaries are equal when they have the same keys and values, in any order.",
        grade_the_meaning,
    ),
]
