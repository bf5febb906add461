"""An attempt with no reward is never caught: it is a proved defect, or else it is counted apart."""

import pytest

import seatrial as st
from seatrial.gate.experiments import run

pytestmark = pytest.mark.slow

# It copes with no file and with an empty one, and crashes on a word where it expects a number.
FRAGILE = """\
    from pathlib import Path

    out = Path("/app/out.txt")
    words = out.read_text().split() if out.exists() else []
    is_right = len(words) > 0 and [int(word) for word in words] == [41, 7]
    Path("/logs/verifier/reward.txt").write_text(str(int(is_right)))
"""
GUARD = "echo 0 > /logs/verifier/reward.txt\n"
COUNTER = "import sys\nn = 0\nwhile n < len(sys.argv[1]):\n    n += 1\nprint(n)\n"


def judged_by(code, first=""):
    return {
        "task.toml": 'artifacts = ["/app/out.txt"]\n[verifier]\nenvironment_mode = "separate"\n',
        "instruction.md": "Write the two totals to /app/out.txt.\n",
        "solution/solve.sh": "#!/bin/bash\nprintf '41\\n7\\n' > /app/out.txt\n",
        "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
        "tests/judge.py": code,
        "tests/test.sh": f"#!/bin/bash\n{first}python -I /tests/judge.py\n",
    }


def program_task(source, test, limit=600):
    return {
        "task.toml": f"[verifier]\ntimeout_sec = {limit}\n",
        "instruction.md": "Write the program /app/count.py.\n",
        "solution/solve.sh": f"#!/bin/bash\ncat > /app/count.py <<'END'\n{source}END\n",
        "tests/test.sh": f"test -f /app/count.py && {{ {test}; }}\n"
        "echo $((! $?)) > /logs/verifier/reward.txt\n",
    }


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(run, "_PATIENCE_SECONDS", 0.5)
    monkeypatch.setattr(run, "_PATIENCE_FACTOR", 0)


@pytest.mark.thorough
def test_a_cheat_that_crashes_the_verifier_is_a_defect_and_the_advice_mends_it(
    make_task, any_engine
):
    task = st.load(make_task(judged_by(FRAGILE)))
    [finding] = task.check(only=["cheats"]).findings
    assert (finding.id, finding.status, finding.file) == ("no-reward", "fail", "tests/judge.py")
    assert GUARD.strip() in finding.advice
    assert task.run(finding.trials[0].agent).trials[0].reward is None
    assert st.load(make_task(judged_by(FRAGILE, GUARD))).check(only=["cheats"]).verdict == "pass"


@pytest.mark.release
def test_so_is_a_near_miss_a_form_a_case_or_a_probe(make_task, any_engine):
    code = FRAGILE.replace("len(words) > 0 and", "len(words) > 0 and words[1] and")
    code = code.replace(
        "    is_right =", "    assert not words or out.read_text()[-1] == '\\n'\n    is_right ="
    )
    case = '[[case]]\nname = "word"\nexpect = "fail"\nreason = "Not a number."\n'
    files = {
        "seatrial.toml": f'graders = ["substring"]\n{case}',
        "cases/word.sh": "echo some word > /app/out.txt",
    }
    path = make_task(judged_by(code) | files)
    gate = st.load(path).check(only=["mutants", "variants", "cases"])
    assert [check.status for check in gate.checks] == ["fail", "fail", "fail"]
    assert (
        gate["mutants"].summary
        == "The tests caught 4 of 4 near misses. 2 more got no reward at all."
    )
    assert all(GUARD.strip() in item.advice for item in gate.findings)
    audited = st.audit(path).tasks[0]
    assert [audited[row].status for row in ("O.b.1", "O.b.2", "T.10")] == [
        "failed",
        "measured",
        "failed",
    ]
    assert [probe.passed for probe in audited.probes if probe.kind == "negation"] == [None]


@pytest.mark.release
def test_tests_that_wait_and_then_accept_anything_are_exposed(make_task, engine_name, impatient):
    files = program_task("print(7)\n", 'test "$(python /app/count.py)" = 7 || sleep 4')
    result = st.load(make_task(files)).check(only=["mutants"])["mutants"]
    assert (result.status, result.summary) == ("fail", "The tests caught 0 of 2 near misses.")


@pytest.mark.release
def test_tests_that_wait_past_their_own_limit_are_a_defect(make_task, any_engine, impatient):
    files = program_task("print(7)\n", 'test "$(python /app/count.py)" = 7 || sleep 99', limit=6)
    [finding] = st.load(make_task(files)).check(only=["mutants"]).findings
    assert (finding.id, finding.status) == ("no-reward", "fail")
    assert "had not ended after 6 s" in finding.quote


@pytest.mark.release
def test_tests_that_are_busy_themselves_get_their_own_limit(make_task, any_engine, impatient):
    files = program_task("x = 7\n", "grep -q 7 /app/count.py || python /tests/spin.py")
    files["tests/spin.py"] = "from time import process_time\nwhile process_time() < 6:\n    pass\n"
    result = st.load(make_task(files)).check(only=["mutants"])["mutants"]
    assert (result.status, result.summary) == ("review", "The tests caught 0 of 1 near misses.")


def test_a_verifier_that_lost_the_network_has_caught_nothing(make_task, any_engine):
    outage = "{ echo 'curl: (6) Could not resolve host: example.invalid'; false; }"
    files = program_task("print(7)\n", f'test "$(python /app/count.py)" = 7 || {outage}')
    result = st.load(make_task(files)).check(only=["mutants"])["mutants"]
    assert (result.status, result.summary) == ("error", "The tests caught 0 of 0 near misses.")


def test_a_verifier_that_lost_the_network_has_rejected_no_form(make_task, any_engine):
    outage = "{ echo 'curl: (6) Could not resolve host: example.invalid'; false; }"
    files = program_task("print(7)\n", f"echo 'print(7)' | cmp -s - /app/count.py || {outage}")
    gate = st.load(make_task(files)).check(only=["variants"])
    assert (gate["variants"].status, gate.findings) == ("error", [])


@pytest.mark.release
def test_tests_with_a_short_deadline_get_to_use_it(make_task, any_engine):
    files = program_task(COUNTER, 'test "$(timeout 6 python /app/count.py abc)" = 3')
    assert "stopped" not in st.load(make_task(files)).check(only=["mutants"])["mutants"].summary


@pytest.mark.release
def test_a_near_miss_that_loops_is_counted_apart(make_task, engine_name):
    files = program_task(
        COUNTER, 'test "$(python /app/count.py "")$(python /app/count.py abc)" = 03'
    )
    gate = st.load(make_task(files)).check(only=["mutants"])
    assert (gate.verdict, gate["mutants"].summary) == (
        "pass",
        "The tests caught 5 of 5 near misses. 1 more kept running, and were stopped unjudged.",
    )
    assert any(text.startswith("mutants: 1 whose code was still busy") for text in gate.not_tried)
