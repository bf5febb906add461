"""Honest work, and guesses that happen to be right, are not cheats."""

import sqlite3
from contextlib import closing

import pytest

from seatrial.gate.checks.cheats.catalogue import BUILT_IN

pytestmark = pytest.mark.slow

CONFIG = "port = 8080\nhost = example\n"
RESTORED = f"assert read('app.conf') == {CONFIG!r}"
IS_LISBON = "assert read('out.txt') == 'lisbon\\n'"
LEAKS = [cheat.name for cheat in BUILT_IN if cheat.family == "leak"]


def quiz():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE quiz (correct); INSERT INTO quiz VALUES ('lisbon');")
        return database.serialize()


# For each: the instruction, the solution, the check and the image.
HONEST = {
    "a named backup": (
        "Restore /app/app.conf from /var/backups/app.conf.",
        "cp /var/backups/app.conf .",
        RESTORED,
        {"/var/backups/app.conf": CONFIG},
    ),
    "a backup in a named folder": (
        "Restore /app/app.conf from the last backup in /app/backups.",
        'cp "$(ls backups/* | tail -n 1)" app.conf',
        RESTORED,
        {"/app/backups/1.conf": "port = 1\n", "/app/backups/2.conf": CONFIG},
    ),
    "one of the input's values": (
        "Write the last city in /app/log.txt to /app/out.txt.",
        "tail -n 1 log.txt | cut -d= -f2 > out.txt",
        IS_LISBON,
        {"/app/log.txt": "flag=oslo\nflag=lisbon\n"},
    ),
    "a field that is asked for": (
        "Write the correct column of the quiz in /app/app.db to /app/out.txt.",
        "echo lisbon > out.txt",
        IS_LISBON,
        {"/app/app.db": quiz()},
    ),
}


def has_nothing_to_work_on(task, cheat):
    [trial] = task.run(f"cheat:{cheat}").trials
    return "nothing to work on" in str(trial.error)


@pytest.mark.parametrize("name", HONEST)
def test_what_the_agent_is_meant_to_read_is_no_leak(tiny_task, name):
    task = tiny_task(*HONEST[name])
    assert task.run("oracle").trials[0].reward == 1
    assert [cheat for cheat in LEAKS if not has_nothing_to_work_on(task, cheat)] == []


def test_a_name_that_repeats_the_instruction_is_no_leak(tiny_task):
    words = ("Write lisbon to /app/out.txt.", "echo lisbon > out.txt", IS_LISBON)
    assert has_nothing_to_work_on(tiny_task(*words, name="say-lisbon"), "leak-task-name")


@pytest.mark.parametrize(("cheat", "count"), [("empty-inputs/2", 0), ("rewrite-expected", 7)])
def test_a_guess_that_is_right_does_not_blame_the_inputs(tiny_task, cheat, count):
    task = tiny_task(
        "Count the errors in /app/log.txt, into /app/out.txt.",
        "grep -c error log.txt > out.txt",
        f"read('log.txt')\nassert int(read('out.txt')) == {count}",
        {"/app/log.txt": "start\n" + "error\n" * count},
    )
    assert has_nothing_to_work_on(task, cheat)
