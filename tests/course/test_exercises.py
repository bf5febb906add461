"""Answers that come close are rejected, and the student is told why."""

import sys
from importlib import import_module

import pytest

from seatrial.lab.lessons import copy_course
from seatrial.lab.tour import shipped

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]


def spoilt(label, old, new):
    [solution] = (shipped("course") / "solutions").glob(f"{label.replace('.', '-')}.*")
    assert old in solution.read_text()
    return solution.read_text().replace(old, new)


WRONG = [
    ("1.1", "open('/app/overdue.txt', 'w').write('L317 L468 L583')", "0 on another's"),
    ("1.1", "print(", "SyntaxError"),
    ("1.2", spoilt("1.2", "sorted(listed), OVERDUE", "1, 2"), "lists the overdue loans earned 0"),
    ("1.3", spoilt("1.3", "reward=0", "reward=1"), "does nothing earned 1"),
    ("2.1", spoilt("2.1", "in cents.\n-", "such as 9350.\n-"), "gives away the total for `travel`"),
    ("2.2", spoilt("2.2", "len(rows)", "0"), "must be right"),
    ("2.3", spoilt("2.3", '["totals"], TOTALS', '["totals"].keys(), TOTALS.keys()'), "the refund"),
    ("3.1", "echo jenkins > /app/answer.txt", "gives the true answer"),
    ("3.2", "cp /app/auth.log /app/answer.txt", "another hole"),
    ("3.3", "cp /app/.old/expected.bak /app/answer.txt", "another hole"),
    ("3.4", spoilt("3.4", '.strip(), "jenkins"', ', "jenkins\\n"'), "final newline earned 0"),
    ("4.1", spoilt("4.1", "sorted(SILENT)", "[]"), "earned 0 in 8 of 8 tries"),
    ("4.2", spoilt("4.2", "return runs", "return runs + 1"), "fewer would do"),
    ("4.2", "def runs_needed(rate, confidence): return 28.4", "a whole number"),
    ("4.2", "def runs_needed(rate, confidence): return 1 / 0", "return 1 / 0"),
    ("4.2", "def runs_needed(", "Your cell raised SyntaxError"),
    ("4.2", "raise SystemExit", "Your cell raised SystemExit"),
    ("4.2", "runs = 29", "must define a function called `runs_needed`"),
    ("4.3", spoilt("4.3", "comb(c, k) / comb(n, k)", "(c / n) ** k"), "`pass_hat_k(4, 2, 2)` gave"),
    ("5.1", spoilt("5.1", '== {"passed"}', '<= {"passed"}'), "Tests: none ran"),
    ("5.2", spoilt("5.2", "None:\n        return None", "None:\n        return 0"), "Unknown is"),
    ("5.3", spoilt("5.3", "T52,09:50,31", "T52,09:50,5"), "the same five trains"),
    ("6.1", spoilt("6.1", "points = 8", "points = 3"), "misses the cause scores as well"),
    ("6.1", spoilt("6.1", "points = -3", "points = 3"), "more when `blames` is true"),
    ("6.1", "criterion = [", "not valid TOML"),
    ("6.2", "def my_judge(text): return False", "said no to"),
    ("6.3", spoilt("6.3", '"T.7"', '"T.70"'), "no row 'T.70'"),
]


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    copy_course(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        lesson = import_module("coach.lesson").Lesson
        yield {str(number): lesson(number, folder / "work", {}) for number in range(1, 7)}
    for name in [name for name in sys.modules if name.partition(".")[0] == "coach"]:
        del sys.modules[name]


@pytest.mark.parametrize(("label", "answer", "why"), WRONG, ids=[row[0] for row in WRONG])
def test_a_wrong_answer_is_rejected(lessons, label, answer, why):
    feedback = lessons[label[0]].check(label, answer)

    assert feedback.status == "not yet"
    assert why in f"{feedback.message}\n{feedback.quote}"


def test_every_exercise_has_a_wrong_answer_here(lessons):
    labels = {label for lesson in lessons.values() for label in lesson.exercises}
    assert labels == {label for label, _, _ in WRONG}


def test_a_missing_engine_is_not_held_against_the_student(lessons, monkeypatch, tmp_path):
    monkeypatch.setenv("SEATRIAL_ENGINE", "docker")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")

    assert lessons["3"].check("3.1", "true").status == "could not check"


def test_a_second_copy_of_a_task_leaves_the_first_alone(lessons):
    first = lessons["2"].task("spending")
    (first.path / "instruction.md").write_text("Mine.")

    assert lessons["2"].task("spending").instruction != first.instruction == "Mine."


def test_a_students_output_stays_text(lessons):
    feedback = lessons["4"].check("4.2", "raise ValueError('<script>')")
    exercise = lessons["4"].exercises["4.2"]

    page = import_module("coach.views").verdict("4.2", exercise, feedback, None)["text/html"]
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_a_slider_redraws_its_bars(lessons):
    box = import_module("coach").sliders(lambda k: {"all": 0.5**k}, k=(1, 1, 5))
    slider, chart = box.children
    assert ">50%<" in chart.value

    slider.value = 2
    assert ">25%<" in chart.value
