import json
import shutil

import papermill
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

CASE = 'version = 1\n[[case]]\nname = "idle"\nexpect = "fail"\nreason = "It does nothing."\n'


@pytest.mark.release
def test_a_class_is_marked(cli, course, make_task):
    for name in ("sound", "unsure"):
        task = course / "submissions" / name
        shutil.copytree(course / "tasks" / "overdue-loans", task)
        (task / "cases").mkdir()
        (task / "cases" / "idle.sh").write_text("true\n")
        (task / "seatrial.toml").write_text(CASE)
    # This one's tests now demand a final newline, which only its author can call a fault.
    tests = task / "tests" / "test_outputs.py"
    tests.write_text(
        tests.read_text() + '        self.assertTrue(OUTPUT.read_text()[-1] == "\\n")\n'
    )
    make_task({"solution/solve.sh": "true\n"}, "course/submissions/unsolvable")
    make_task({"task.toml": "["}, "course/submissions/unreadable")

    done = cli("batch", "marking.ipynb", "submissions", "--json", cwd=course)

    rows = {row["name"]: row for row in json.loads(done.stdout)["notebooks"]}
    sound, unsure, unsolvable = (rows[n]["results"] for n in ("sound", "unsure", "unsolvable"))
    assert (sound["mark"], sound["out_of"]) == (10, 10)
    assert (unsure["mark"], unsure["at_least"], unsure["to_read"]) == (None, 9, ["variants"])
    assert (unsolvable["mark"], "cheats" in unsolvable["lost"]) == (1, True)
    assert "task.toml" in rows["unreadable"]["error"]
    assert "mark" not in rows["unreadable"]["results"]


@pytest.mark.thorough
def test_with_its_defaults_it_marks_the_courses_own_task(course):
    ran = papermill.execute_notebook(course / "marking.ipynb", None, cwd=course, progress_bar=False)
    assert "at_least" in json.dumps(ran.cells[-1].outputs)
