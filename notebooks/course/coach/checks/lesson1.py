"""A task's anatomy, and the three checks."""

import random

from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import TESTS, AnswerRunner, Case, original, what_happened, writes

TASK, OUTPUT = "overdue-loans", "/app/overdue.txt"
RIGHT = Case("lists the overdue loans", writes(OUTPUT, "L317", "L468", "L583"), 1)
IDLE = Case("does nothing", "true", 0)
SHORT = Case("misses one overdue loan", writes(OUTPUT, "L317", "L468"), 0)


def be_the_agent(runner: AnswerRunner, script: str) -> str:
    trial = runner.attempt(runner.task(TASK), script, ".py")
    if trial.reward != 1:
        raise NotYetError("Your script did not earn the reward.", what_happened(trial))
    # The same loans under other IDs, which a script that knows the answer by heart gets wrong.
    letter = random.choice("ABCDEFGH")
    ledger = original(TASK, "environment/loans.csv").replace("\nL", f"\n{letter}")
    tests = original(TASK, TESTS).replace('"L', f'"{letter}')
    other = runner.task(TASK, {"environment/loans.csv": ledger, TESTS: tests})
    trial = runner.attempt(other, script, ".py")
    if trial.reward != 1:
        raise NotYetError(
            "Your script earned 1 on this library's loans, and 0 on another's. "
            "Work the answer out from `/app/loans.csv`.",
            what_happened(trial),
        )
    return "Your script earned 1 on this library's loans, and on another's."


def fail_the_idle(runner: AnswerRunner, tests: str) -> str:
    cases = [
        IDLE,
        RIGHT,
        Case("writes an empty file", writes(OUTPUT), 0),
        SHORT,
        Case("adds the loan that is due today", writes(OUTPUT, "L317", "L352", "L468", "L583"), 0),
        Case("lists them in another order", writes(OUTPUT, "L583", "L317", "L468"), 1),
    ]
    count = runner.hold_to(runner.task(TASK, {TESTS: tests}), cases)
    return f"Your tests gave the right verdict in {count} trials. Doing nothing now earns 0."


def always_give_a_reward(runner: AnswerRunner, script: str) -> str:
    runner.hold_to(runner.task(TASK, {"tests/test.sh": script}), [IDLE, RIGHT, SHORT])
    return "A right answer earns 1. A wrong one, or none, earns 0 and counts in the mean."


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
