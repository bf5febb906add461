"""Every lesson under papermill, as it is shipped and with its solutions, and the tour."""

import re

import nbformat
import papermill
import pytest

from seatrial.lab.tour import shipped

from ..sampling import sampled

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
        "variants=fail",
        "variant:key-order",
        "mutants=fail",
        r"Witness\(input=.totals",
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


def run(notebook, folder, **parameters):
    """Its code cells, with their outputs. Any error is raised."""
    ran = papermill.execute_notebook(notebook, None, parameters, cwd=folder, progress_bar=False)
    return code_in(ran)


def code_in(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def lesson(course, number):
    [file] = course.glob(f"{number}-*.ipynb")
    return nbformat.read(file, 4)


def twice(notebook, *then):
    """Each cell twice in a row, and then again those that begin with these words."""
    sources = [cell.source for cell in code_in(notebook) for _ in range(2)]
    sources += [next(text for text in sources if text.startswith(words)) for words in then]
    cells = list(map(nbformat.v4.new_code_cell, sources))
    return nbformat.v4.new_notebook(cells=cells, metadata=notebook.metadata)


def shown(cell, *kinds):
    texts = [o.get("text") or o.data.get(kind, "") for o in cell.outputs for kind in kinds]
    return "\n".join(texts)


def verdicts(cells):
    exercises = [cell for cell in cells if cell.source.startswith("%%exercise")]
    assert len(exercises) >= 3
    return [shown(cell, "text/plain").rpartition("Exercise ")[2] for cell in exercises]


@pytest.mark.release
@pytest.mark.parametrize("number", CLAIMS)
def test_each_cell_can_run_twice_and_unsolved_exercises_say_not_yet(course, number):
    cells = run(twice(lesson(course, number), "import coach", "lesson.progress"), course)

    for verdict in verdicts(cells):
        assert re.fullmatch(rf"{number}\.\d: not yet\. .+\nHint: .+", verdict)
    assert shown(cells[-1], "text/plain") == f"0 of {len(verdicts(cells)) // 2} exercises solved"
    assert "not run" not in shown(cells[-1], "text/html")
    everything = "\n".join(shown(cell, "text/plain", "text/html") for cell in cells)
    assert [claim for claim in CLAIMS[number] if not re.search(claim, everything)] == []


@pytest.mark.thorough
@pytest.mark.parametrize("number", sampled({number: number for number in CLAIMS}, 3))
def test_the_solutions_pass(course, number):
    cells = run(lesson(course, number), course, answers="solutions")

    for verdict in verdicts(cells):
        assert re.match(rf"{number}\.\d: solved\. ", verdict)
    count = len(verdicts(cells))
    assert shown(cells[-1], "text/plain") == f"{count} of {count} exercises solved"


@pytest.mark.release
@pytest.mark.timeout(900)
def test_each_cell_of_the_tour_can_run_twice_and_it_can_be_broken_again(tmp_path):
    """Its cells assert what its prose says."""
    again = ("tests = ", "tests.write_text", "repair = ", "gate = task.check()")
    cells = run(twice(nbformat.read(shipped("tour.ipynb"), 4), *again), tmp_path)

    everything = "\n".join(shown(cell, "text/html") for cell in cells)
    assert "On this input your solution gives" in everything
    assert "def test_" in next(shown(c, "text/html") for c in cells if "strengthen(" in c.source)
