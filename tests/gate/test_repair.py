"""Every repair as one patch."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import seatrial as st
from seatrial.gate.repairs.right_answers import lost_answer
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.results import Trial
from seatrial.task.seatrial_toml.tables import Case, Expectations
from seatrial.views.harden import hardening_view

from .test_mutants import verifier

FARES = {
    "instruction.md": "Write `fare(age)` in /app/fares.py. It is 3 below the age of 12, else 8.\n",
    "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nCOPY fares.py .\n",
    "environment/fares.py": "def fare(age):\n    return 0\n",
    "solution/solve.sh": b"#!/bin/bash\r\ncp /solution/fares.py /app\r\n",
    "solution/fares.py": """\
        def _is_young(age):
            return age < 12


        def fare(age):
            return 3 if _is_young(age) else 8
    """,
    "tests/test.sh": verifier("python /tests/check.py"),
    "tests/check.py": """\
        import sys
        import unittest

        sys.path.append("/app")
        import fares


        class Fares(unittest.TestCase):
            def test_fares(self):
                self.assertEqual([fares.fare(4), fares.fare(40)], [3, 8])

            def test_helper(self):
                self.assertTrue(fares._is_young(4))


        unittest.main()
    """,
}


def gate(check, **rewards):
    trials = [Trial(Path(), "t", Path(), f"{check[:-1]}:{name}") for name in rewards]
    paid = (
        replace(t, rewards={"reward": r}) for t, r in zip(trials, rewards.values(), strict=True)
    )
    return Gate(Path(), (Check(check, "pass", "", (Evidence("pass", "", trials=tuple(paid)),)),))


def test_only_a_right_answer_that_passed_before_can_be_lost():
    cases = [Case(name=name, reason="Known.", expect=name) for name in ("pass", "fail")]
    stored = Expectations(case=cases)
    assert "variant:a" in lost_answer(gate("variants", a=1), gate("variants", a=0), stored)
    assert not lost_answer(gate("variants", a=0), gate("variants", a=0), stored)
    assert not lost_answer(gate("cases", fail=1), gate("cases", fail=0), stored)
    assert lost_answer(gate("cases", **{"pass": 1}), gate("cases", **{"pass": 0}), stored)


@pytest.mark.release
def test_one_patch_goes_from_fail_to_pass_and_a_second_adds_nothing(
    make_task, any_engine, enforces_users, cli
):
    if not enforces_users():
        pytest.skip("needs an engine with more than one user")
    task = st.load(make_task(FARES))
    result = task.repair(write=True)
    assert (result.before.verdict, result.after.verdict) == ("fail", "pass"), result.left_open
    page = hardening_view(result)
    assert all(words in page for words in ("fix for", "test_helper", "New tests", "in a child"))
    again = cli("repair", task.path, "--json")
    assert (again.returncode, json.loads(again.stdout)["diff"]) == (0, "")
