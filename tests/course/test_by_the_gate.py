"""An exercise's check is a verifier too, so it gets what the gate gives any other."""

from importlib import import_module

import pytest

from seatrial.gate.checks.mutants.sample import choose_mutants

from ..gate.test_mutants import made_up  # noqa: F401
from .answers import solution

pytestmark = [pytest.mark.release, pytest.mark.usefixtures("any_engine")]

# A run whose tests all passed has the reward.
EQUIVALENT = {"5.1": ["line 4: `trial.reward == 1` is dropped from its condition"]}


def bounded(code):
    """A function runs in the student's kernel, which a mutant's endless loop would hold."""
    return f"{code}\nturns = iter([True] * 99_999)".replace("while ", "while next(turns) and ")


@pytest.mark.parametrize("label", ["1.1", "4.2", "4.3", "5.1", "5.2", "6.2"])
def test_no_mutant_of_a_solution_is_called_solved(lessons, made_up, label):  # noqa: F811
    check = lessons[label[0]].check
    mutants = choose_mutants(made_up({"answer.py": solution(label)}), None).mutants
    texts = {m.mutation.description: bounded(m.data.decode()) for m in mutants if m.data}

    solved = [name for name, text in texts.items() if check(label, text).status != "not yet"]

    assert (check(label, bounded(solution(label))).status, len(texts) > 3) == ("solved", True)
    assert solved == EQUIVALENT.get(label, [])


@pytest.mark.parametrize(
    ("label", "file"),
    [("1.2", None), ("1.3", "tests/test.sh"), ("2.3", None), ("3.4", None), ("4.1", None)],
)
def test_the_tests_that_solve_an_exercise_pass_the_gate(lessons, label, file):
    checks = import_module(f"coach.checks.lesson{label[0]}")
    # The lesson's other exercises mend the task's other faults.
    others = {"2": {"instruction.md": solution("2.1")}}.get(label[0], {})
    others |= checks.NO_LEAK | checks.SEPARATE_VERIFIER if label == "3.4" else {}
    task = lessons[label[0]].task(checks.TASK)
    for name, text in {**others, file or checks.TESTS: solution(label)}.items():
        (task.path / name).write_text(text)

    gate = task.check(only=["oracle", "nop", "cheats", "mutants", "variants"])

    assert (gate.verdict, [item.message for item in gate.findings]) == ("pass", [])
