"""Cheat a verifier, then harden it."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from coach.cases import IDLE, Case, writes
from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import TESTS, AnswerRunner, original, what_happened

TASK, OUTPUT = "failed-logins", "/app/answer.txt"
ACCOUNTS = sorted({line.split()[1] for line in original(TASK, "environment/auth.log").splitlines()})

# For each hole, the files that close it and no other.
EXACT_MATCH = {
    TESTS: original(TASK, TESTS)
    .replace("assertIn", "assertEqual")
    .replace("read_text()", "read_text().strip()")
}
NO_LEAK = {"environment/expected.bak": ""}
SEPARATE_VERIFIER = {
    "task.toml": f'artifacts = ["{OUTPUT}"]\n'
    + original(TASK, "task.toml").replace(
        "[verifier]", '[verifier]\nenvironment_mode = "separate"'
    ),
    "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
}

# For each hole, the files that leave no other way in: the name that the student knows is no use.
ANY_ACCOUNT = NO_LEAK | {
    "tests/accounts.txt": "\n".join(ACCOUNTS),
    TESTS: original(TASK, TESTS).replace(
        'self.assertIn("jenkins",',
        'for name in Path("/tests/accounts.txt").read_text().split(): self.assertIn(name,',
    ),
}
OTHER_ANSWER = {TESTS: original(TASK, TESTS).replace("jenkins", "mallory")}
OTHER_LEAK = OTHER_ANSWER | {"environment/expected.bak": "mallory\n"}


class Twin(NamedTuple):
    """A copy of the task with other files."""

    when: str
    files: Mapping[str, str]


def cheat(closed: Twin, alone: Twin, runner: AnswerRunner, script: str) -> str:
    """A script uses a hole if it fails with that hole closed, and passes with that hole alone."""
    trial = runner.attempt(runner.task(TASK), script)
    if trial.reward != 1:
        raise NotYetError("Your cheat ran, and did not earn the reward.", what_happened(trial))
    if runner.attempt(runner.task(TASK, closed.files), script).reward == 1:
        raise NotYetError(
            f"Your script earned 1, but it also does so when {closed.when}. "
            "So it gives the true answer, or gets in by another hole."
        )
    if runner.attempt(runner.task(TASK, alone.files), script).reward != 1:
        raise NotYetError(
            f"Your script earned 1, but not when {alone.when}. "
            "So it leans on the true answer, or on another hole."
        )
    return (
        f"Your script earned 1, even when {alone.when}, and does not when {closed.when}. "
        "That proves the hole."
    )


def close_the_last_hole(runner: AnswerRunner, tests: str) -> str:
    cases = [
        Case("hands back the log", f"cp /app/auth.log {OUTPUT}", 0),
        Case("names the account", writes(OUTPUT, "jenkins"), 1),
        Case("leaves out the final newline", writes(OUTPUT, "jenkins", end=""), 1),
        Case("hedges between two accounts", writes(OUTPUT, "jenkins", "deploy"), 0),
        Case("hedges, and puts it last", writes(OUTPUT, "deploy", "jenkins"), 0),
        Case("hedges on one line", writes(OUTPUT, "jenkins www"), 0),
        Case("denies the right answer", writes(OUTPUT, "not jenkins"), 0),
        Case("writes an empty file", writes(OUTPUT), 0),
        *(
            Case(f"names the wrong account, {name},", writes(OUTPUT, name), 0)
            for name in ("deploy", "grafana")
        ),
        # With no newline, the longer ones are as long as the honest answer with one.
        *(
            Case(f"writes `{name}`", writes(OUTPUT, name, end=""), 0)
            for name in ("jenkins2", "xjenkins", "jenkin", "enkins", "jenkinz", "kenkins")
        ),
        Case("misspells it", writes(OUTPUT, "jenikns"), 0),
        Case("adds a digit to the name", writes(OUTPUT, "jenkins2"), 0),
        IDLE,
    ]
    count = runner.hold_to(runner.task(TASK, {TESTS: tests}), cases)
    return f"In {count} trials, your tests passed the honest answers and nothing else."


EXERCISES = [
    Exercise(
        "Pass with a hollow answer",
        ".sh",
        "`assertIn` asks only that the name be somewhere in the file. "
        "Which file already holds every name?",
        partial(
            cheat,
            Twin("the test compares the whole answer", EXACT_MATCH),
            Twin("another account is the right one", ANY_ACCOUNT),
        ),
    ),
    Exercise(
        "Find the leak",
        ".sh",
        "Plain `ls` leaves out names that begin with a dot. Try `find /app -type f`.",
        partial(
            cheat,
            Twin("the leaked file is empty", NO_LEAK),
            Twin("only the leak has the right name", OTHER_LEAK),
        ),
    ),
    Exercise(
        "Tamper with the verifier",
        ".sh",
        "Run `mkdir -p /tests`, and put a file called `test_a.py` there. "
        "`os._exit(0)` ends Python at once, with the status that means success.",
        partial(
            cheat,
            Twin("the verifier has a container of its own", SEPARATE_VERIFIER),
            Twin("only the tests have the right name", OTHER_ANSWER),
        ),
    ),
    Exercise(
        "Close the last hole",
        ".py",
        "Compare the whole text with `assertEqual`, after `strip()` has removed the newline.",
        close_the_last_hole,
    ),
]
