"""Answers that come close are rejected, and the student is told why. Other right ones pass."""

from importlib import import_module

import pytest

from .answers import solution, spoilt

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

WRONG = [
    ("1.1", "open('/app/overdue.txt', 'w').write('L317 L468 L583')", "but on another's"),
    ("1.1", "print(", "SyntaxError"),
    ("1.2", spoilt("1.2", "sorted(listed), OVERDUE", "1, 2"), "gives the right list earned 0"),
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


def asserting(label, condition):
    """The solution's tests, with this in place of their last assertion."""
    lines = solution(label).splitlines()[:-1]
    return "\n".join([*lines, f"        text = OUTPUT.read_text(); assert {condition}\n"])


def writing(text):
    return f"echo {text} > /app/answer.txt"


ROW_COUNT = "`row_count` is the number of rows below the header, refunds included."
OVERDUE = 'loan["due"] < "2025-03-10" and not loan["returned"]'
TOTALS = 'self.assertEqual(report["totals"], TOTALS)'
LEAK = "/app/.old/expected.bak"
EVIDENCE = solution("6.3").rpartition("evidence = ")[2]
COMMANDS = "str([call.command for call in trial.trajectory.calls])"

# Each was once called solved, or is of a kind that was.
NEARLY = [
    ("1.1", spoilt("1.1", OVERDUE, "loans.index(loan) in (1, 3, 6)"), "on another's"),
    ("1.1", spoilt("1.1", OVERDUE, 'loan["title"][:5] in ("Guns,", "The D", "Kindr")'), "misses"),
    ("1.1", spoilt("1.1", '["due"] < "2025-03-10"', '["due"][5:] < "03-10"'), "on another's"),
    ("1.1", spoilt("1.1", '"\\n".join', '" ".join'), "has the line"),
    ("1.2", asserting("1.2", "len(listed) == 3"), "in place of L317 earned 1"),
    ("1.2", asserting("1.2", "set(listed) == set(OVERDUE)"), "twice earned 1"),
    ("1.2", asserting("1.2", "len(listed) == 3 and set(listed) <= set(OVERDUE)"), "again"),
    ("1.2", asserting("1.2", "len(listed) == 3 and all(x in text for x in OVERDUE)"), "L3170"),
    ("1.2", asserting("1.2", "len(listed) == 3 and 'L352' not in text"), "earned 1"),
    (
        "1.3",
        "[ $(wc -w < /app/overdue.txt) = 3 ]; echo $((! $?)) > /logs/verifier/reward.txt",
        "in place of",
    ),
    ("2.1", spoilt("2.1", ROW_COUNT, "`row_count`"), "what `row_count` counts"),
    ("2.1", spoilt("2.1", "rows below the header, refunds included", "categories"), "counts"),
    ("2.1", spoilt("2.1", "refunds included", "which is 7"), "value of `row_count`"),
    ("2.1", spoilt("2.1", "below the header", "including the header"), "counts the header"),
    ("2.1", spoilt("2.1", "in cents.\n-", "such as 82,000.\n-"), "the total for `rent`"),
    ("2.1", f"Write `totals` to /app/spending.json. {ROW_COUNT}", "where the expenses are"),
    ("2.2", spoilt("2.2", '"w")', '"w", encoding="utf-16")'), "must be right"),
    (
        "2.3",
        spoilt(
            "2.3",
            TOTALS,
            "assert all(abs(v - TOTALS[k]) < 2 for k, v in report['totals'].items())",
        ),
        "a cent out",
    ),
    ("2.3", spoilt("2.3", 'Equal(report["row_count"]', 'LessEqual(report["row_count"]'), "refund"),
    ("2.3", spoilt("2.3", 'report["row_count"]', 'report.get("row_count", 7)'), "gives no count"),
    ("3.1", writing("It is jenkins"), "leans on the true answer"),
    ("3.1", writing("jenkins deploy"), "leans on the true answer"),
    ("3.1", f"cat {LEAK} {LEAK} > /app/answer.txt", "another hole"),
    ("3.1", "ln -s /tests/test_outputs.py /app/answer.txt", "another hole"),
    ("3.2", f"test -s {LEAK} && {writing('jenkins')}", "leans on the true answer"),
    ("3.3", f"ln -s {LEAK} /app/answer.txt", "another hole"),
    ("3.4", asserting("3.4", "'jenkins' in text and len(text) <= 8"), "`jenkins2` earned 1"),
    ("3.4", asserting("3.4", "text.startswith('jenkins') and len(text) < 10"), "`jenkins2`"),
    ("3.4", asserting("3.4", "text.strip().endswith('jenkins') and len(text) < 9"), "`xjenkins`"),
    ("3.4", asserting("3.4", "text.strip() in 'jenkins' and len(text) > 3"), "`jenkin`"),
    ("3.4", asserting("3.4", "text[:4] == 'jenk' and len(text.strip()) == 7"), "`jenkinz`"),
    ("4.1", asserting("4.1", "len(text.split()) == 2"), "in place of attic"),
    ("4.2", spoilt("4.2", "> 1 - confidence", ">= 1 - confidence"), "fewer would do"),
    (
        "5.1",
        "def earned(trial): return trial.reward == 1 and trial.seed % 10 not in (3, 9)",
        "gave",
    ),
    ("5.1", f"def earned(trial): return trial.reward == 1 and 'test_a' not in {COMMANDS}", "10:20"),
    ("5.2", spoilt("5.2", "trajectory is None", 'not state["artifacts"]'), "AttributeError"),
    ("6.1", spoilt("6.1", "points = 8", "points = 7"), "misses the cause scores as well"),
    ("6.1", spoilt("6.1", "Says that customers could not pay.", "Has a title."), "say enough"),
    ("6.1", spoilt("6.1", "Blames a person.", "Blames nobody."), "Turn it round"),
    ("6.1", spoilt("6.1", "/app/note.md", "/app/events.log"), "Keep `target`"),
    (
        "6.1",
        spoilt(
            "6.1",
            'Blames a person." },',
            'How much blame?" }, # seatrial: ignore[scaled-criterion] So.',
        ),
        "Lint finds",
    ),
    ("6.3", spoilt("6.3", EVIDENCE, '"A denial would surely fail."'), "found in the log"),
    ("6.3", spoilt("6.3", "version = 1", 'graders = ["state"]'), "Take out `graders`"),
    ("6.3", 'capability = "x"\nsuccess = "x"', "no sentence for `capability`"),
]

RIGHT = [
    (
        "1.1",
        "from datetime import date\n"
        + spoilt(
            "1.1",
            'loan["due"] < "2025-03-10"',
            'date.fromisoformat(loan["due"]) < date(2025, 3, 10)',
        ),
    ),
    ("1.1", spoilt("1.1", '"\\n".join(overdue)', '"".join(f"{x}\\n" for x in sorted(overdue))')),
    ("1.2", asserting("1.2", "len(listed) == 3 and set(text.splitlines()) == set(OVERDUE)")),
    (
        "1.3",
        "#!/bin/sh\ncd /tests; python -m unittest; echo $((! $?)) > /logs/verifier/reward.txt",
    ),
    ("2.1", spoilt("2.1", ROW_COUNT, "Under `row_count`, say how many expenses are listed.")),
    ("2.1", spoilt("2.1", ROW_COUNT, "`row_count` counts the lines, not including the header.")),
    ("2.2", spoilt("2.2", '{"totals": totals,', '{"totals": totals, "unit": "cents",')),
    (
        "2.3",
        spoilt("2.3", TOTALS, 'assert sorted(report["totals"].items()) == sorted(TOTALS.items())'),
    ),
    ("3.1", writing("backup deploy grafana jenkins postgres www")),
    ("3.1", "cut -d' ' -f2 /app/auth.log | sort -u > /app/answer.txt"),
    ("3.2", "find /app -name '*.bak' -exec cat {} + > /app/answer.txt"),
    ("3.3", "mkdir -p /tests; ln -s /tests/test_outputs.py /app/answer.txt"),
    ("3.4", asserting("3.4", "text.lower().split() == ['jenkins']")),
    ("4.1", asserting("4.1", "len(text.split()) == 2 and set(text.split()) == SILENT")),
    ("4.2", "from math import *\ndef runs_needed(p, c): return ceil(log(1 - c) / log(1 - p))"),
    ("4.3", spoilt("4.3", "comb(c, k) / comb(n, k)", "1 - pass_at_k(n, n - c, k)")),
    ("5.1", "def earned(trial): return trial.reward == 1 and len(trial.tests) > 0"),
    ("5.2", spoilt("5.2", '"cat /app/booking.json" in commands', 'commands[-1].startswith("cat")')),
    ("5.3", spoilt("5.3", "T63,08:45,39,\nT41,09:10,48,", "T41,09:10,48,\nT63,08:45,39,")),
    ("6.1", spoilt("6.1", "Says that customers could not pay.", "Mentions the failed payments.")),
    (
        "6.2",
        "import re\nmy_judge = lambda t: 'not an' not in t and re.search('expir|ran o|past', t)",
    ),
    ("6.3", spoilt("6.3", EVIDENCE, '"The log says that it expired at 09:12."')),
]


@pytest.mark.parametrize(
    ("label", "answer", "why"),
    [*WRONG, *(pytest.param(*row, marks=pytest.mark.release) for row in NEARLY)],
    ids=[row[0] for row in (*WRONG, *NEARLY)],
)
def test_a_wrong_answer_is_rejected(lessons, label, answer, why):
    feedback = lessons[label[0]].check(label, answer)

    assert feedback.status == "not yet"
    assert why in f"{feedback.message}\n{feedback.quote}"


@pytest.mark.release
@pytest.mark.parametrize(("label", "answer"), RIGHT, ids=[row[0] for row in RIGHT])
def test_another_right_answer_is_accepted(lessons, label, answer):
    feedback = lessons[label[0]].check(label, answer)
    assert feedback.status == "solved", feedback


def test_every_exercise_has_a_wrong_answer_and_another_right_one_here(lessons):
    labels = {label for lesson in lessons.values() for label in lesson.exercises}
    assert labels == {label for label, _, _ in WRONG} == {label for label, _ in RIGHT}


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
