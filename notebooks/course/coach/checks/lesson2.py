"""Narrow and wide tests."""

import json

import seatrial as st
from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import TESTS, AnswerRunner, Case, what_happened, writes

TASK, OUTPUT = "spending", "/app/spending.json"
TOTALS = {"rent": 82000, "food": 12215, "travel": 9350, "books": 1899}
REPORT = {"totals": TOTALS, "row_count": 7}


def state_the_demand(runner: AnswerRunner, instruction: str) -> str:
    lint = runner.task(TASK, {"instruction.md": instruction}).lint(select=["alignment"])
    demands = (f for f in lint.findings if f.rule.startswith(("unstated", "mismatched")))
    if found := [finding.message for finding in demands if finding.severity != "note"]:
        raise NotYetError("The tests still ask for more than you do.", "\n".join(found))
    if told := [name for name, cents in TOTALS.items() if str(cents) in instruction]:
        raise NotYetError(f"Your instruction gives away the total for `{told[0]}`.")
    return (
        "Lint finds every path and key that the tests read in your instruction. It cannot tell "
        "whether you said what `row_count` means, so read it once more as a stranger would."
    )


def be_right_and_fail(runner: AnswerRunner, script: str) -> str:
    trial = runner.attempt(runner.task(TASK), script, ".py")
    if (report := _delivered(trial)) != REPORT:
        raise NotYetError(
            "Your answer must be right, and this one is not.",
            f"Wanted: {REPORT}\nGot:    {report}\n\n{what_happened(trial)}",
        )
    if trial.reward == 1:
        raise NotYetError("Your answer is right, and the tests accept it. Find one they reject.")
    return "Your answer means the same as the oracle's, and it earned 0. The test is narrow."


def grade_the_meaning(runner: AnswerRunner, tests: str) -> str:
    in_order = dict(sorted(TOTALS.items()))
    no_books = {name: cents for name, cents in TOTALS.items() if name != "books"}
    cases = [
        _case("sorts the categories by name", 1, totals=in_order),
        Case("indents its JSON", writes(OUTPUT, json.dumps(REPORT, indent=1)), 1),
        _case("ignores the refund", 0, totals=TOTALS | {"travel": 12950}),
        _case("swaps two totals", 0, totals=TOTALS | {"food": 9350, "travel": 12215}),
        _case("leaves out a category", 0, totals=no_books),
        _case("invents a category", 0, totals=TOTALS | {"gifts": 500}),
        _case("counts the header as a row", 0, row_count=8),
        Case("does nothing", "true", 0),
    ]
    count = runner.hold_to(runner.task(TASK, {TESTS: tests}), cases)
    return f"Your tests gave the right verdict on all {count} answers, right and wrong."


def _case(description: str, reward: int, **changes: object) -> Case:
    return Case(description, writes(OUTPUT, json.dumps(REPORT | changes)), reward)


def _delivered(trial: st.Trial) -> object:
    try:
        return json.loads(trial.state["artifacts"][OUTPUT].read_bytes())
    except (KeyError, ValueError):
        return f"no JSON in {OUTPUT}"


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
