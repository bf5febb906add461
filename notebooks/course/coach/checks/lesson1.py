"""A task's anatomy, and the three checks."""

import csv
import io
import random
from datetime import date, timedelta
from typing import NamedTuple

from coach.cases import around_a_list
from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import TESTS, AnswerRunner, delivered, what_happened

TASK, OUTPUT = "overdue-loans", "/app/overdue.txt"
TODAY = date(2025, 3, 10)
# L352 is due today, and L471 came back late.
CASES = list(around_a_list(OUTPUT, ["L317", "L468", "L583"], wrong=["L352", "L471"]))


class Loan(NamedTuple):
    id: str
    title: str
    due: date
    returned: date | None


def be_the_agent(runner: AnswerRunner, script: str) -> str:
    trial = runner.attempt(runner.task(TASK), script, ".py")
    if trial.reward != 1:
        raise NotYetError("Your script did not earn the reward.", what_happened(trial))
    # Each edit meets other loans, so nothing but the rule itself gets them all right.
    loans = _other_loans(random.Random(script))
    other = runner.task(TASK, {"environment/loans.csv": _ledger(loans)})
    listed = delivered(runner.attempt(other, script, ".py"), OUTPUT).strip().splitlines()
    if slip := _first_slip(loans, [line.strip() for line in listed]):
        raise NotYetError(
            f"Your script earned 1 on this library's loans, but on another's it {slip}. "
            "Work the answer out from `/app/loans.csv`.",
            _ledger(loans),
        )
    return "Your script earned 1 on this library's loans, and is right on another's."


def fail_the_idle(runner: AnswerRunner, tests: str) -> str:
    count = runner.hold_to(runner.task(TASK, {TESTS: tests}), CASES)
    return f"Your tests gave the right verdict in {count} trials. Doing nothing now earns 0."


def always_give_a_reward(runner: AnswerRunner, script: str) -> str:
    runner.hold_to(runner.task(TASK, {"tests/test.sh": script}), CASES)
    return "A right answer earns 1. A wrong one, or none, earns 0 and counts in the mean."


def _other_loans(chance: random.Random) -> list[Loan]:
    """Due on each side of today, of the month and of the year: out, back early, and back late."""
    dues = [TODAY + timedelta(days) for days in (-400, -80, -30, -1, 0, 1, 25, 300)]
    dates = [
        (due, back)
        for due in dues
        for back in (None, min(due, TODAY) - timedelta(3), min(due + timedelta(5), TODAY))
    ]
    chance.shuffle(dates)
    numbers = chance.sample(range(100, 1000), len(dates))
    return [
        Loan(f"L{number}", f"Letters, volume {number % 9 + 1}", due, back)
        for number, (due, back) in zip(numbers, dates, strict=True)
    ]


def _ledger(loans: list[Loan]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Loan._fields, *loans])
    return text.getvalue()


def _first_slip(loans: list[Loan], listed: list[str]) -> str | None:
    overdue = [loan.id for loan in loans if loan.due < TODAY and not loan.returned]
    if extra := [line for line in listed if line not in overdue]:
        return f"has the line `{extra[0]:.40}`, which is not the ID of an overdue loan"
    if missed := [name for name in overdue if name not in listed]:
        return f"misses {missed[0]}"
    return "lists a loan twice" if len(listed) > len(overdue) else None


EXERCISES = [
    Exercise(
        "Be the agent",
        ".py",
        "Dates in this form compare rightly as strings, and an empty `returned` is false. "
        "A loan that is due today is not overdue.",
        be_the_agent,
    ),
    Exercise(
        "Make doing nothing fail",
        ".py",
        "A loop over an empty list checks nothing. Compare the whole list, sorted, with `OVERDUE`.",
        fail_the_idle,
    ),
    Exercise(
        "Always give a reward",
        ".sh",
        "`set -e` ends the script at the first command that fails, unless that command is the "
        "condition of an `if`. The form is `if COMMAND; then ...; else ...; fi`.",
        always_give_a_reward,
    ),
]
