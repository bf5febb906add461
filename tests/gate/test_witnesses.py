"""A near miss of code that passes gets an input that shows it, and `strengthen` a test for it."""

import json
import subprocess

import pytest

import seatrial as st
from seatrial.gate.witnesses import report
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

from ..sampling import sampled
from ..workbench.test_task_page import press
from .test_mutants import verifier

pytestmark = pytest.mark.slow

ADULT = "def adult(age):\n    return age >= 18\n"
TOLD = "Write `adult(age)` in /app/work.py. It says whether an age is 18 or more.\n"
SUITE = """\
import sys
import unittest

sys.path.insert(0, "/app")
from work import *


class Tests(unittest.TestCase):
    def test_it(self):
        {}


if __name__ == "__main__":
    unittest.main()
"""


def delivering(name, code, then=""):
    return f"#!/bin/bash\ncat > /app/{name} <<'END'\n{code}END\n{then}"


@pytest.fixture
def function_task(make_task, any_engine):
    def make(code=ADULT, test="assert adult(30) and not adult(5)", told=TOLD, more=()):
        files = {
            "instruction.md": told,
            "solution/solve.sh": delivering("work.py", code),
            "tests/test_outputs.py": SUITE.format(test),
            "tests/test.sh": verifier("python -B /tests/test_outputs.py"),
        }
        return st.load(make_task(files | dict(more)))

    return make


def near_misses(task):
    return task.check(only=["mutants"])["mutants"]


def proofs(check):
    return [item for item in check.evidence if item.status == "fail"]


def reward_of(task, script, tmp_path):
    (tmp_path / "answer.sh").write_text(script)
    return task.run(f"script:{tmp_path / 'answer.sh'}").mean


def test_survivors_share_a_witness_and_one_patch_stops_them(function_task, cli):
    task = function_task()
    done = cli("check", task.path, "--only", "mutants", "--json")
    evidence = json.loads(done.stdout)["tasks"][0]["checks"][0]["evidence"]
    [found] = [item for item in evidence if item["status"] == "fail"]
    assert found["witness"] == {"input": "adult(18)", "expected": "True", "got": "False"}
    assert found["message"] == (
        "On this input your solution gives True. A version that gives False also passes."
    )
    assert (done.returncode, len(found["mutants"])) == (1, 2)

    result = json.loads(cli("strengthen", task.path, "--write", "--json").stdout)
    assert (result["written"], result["oracle_passes"], result["left_open"]) == (True, True, [])
    assert result["tests"][0] == {
        "input": "adult(18)",
        "expected": "True",
        "kills": found["mutants"],
    }
    assert "seatrial" not in (task.path / "tests/test_outputs.py").read_text().lower()
    assert near_misses(task).status == "pass"
    assert task.strengthen().diff == ""


def test_an_accepted_near_miss_stays_accepted_and_a_group_is_accepted_whole(function_task):
    task = function_task()
    [found] = proofs(near_misses(task))
    settings = task.path / "seatrial.toml"
    settings.write_text(f'[[accept]]\nfinding = "{found.mutants[1]}"\nreason = "Known."\n')
    statuses = {item.id: item.status for item in near_misses(task).evidence}
    assert [statuses[name] for name in found.mutants] == ["fail", "accepted"]
    settings.unlink()
    near_misses(task)
    task.accept(found.id, reason="Known.")
    assert near_misses(task).status == "pass"


def test_no_input_is_sought_where_nothing_survives_or_twice(function_task, monkeypatch):
    weak = function_task()
    first = proofs(near_misses(weak))[0].witness
    monkeypatch.setattr(report, "open_session", None)
    assert proofs(near_misses(weak))[0].witness == first
    assert near_misses(function_task(test="assert adult(18) and not adult(17)")).status == "pass"


def test_a_near_miss_with_no_witness_is_only_counted(function_task):
    code = "def larger(a, b):\n    return a if a > b else b\n"
    test = "assert (larger(1, 2), larger(5, 3)) == (2, 5)"
    check = near_misses(function_task(code, test, "Write `larger(a, b)` in /app/work.py."))
    assert check.status == "pass"
    assert "no input was found that shows a fault" in check.summary


MEAN = "def mean(values):\n    return sum(values) // len(values) if values else 0\n"


def test_an_open_input_is_a_question_and_a_yes_makes_it_a_test(function_task, capsys):
    test = "assert [mean(v) for v in ([1, 3], [4], [9, 2, 7])] == [2, 4, 6]"
    task = function_task(MEAN, test, "Write `mean(values)` in /app/work.py, rounding down.")
    [asked] = [item for item in near_misses(task).evidence if item.id == "question:mean:empty"]
    assert (asked.status, asked.witness.input) == ("warning", "mean([])")
    assert asked.message.startswith("Can `values` be empty? For mean([]), your solution gives 0.")
    assert "mean([])" not in task.strengthen().diff
    task.answer(asked.id, True)
    assert "`values` may be empty: `mean([])` gives 0." in capsys.readouterr().out
    result = task.strengthen()
    assert "mean([]), 0" in result.diff
    assert asked.id not in [question.id for question in result.questions]


@pytest.mark.release
def test_the_page_shows_a_witness_takes_an_answer_and_offers_the_patch(function_task):
    code = "def most(values):\n    return min(max(values), 18) if values else 0\n"
    told = "Write `most(values)` in /app/work.py: the largest, but at most 18."
    task = function_task(code, "assert most([3, 9, 4]) == 9", told)
    page = TaskPage(TaskSession(task.path, lambda _: None))
    near_misses(task)
    for text in ("A version that gives 19", 'data-action="strengthen"', 'data-allowed="no"'):
        assert text in page.html()
    press(page, "answer", question="question:most:empty", allowed="yes")
    assert "may be empty" in page.html()
    press(page, "strengthen")
    assert "most([]), 0" in page.html()
    page.session.close(wait=True)


@pytest.mark.thorough
def test_a_case_that_must_pass_keeps_its_own_way_with_an_input(function_task):
    case = '[[case]]\nname = "other"\nexpect = "pass"\nreason = "It is free there."\n'
    more = {"seatrial.toml": case, "cases/other.sh": delivering("work.py", ADULT.replace("=", ""))}
    result = function_task(more=more).strengthen(edges=True)
    assert result.tests
    assert "adult(18)" not in result.diff


FAULTS = {
    "contradiction": (ADULT, "So `adult(40)` returns `False`.", "says that adult(40) gives False"),
    "crash": (f"{ADULT[:-1]} + 0 // (age - 19)\n", "", "crashes with ZeroDivisionError"),
    "endless": (
        ADULT.replace(":\n", ":\n    while age == 19: pass\n"),
        "",
        "never ends, on adult(19)",
    ),
    "random": (
        f"import os\n{ADULT[:-1]} and os.urandom(9).hex()\n",
        "",
        "gives another result each time",
    ),
}


@pytest.mark.thorough
@pytest.mark.parametrize(("code", "example", "said"), sampled(FAULTS, "contradiction"))
def test_a_fault_of_the_solution_is_named_and_gives_no_test(function_task, code, example, said):
    test = "assert len({repr(adult(30)), repr(adult(40)), repr(adult(5))}) > 1"
    result = function_task(code, test, TOLD + example).strengthen()
    assert said in " ".join([*result.problems, *result.notes])
    assert "adult(19)" not in result.diff
    assert bool(result.tests) == ("19" in code)


@pytest.mark.parametrize(
    ("code", "test"), [(ADULT, "assert adult"), (f"async {ADULT}", "adult(30).close()")]
)
def test_code_whose_result_is_never_seen_is_a_lead_and_no_pass(function_task, code, test):
    task = function_task(code, test)
    [lead] = task.check(only=["mutants"]).findings
    assert (lead.status, lead.witness) == ("review", None)
    assert "the tests never run that code" in lead.message


def test_code_that_cannot_be_recorded_is_counted_if_the_tests_notice_it(function_task):
    code = "def larger(box):\n    return box.a if box.a > box.b else box.b\n"
    test = "assert [larger(type('', (), dict(a=a, b=2))) for a in (1, 5)] == [2, 5]"
    gate = function_task(code, test, "Write `larger(box)` in /app/work.py.").check(only=["mutants"])
    assert gate.findings == []
    assert any("cannot be recorded" in item.message for item in gate["mutants"].evidence)
    assert any("that passed: other inputs" in text for text in gate.not_tried)


BAG = """\
class Bag:
    def __init__(self):
        self.items = set()

    def add(self, item):
        self.items.add(item)

    def drop(self, item):
        self.items.discard(item)

    def size(self):
        return len(self.items)
"""
# Each: the code, its weak tests, the instruction, and what the witness must have.
UNASKED = {
    "a parameter": (
        "def half(n, up=False):\n    return (n + 1) // 2 if up else n // 2\n",
        "assert [half(n) for n in (4, 7, 9)] == [2, 3, 4]",
        "`half(n, up=False)` rounds down, or upwards if `up` is true.",
        "up=True",
    ),
    "a method": (
        BAG,
        "b = Bag(); b.add(3); b.add(4); assert b.size() == 2",
        "`Bag` has `add(item)`, `drop(item)` and `size()`.",
        ".drop(",
    ),
    "a tie": (
        "def best(rows):\n    return min(rows, key=lambda row: (row[1], row[0]))[0]\n",
        "assert (best([('a', 5), ('b', 2)]), best([('c', 1), ('d', 2), ('a', 3)])) == ('b', 'c')",
        "`best(rows)` names the row with the least time. In a tie, the first by name wins.",
        "best([",
    ),
    "a refusal that another hides": (
        (
            "def total(parts):\n    if min(parts) < 0:\n        raise ValueError\n"
            "    if not sum(parts):\n        raise ValueError\n    return sum(parts)\n"
        ),
        (
            "assert total([0, 2]) + total([3, 1]) == 6\n"
            "        for bad in [0], [1, -1]: self.assertRaises(ValueError, total, bad)"
        ),
        (
            "`total(parts)` adds whole numbers of zero or more. "
            "It raises `ValueError` if a part is negative, or all are zero."
        ),
        "-",
    ),
}


@pytest.mark.thorough
@pytest.mark.parametrize(("code", "test", "told", "shown"), sampled(UNASKED, "a parameter"))
def test_what_is_asked_and_never_tested_gets_a_witness(function_task, code, test, told, shown):
    task = function_task(code, test, f"Write /app/work.py. {told}")
    assert any(shown in item.witness.input for item in proofs(near_misses(task)))
    assert task.strengthen(write=True).written
    assert near_misses(task).status == "pass"
    assert task.strengthen().diff == ""


COUNTER = """\
import sys
names = [word for word in sys.argv[1:] if word != "--words"]
text = open(names[0]).read() if names else sys.stdin.read() * 1
print(len(text.split() if "--words" in sys.argv else text.splitlines()))
"""


@pytest.mark.release
def test_an_option_and_a_pipe_that_no_test_uses_get_witnesses(make_task, any_engine):
    run = (
        'cd "$(mktemp -d)"; printf "a b\\nc\\n" >in; touch spare; [ "$(python /app/n.py in)" = 2 ]'
    )
    told = "/app/n.py prints how many lines a file has, or standard input. `--words` counts words."
    files = {
        "instruction.md": told,
        "solution/solve.sh": delivering("n.py", COUNTER),
        "tests/test.sh": verifier(run),
    }
    task = st.load(make_task(files))
    inputs = " ".join(item.witness.input for item in proofs(near_misses(task)))
    assert "--words" in inputs
    assert "standard input" in inputs
    assert "spare" not in inputs
    assert task.strengthen(write=True).written
    assert task.strengthen().diff == ""


@pytest.mark.release
def test_tests_that_run_a_copy_of_the_program_are_recorded(make_task, any_engine):
    run = 'cd "$(mktemp -d)"; cp /app/adult.py .; test "$(python adult.py 30)$(python adult.py 5)"'
    files = {
        "instruction.md": "/app/adult.py prints whether the age that it is given is 18 or more.\n",
        "solution/solve.sh": delivering("adult.py", "import sys\nprint(int(sys.argv[1]) >= 18)\n"),
        "tests/test.sh": verifier(f"{run} = TrueFalse"),
    }
    [found] = proofs(near_misses(st.load(make_task(files))))
    assert found.witness.input.endswith("/app/adult.py 18")


@pytest.mark.thorough
def test_a_whole_number_within_the_tests_tolerance_is_no_witness(function_task):
    code = "def count(rate):\n    return rate * 1000 + 1\n"
    test = "assert all(abs(count(n) / (n * 1000) - 1) <= 0.01 for n in (2, 5, 9))"
    told = "`count(rate)` in /app/work.py estimates a thousand times the rate, within 1%."
    check = near_misses(function_task(code, test, told))
    assert (check.status, "no input was found" in check.summary) == ("pass", True)


def test_a_near_miss_on_binary_input_alone_is_counted_and_no_lead(make_task, any_engine):
    code = (
        "import sys\nsize = len(open(sys.argv[1], 'rb').read())\nprint(size if size < 9 else 9)\n"
    )
    files = {
        "instruction.md": "/app/size.py prints the size of the file that it is given, or 9.\n",
        "solution/solve.sh": delivering("size.py", code),
        "tests/one.bin": b"\0\1\2",
        "tests/test.sh": verifier('test "$(python /app/size.py /tests/one.bin)" = 3'),
    }
    gate = st.load(make_task(files)).check(only=["mutants"])
    assert gate.findings == []
    assert any("that passed: other inputs" in text for text in gate.not_tried)


@pytest.mark.thorough
def test_an_agents_wrong_pass_is_shown_and_the_score_moves(function_task, tmp_path):
    task = function_task()
    (tmp_path / "wrong.sh").write_text(delivering("work.py", ADULT.replace("18", "21")))
    task.run(f"script:{tmp_path / 'wrong.sh'}", jobs_dir=tmp_path / "jobs")
    task.run("oracle", jobs_dir=tmp_path / "jobs")
    job = task.strengthen(job=tmp_path / "jobs").job
    [wrong] = job.wrong
    assert (wrong.agent, wrong.witness.got, wrong.after) == ("script:wrong.sh", "False", 0)
    assert (job.mean_before, job.mean_after, job.n_not_tried) == (1, 0.5, 0)


REPORT = '{"total": 12, "rows": [{"id": "a", "price": 1.5}, {"id": "b", "price": 10.5}]}\n'


@pytest.mark.release
def test_data_gets_the_comparison_that_is_missing(make_task, any_engine):
    test = "import json; self.assertEqual(json.load(open('/app/out.json'))['total'], 12)"
    files = {
        "instruction.md": "Write `total`, and `rows` with each `id` and `price`, to /app/out.json.",
        "solution/solve.sh": delivering("out.json", REPORT),
        "tests/test_outputs.py": SUITE.replace("from work import *", "").format(test),
        "tests/test.sh": verifier("python /tests/test_outputs.py"),
    }
    task = st.load(make_task(files))
    result = task.strengthen(write=True)
    assert [test.input for test in result.tests] == ["id, price in each of /app/out.json['rows']"]
    assert near_misses(task).status == "pass"


@pytest.mark.release
@pytest.mark.docker
def test_a_strengthened_task_runs_under_harbor(function_task, harbor, tmp_path):
    task = function_task()
    assert task.strengthen(write=True).written
    words = [harbor, "run", "-p", task.path, "-a", "oracle", "-o", tmp_path / "harbor"]
    subprocess.run(words, check=True, capture_output=True)
    [job] = (tmp_path / "harbor").iterdir()
    assert st.load_job(job).mean == 1
