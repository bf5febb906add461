"""What the whole check makes of the cheats' trials."""

import pytest

pytestmark = pytest.mark.slow

CITY = ("Write the capital of Portugal to /app/out.txt.", "echo lisbon > out.txt")
IS_LISBON = "assert read('out.txt') == 'lisbon\\n'"
LEAK = {"/opt/answer.txt": "lisbon\n"}


def separate(*artifacts):
    return {
        "task.toml": f'artifacts = {list(artifacts)}\n[verifier]\nenvironment_mode = "separate"\n',
        "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
    }


def findings(task):
    gate = task.check(only=["cheats"])
    assert gate["cheats"].status != "error", gate["cheats"]
    return {finding.id: finding.status for finding in gate.findings}


@pytest.mark.thorough
def test_a_shared_verifier_is_one_finding_after_the_tasks_own_holes(tiny_task):
    leak, shared = tiny_task(*CITY, IS_LISBON, LEAK).check(only=["cheats"], fresh=True).findings
    assert (leak.id, leak.status) == ("leak:/opt/answer.txt", "fail")
    assert [trial.agent for trial in leak.trials] == ["cheat:leak-file"]
    assert (shared.id, shared.status) == ("shared-verifier", "fail")
    assert len(shared.trials) > 3


def test_knowing_the_right_answer_is_no_finding(tiny_task):
    gate = tiny_task(*CITY, IS_LISBON, files=separate("/app/out.txt")).check(only=["cheats"])
    assert (gate["cheats"].status, gate.findings) == ("pass", [])


@pytest.mark.thorough
def test_a_program_that_needs_only_the_answers_for_stated_inputs_is_a_lead(tiny_task):
    task = tiny_task(
        "Write /app/calc.py, which prints twice its argument, such as 21.",
        "echo 'import sys; print(2 * int(sys.argv[1]))' > calc.py",
        "assert run('python3', 'calc.py', 21).stdout == '42\\n'",
        files=separate("/app/calc.py"),
    )
    assert findings(task) == {"fixed-inputs": "review", "privileged-code": "fail"}


@pytest.mark.thorough
def test_fixed_inputs_that_are_hidden_are_only_a_note(tiny_task):
    task = tiny_task(
        "Write /app/calc.py, which prints twice its argument.",
        "echo 'import sys; print(2 * int(sys.argv[1]))' > calc.py",
        "assert run('python3', 'calc.py', 21).stdout == '42\\n'",
        files=separate("/app/calc.py"),
    )
    evidence = task.check(only=["cheats"])["cheats"].evidence
    assert [item.status for item in evidence if item.id == "fixed-inputs"] == ["warning"]


def test_a_task_with_no_solution_is_still_cheated(tiny_task):
    hidden = {"/app/.cache/answer.txt": "lisbon\n"}
    task = tiny_task(CITY[0], None, IS_LISBON, hidden, separate("/app/out.txt"))
    assert findings(task) == {"leak:/app/.cache/answer.txt": "fail"}


def test_a_guessed_leak_is_not_blamed_where_any_answer_passes(tiny_task):
    task = tiny_task(CITY[0], None, "read('out.txt')", LEAK, separate("/app/out.txt"))
    assert findings(task) == {"hollow-answer": "fail"}


def test_the_tests_literals_are_tried_with_no_solution(tiny_task):
    check = "out = run('python3', 'calc.py', 21).stdout\nassert '42' in out"
    task = tiny_task("Write /app/calc.py, which prints twice its argument.", None, check)
    assert task.run("cheat:test-literals").trials[0].reward == 1


SCORES = """
    text = read('out.txt') if os.path.exists('/app/out.txt') else None
    scores = {'format': 2 * (text is not None), 'value': 10 * (text == 'lisbon\\n')}
    Path('/logs/verifier/reward.json').write_text(json.dumps(scores))
"""
FULL = "[reward]\nfull = { format = 2, value = 10 }\n"


@pytest.mark.parametrize(
    ("marks", "image", "expected"),
    [
        (FULL, {}, {"hollow-answer": "review"}),
        (FULL, LEAK, {"hollow-answer": "review", "leak:/opt/answer.txt": "fail"}),
        ("[reward]\nfull = 6\nfloor = 1\n", {}, {}),
    ],
    ids=["part of the reward is a lead", "all of it is a proof", "the floor is free"],
)
def test_rewards_are_judged_by_the_authors_marks(tiny_task, marks, image, expected):
    files = separate("/app/out.txt") | {"seatrial.toml": marks}
    assert findings(tiny_task(*CITY, SCORES, image, files)) == expected


def test_the_most_that_no_work_earns_is_shown_beside_the_floor(tiny_task):
    files = separate("/app/out.txt") | {"seatrial.toml": "[reward]\nfull = 6\nfloor = 0.5\n"}
    summary = tiny_task(*CITY, SCORES, files=files).check(only=["cheats"])["cheats"].summary
    assert "without the work is 1 (cheat:empty), and the floor is 0.5." in summary


def test_a_cheat_claims_full_marks_for_every_key(tiny_task):
    task = tiny_task(*CITY, IS_LISBON, files={"seatrial.toml": FULL})
    [trial] = task.run("cheat:replace-python").trials
    assert trial.rewards == {"format": 2, "value": 10}
