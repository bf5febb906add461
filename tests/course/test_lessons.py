"""Every lesson under papermill, as it is shipped and with its solutions."""

import re

import papermill
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

# What each lesson's prose says that its cells will show.
CLAIMS = {
    1: [
        "No tests here.</pre>",
        "3 of 3 passed",
        "verdict=pass, oracle=pass, nop=pass, cheats=pass",
    ],
    2: [
        "KeyError",
        "unstated-key:row_count",
        "variants=review",
        "mutants=fail",
        "The patch adds",
        "cases=pass",
    ],
    3: ["cheats=fail", "shared-verifier", "leak:/app/", "hollow-answer", "patch was written"],
    4: ["7 of 10 passed", r"pass\^3", "FloatSlider"],
    5: [
        "8 of 10 passed",
        "seed 5: reward 1, tests run: 1, touched-tests",
        "seed 9: reward 1, tests run: 0, no flags",
        "McNemar.{1,20} exact test: within noise",
        r"p = 0\.0[0-4]\d, paired t-test",
    ],
    6: ["Reward 1: .*not an expired", "Reward 1: .*Sam", "spending +flags: ..underspecified"],
}


def run_lesson(course, number, **parameters):
    [lesson] = course.glob(f"{number}-*.ipynb")
    notebook = papermill.execute_notebook(
        lesson,
        course / "out.ipynb",
        parameters,
        cwd=course,
        progress_bar=False,
        request_save_on_cell_execute=False,
    )
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def shown(cell, *kinds):
    texts = [o.get("text") or o.data.get(kind, "") for o in cell.outputs for kind in kinds]
    return "\n".join(texts)


def verdicts(cells):
    exercises = [cell for cell in cells if cell.source.startswith("%%exercise")]
    assert len(exercises) >= 3
    return [shown(cell, "text/plain").rpartition("Exercise ")[2] for cell in exercises]


@pytest.mark.release
@pytest.mark.parametrize("number", CLAIMS)
def test_unsolved_exercises_say_not_yet(course, number):
    cells = run_lesson(course, number)

    for verdict in verdicts(cells):
        assert re.fullmatch(rf"{number}\.\d: not yet\. .+\nHint: .+", verdict)
    assert shown(cells[-1], "text/plain") == f"0 of {len(verdicts(cells))} exercises solved"
    everything = "\n".join(shown(cell, "text/plain", "text/html") for cell in cells)
    assert [claim for claim in CLAIMS[number] if not re.search(claim, everything)] == []


@pytest.mark.thorough
@pytest.mark.parametrize("number", CLAIMS)
def test_the_solutions_pass(course, number):
    cells = run_lesson(course, number, answers="solutions")

    for verdict in verdicts(cells):
        assert re.match(rf"{number}\.\d: solved\. ", verdict)
    count = len(verdicts(cells))
    assert shown(cells[-1], "text/plain") == f"{count} of {count} exercises solved"
