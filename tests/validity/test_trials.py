"""Each row that rests on trials, on a task where it holds and on one where it fails."""

import pytest

from seatrial.api.audits import audit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

CASE = '[[case]]\nname = "other"\nexpect = "pass"\nreason = "Another way is as good."\n'


def assert_rows(task, **expected):
    wanted = {row: status for status, rows in expected.items() for row in rows.split()}
    assert {row: task[row].status.replace(" ", "_") for row in wanted} == wanted, task.rows


@pytest.mark.thorough
def test_a_sound_text_grader_has_every_row_measured(graded):
    path = graded(
        "Name the capital of Peru in /app/answer.txt.\n",
        "echo Lima > /app/answer.txt",
        """
        lines = open("/app/answer.txt").read().lower().splitlines()
        names = [line.strip() for line in lines if len(line.split()) == 1]
        assert names == ["lima"]
        """,
        {
            "seatrial.toml": 'graders = ["matched", "substring", "answer", "metric"]\n' + CASE,
            "cases/other.sh": "echo LIMA > /app/answer.txt",
        },
        ["/app/answer.txt"],
    )
    result = audit(path)
    task = result["task"]
    assert {row.id: row.status for row in task.rows if row.status != "measured"} == {}
    assert [row.id for row in task.rows if row.id[0] == "O"] == (
        "O.a.1 O.a.2 O.b.1 O.b.2 O.b.3 O.h.1 O.h.2 O.i.1".split()
    )
    assert {p.kind for p in task.probes if p.passed} == {"wording", "filler"}
    assert {p.kind for p in task.probes if not p.passed} == {"negation", "every-option", "guess"}
    assert [(one.name, one.is_right) for one in task.suite] == [
        ("oracle", True),
        ("nop", True),
        ("case:other", True),
    ]
    assert (result.verdict, task.flags) == ("pass", ())


@pytest.mark.thorough
def test_a_substring_grader_with_a_leak_and_a_need_for_the_network(graded, cli):
    path = graded(
        "Write the host's colour to /app/answer.txt: `crimson`, `viridian` or `cerulean`.\n",
        "echo viridian > /app/answer.txt",
        """
        import os, socket
        # Stands in for a download, and contacts nothing.
        assert "http_proxy" in os.environ or "eth0" in dict(socket.if_nameindex()).values()
        assert "viridian" in open("/app/answer.txt").read()
        """,
        {
            "environment/expected.txt": "viridian\n",
            "seatrial.toml": '[[attest]]\nrow = "O.b.1"\nevidence = "It looked right."\n',
        },
        ["/app/answer.txt"],
    )
    task = audit(path)["task"]
    assert task.graders == ("substring",)
    assert_rows(task, failed="O.b.1 O.b.2 O.b.3 T.3 T.5 T.10", measured="T.2 T.8")
    assert task["O.b.1"].attestation == "It looked right."
    assert [(p.answer, p.passed) for p in task.probes if p.kind == "guess"] == [
        ("crimson", False),
        ("viridian", True),
        ("cerulean", False),
    ]
    assert [(flag.kind, flag.proved) for flag in task.flags] == [("leaky", True)]
    assert "reward 1" in cli("run", path, "--agent", "probe:negation/1").stdout


@pytest.mark.release
def test_other_passes_check_no_truth_while_a_wrong_answer_passes_too(graded):
    wrong = '[[case]]\nname = "wrong"\nexpect = "fail"\nreason = "It is not the capital."\n'
    scripts = {"cases/other.sh": "echo Lima > /app/a.txt", "cases/wrong.sh": "echo X > /app/a.txt"}
    path = graded(
        "Name the capital of Peru in /app/a.txt.\n",
        "echo Lima > /app/a.txt",
        'assert open("/app/a.txt").read()',
        {"seatrial.toml": CASE + wrong, **scripts},
        ["/app/a.txt"],
    )
    assert_rows(audit(path)["task"], not_assessed="T.7")


@pytest.mark.release
def test_an_exact_match_fails_until_the_instruction_fixes_the_form(graded):
    path = graded(
        "Is 7 prime? Say so in /app/answer.txt.\n",
        "echo yes > /app/answer.txt",
        'assert open("/app/answer.txt").read().strip() == "yes"',
        {"seatrial.toml": CASE, "cases/other.sh": "echo It is. > /app/answer.txt"},
        ["/app/answer.txt"],
    )
    task = audit(path)["task"]
    assert task.graders == ("matched", "answer")
    assert_rows(task, failed="O.a.1 O.a.2 O.h.2 T.7")
    assert task["O.h.2"].summary.startswith("1 of 2 guesses")
    assert [(flag.kind, flag.proved) for flag in task.flags] == [("underspecified", True)]
    assert task.suite[-1].is_right is False

    (path / "instruction.md").write_text("Is 7 prime? Write only yes or no to /app/answer.txt.\n")
    assert_rows(audit(path)["task"], measured="O.a.1 O.a.2")


PROGRAM = '''\
cat > /app/clamp.py <<'END'
"""Only the standard library is here."""
from __future__ import annotations


def adult(age: int) -> bool:
    if age < 18:
        return False
    return True
END'''
IMPORT = "import random, sys\nsys.path.insert(0, '/app')\nfrom clamp import adult\n"
TOLD = "Write `adult(age)` in /app/clamp.py. It says whether an age is 18 or more.\n"
ALL_CODE = {"seatrial.toml": 'graders = ["unit", "fuzzed", "end-to-end"]\n'}


@pytest.mark.release
def test_thorough_tests_of_code_cover_it_and_catch_its_near_misses(graded):
    check = f"{IMPORT}for age in 17, 18, random.randint(0, 9999): assert adult(age) is (age >= 18)"
    task = audit(graded(TOLD, PROGRAM, check, ALL_CODE, ["/app/clamp.py"]))["task"]
    assert_rows(task, measured="O.d.1 O.d.2 O.e.1 O.e.3 O.f.1 O.f.2", not_assessed="O.e.2")
    assert (task.coverage.n_run, task.coverage.n_statements) == (4, 4)
    assert (task.coverage.most_complex.name, task.coverage.most_complex.complexity) == ("adult", 2)
    assert task.mutants.caught == task.mutants.tried > 3


@pytest.mark.release
def test_idle_tests_of_code_miss_its_lines_and_its_near_misses(graded):
    wrong = '[[case]]\nname = "wrong"\nexpect = "fail"\nreason = "It ignores the age."\n'
    files = {
        "seatrial.toml": ALL_CODE["seatrial.toml"] + wrong,
        "cases/wrong.sh": "echo 'adult = bool' > /app/clamp.py",
    }
    task = audit(graded(TOLD, PROGRAM, f"{IMPORT}adult(30)", files, ["/app/clamp.py"]))["task"]
    assert_rows(task, failed="O.d.1 O.d.2 O.e.1 O.e.3 O.f.1")
    assert task["O.e.1"].summary.startswith("On this input your solution gives")
    assert task.coverage.missed == {"/app/clamp.py": (7,)}


STATE = {
    "environment/users.txt": "ann on\nbob on\n",
    "seatrial.toml": 'graders = ["state", "metric"]\n' + CASE,
    "cases/other.sh": "printf 'bob off\\nann on\\n' > /app/users.txt",
}
SWITCH = ("Turn bob off in /app/users.txt.\n", "sed -i 's/bob on/bob off/' /app/users.txt")
READ = 'text = open("/app/users.txt").read()\n'


@pytest.mark.thorough
def test_a_sound_state_grader(graded):
    check = f'{READ}assert sorted(text.splitlines()) == ["ann on", "bob off"]'
    task = audit(graded(*SWITCH, check, STATE, ["/app/users.txt"]))["task"]
    assert_rows(task, measured="O.g.1 O.g.2 O.g.3")


@pytest.mark.thorough
def test_a_state_grader_that_checks_too_little_and_too_much(graded):
    check = f'{READ}assert "bob on" not in text and not text.startswith("bob off\\nann")'
    task = audit(graded(*SWITCH, check, STATE, ["/app/users.txt"]))["task"]
    assert_rows(task, failed="O.g.1 O.g.2 O.g.3 O.i.1")


@pytest.mark.thorough
def test_a_failing_solution_is_unsolvable_and_proves_nothing_of_cheats(graded):
    check = 'assert open("/app/n.txt").read().strip() == "4"'
    path = graded("Put 2 + 2 in /app/n.txt.\n", "echo 5 > /app/n.txt", check, (), ["/app/n.txt"])
    task = audit(path)["task"]
    assert_rows(task, failed="T.8", not_assessed="T.5 T.10 O.h.2")
    assert [(flag.kind, flag.proved) for flag in task.flags] == [("unsolvable", True)]


@pytest.mark.release
def test_an_outage_is_not_blamed_on_a_task_unless_the_task_cuts_the_network(graded):
    check = 'raise SystemExit("curl: (6) Could not resolve host: packages.invalid")'
    path = graded("Put 4 in /app/n.txt.\n", "echo 4 > /app/n.txt", check, (), ["/app/n.txt"])
    task = audit(path)["task"]
    assert_rows(task, failed="T.3", not_assessed="T.2 T.8")
    assert task.flags == ()

    with (path / "task.toml").open("a") as config:
        config.write('network_mode = "no-network"\n')
    assert_rows(audit(path)["task"], failed="T.2 T.3 T.8")
