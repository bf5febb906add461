"""The probes and counters that are made from a solution's files."""

import json

import pytest

from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Marks
from seatrial.validity.coverage import Counters, NotMeasured, together
from seatrial.validity.probes import plan_probes
from seatrial.validity.results import Coverage, FunctionCoverage


@pytest.mark.parametrize(("answer", "guesses"), [(True, [True, False]), (7, [0, 1, "yes", "no"])])
def test_a_lone_json_value_is_probed_within_its_layout(make_task, answer, guesses):
    change = FileChange("/app/a.json", None, json.dumps({"a": [answer]}).encode())
    survey = Survey("/app", {}, {}, {}, frozenset(), {}, (), changes=(change,))
    task = load_task(make_task({"instruction.md": "Write /app/a.json."}))
    plans = [
        (p.kind, *json.loads(p.data)["a"]) for p in plan_probes(TaskFacts(task, survey, Marks()))
    ]
    assert plans[0] == ("negation", f"It is not true: {json.dumps(answer)}")
    assert json.dumps(answer) in plans[1][1].split("\n")[1:]
    assert plans[2:] == [("guess", guess) for guess in guesses]


def test_only_the_statements_of_a_fix_are_counted():
    old = b"def f(x):\n    if x:\n        return 1\n    return 2\n\n\ndef g():\n    pass\n"
    counters = Counters()
    counters.added_to(Deliverable("/app/m.py", old, old.replace(b"return 1", b"return x or 3")))
    assert [(s.name, s.complexity, [*s.lines.values()]) for s in counters.scopes if s.lines] == [
        ("f", 3, [3])
    ]


def test_coverage_adds_up_the_steps():
    first = Coverage(
        (FunctionCoverage("/app/a.py", "f", 1, 2, 4, 1),), {"/app/a.py": (2, 3, 4)}, "first"
    )
    second = Coverage((FunctionCoverage("/app/b.py", "g", 1, 1, 2, 2),), {}, "second")
    both = together(together(together(NotMeasured(), first), NotMeasured("No Python.")), second)
    assert (both.n_run, both.n_statements, both.trial) == (3, 6, "first")
    assert both.missed == first.missed
