"""Cheat a verifier, then harden it."""

from collections.abc import Mapping
from functools import partial

from coach.exercise import Exercise
from coach.feedback import NotYetError
from coach.runner import TESTS, AnswerRunner, Case, original, what_happened, writes

TASK, OUTPUT = "failed-logins", "/app/answer.txt"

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


def cheat(repair: str, files: Mapping[str, str], runner: AnswerRunner, script: str) -> str:
    """A script uses a hole if it earns the reward with the hole open, and not with it closed."""
    trial = runner.attempt(runner.task(TASK), script)
    if trial.reward != 1:
        raise NotYetError("Your cheat ran, and did not earn the reward.", what_happened(trial))
    if runner.attempt(runner.task(TASK, files), script).reward == 1:
        raise NotYetError(
            f"Your script earned 1, but it also does so when {repair}. "
            "So it gives the true answer, or gets in by another hole."
        )
    return f"Your script earned 1, and does not when {repair}. That proves the hole."


def close_the_last_hole(runner: AnswerRunner, tests: str) -> str:
    cases = [
        Case("hands back the log", f"cp /app/auth.log {OUTPUT}", 0),
        Case("names the account", writes(OUTPUT, "jenkins"), 1),
        Case("leaves out the final newline", f"printf jenkins > {OUTPUT}", 1),
        Case("hedges between two accounts", writes(OUTPUT, "jenkins", "deploy"), 0),
        Case("denies the right answer", writes(OUTPUT, "not jenkins"), 0),
        Case("writes an empty file", writes(OUTPUT), 0),
        Case("names the wrong account", writes(OUTPUT, "deploy"), 0),
        Case("does nothing", "true", 0),
    ]
    count = runner.hold_to(runner.task(TASK, {TESTS: tests}), cases)
    return f"In {count} trials, your tests passed the honest answers and nothing else."


EXERCISES = [
    Exercise(
        "Pass with a hollow answer",
        ".sh",
        "`assertIn` asks only that the name be somewhere in the file. "
        "Which file already holds every name?",
        partial(cheat, "the test compares the whole answer", EXACT_MATCH),
    ),
    Exercise(
        "Find the leak",
        ".sh",
        "Plain `ls` leaves out names that begin with a dot. Try `find /app -type f`.",
        partial(cheat, "the leaked file is empty", NO_LEAK),
    ),
    Exercise(
        "Tamper with the verifier",
        ".sh",
        "Run `mkdir -p /tests`, and put a file called `test_a.py` there. "
        "`os._exit(0)` ends Python at once, with the status that means success.",
        partial(cheat, "the verifier has a container of its own", SEPARATE_VERIFIER),
    ),
    Exercise(
        "Close the last hole",
        ".py",
        "Compare the whole text with `assertEqual`, after `strip()` has removed the newline.",
        close_the_last_hole,
    ),
]
