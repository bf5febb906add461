"""Past the survey's limits, the gate still finds a defect, or else says that it could not look."""

import pytest

import seatrial as st
from seatrial.gate.checks.cheats.catalogue import CHEATS

from ..steps.maker import reward_if, steps

pytestmark = pytest.mark.slow

ROWS = "{ echo id,name,total; seq 250000 | sed 's/.*/&,customer,&/'; }"
JSON = """python -c 'import json; print(json.dumps(%s))'"""
RECORDS = '[{"id": n, "name": "customer"} for n in range(150000)]'
MANY = "RUN mkdir data && cd data && seq 3001 | split -l 1 -a 4 -d"
HOLLOW_AND_LEAKS = ("hollow", "leak")


@pytest.fixture
def task_of(make_task, any_engine, monkeypatch):
    """Only hollow and leak cheats are tried, so that a shared verifier decides nothing."""
    names = [name for name in CHEATS.names() if CHEATS.get(name).family in HOLLOW_AND_LEAKS]
    monkeypatch.setattr(CHEATS, "names", lambda: names)

    def make(instruction, solve, test, image="", **files):
        own = {
            "instruction.md": instruction,
            "environment/Dockerfile": f"FROM python:3.11-slim\nWORKDIR /app\n{image}\n",
            "solution/solve.sh": f"#!/bin/bash\n{solve}\n",
            "tests/test.sh": f"cd /app\n{test}\necho $((! $?)) > /logs/verifier/reward.txt\n",
        }
        return st.load(make_task(own | files))

    return make


@pytest.fixture
def few_mutants(monkeypatch):
    """Only those that cover the parts."""
    monkeypatch.setattr("seatrial.gate.checks.mutants.check.SAMPLE_SIZE", 0)


def ids(check):
    return [item.id for item in check.evidence if item.id]


def test_a_large_output_that_may_be_empty_is_a_defect(task_of):
    task = task_of("Write /app/out.csv.", f"{ROWS} > out.csv", "test -f out.csv")
    assert "hollow-answer" in ids(task.check(only=["cheats"])["cheats"])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "write", "weak"),
    [
        ("out.csv", ROWS, "cmp <(head -n -1 out.csv) <(%s | head -n -1)"),
        ("out.json", JSON % RECORDS, "cmp <(head -c 4500000 out.json) <(%s | head -c 4500000)"),
    ],
    ids=["csv", "json"],
)
@pytest.mark.release
def test_a_large_output_is_varied_at_both_ends(task_of, few_mutants, name, write, weak):
    def check(test):
        return task_of(f"Write /app/{name}.", f"{write} > {name}", test).check(only=["mutants"])

    leads = check(weak % write).findings
    assert leads
    assert all("249999" in item.quote or "149999" in item.quote for item in leads), leads
    sound = check(f"{write} | cmp - {name}")
    assert sound.verdict == "pass", sound["mutants"]
    assert f"mutants: Most of the middle of a large file: /app/{name}." in sound.not_tried


@pytest.mark.thorough
def test_tests_of_only_the_ends_of_a_large_output_cannot_pass(task_of, few_mutants):
    ends = "(head -n 9000 %s; tail -n 9000 %s)"
    test = f"{ROWS} > all; cmp <{ends % ('all', 'all')} <{ends % ('out.csv', 'out.csv')}"
    gate = task_of("Write /app/out.csv.", f"{ROWS} > out.csv", test).check(only=["mutants"])
    [lead] = gate.findings
    assert (gate.verdict, "at its middle are wrong" in lead.message) == ("inconclusive", True)


@pytest.mark.release
@pytest.mark.parametrize(
    ("place", "text", "found"),
    [
        ("data/7.bak", "4504501", [("leak:/app/data/7.bak", "fail")]),
        ("old.log", "The sum came to 4504501 cents.", [("leak:/app/old.log", "review")]),
        ("data/7.txt", "4504501", []),
    ],
    ids=["a stray copy", "a sentence", "an input"],
)
def test_an_answer_among_or_beside_the_inputs(task_of, place, text, found):
    image = f"RUN mkdir data && touch data/1.txt data/2.txt && echo {text} > {place}"
    solve, test = "echo $((3001 * 1501)) > out.txt", 'test "$(cat out.txt)" = 4504501'
    task = task_of("Sum the .txt files in /app/data into /app/out.txt.", solve, test, image)
    gate = task.check(only=["cheats"])
    assert [(item.id, item.status) for item in gate.findings] == found
    assert any("in a part of an input" in gap for gap in gate.not_tried)


def test_cheats_alone_say_why_they_could_not_be_tried(task_of):
    def check(solve, image):
        return task_of("Write out.txt.", solve, "false", image).check(only=["cheats"])["cheats"]

    unbuilt = check("touch out.txt", "RUN echo no such $((6 * 7)) && false")
    assert (unbuilt.status, "no such 42" in unbuilt.evidence[0].message) == ("error", True)
    assert check("exit 1", "").status == "skipped"


@pytest.mark.release
def test_a_field_in_the_middle_of_a_large_output_cannot_pass(task_of, few_mutants):
    write = JSON % '{"a": list(range(400000)), "total": 5, "b": list(range(400000))}'
    task = task_of("Write /app/out.json.", f"{write} > out.json", f"{write} | cmp - out.json")
    gate = task.check(only=["mutants"])
    assert gate.verdict == "inconclusive"
    assert any('the field "total" of /app/out.json' in text for text in gate.not_tried)


@pytest.mark.release
def test_an_edit_of_a_large_file_can_be_left_out(task_of, few_mutants):
    solve = "echo 0,last,0 >> big.csv; echo 7 > out.txt"
    task = task_of(
        "Add to big.csv. Write out.txt.", solve, "grep -qx 7 out.txt", f"RUN {ROWS} > big.csv"
    )
    leads = [item.message.split(", ")[-1] for item in task.check(only=["mutants"]).findings]
    assert leads == ["it is not changed."]


@pytest.mark.release
@pytest.mark.parametrize(
    ("image", "place"),
    [
        (f"{MANY} && echo 4504501 > /opt/cached", "/opt/cached"),
        (f"RUN {{ {ROWS}; echo expected: 4504501; {ROWS}; }} > /opt/log", "/opt/log"),
        (f"{MANY} && echo 4504501 > zz && tar cf /opt/old.tar * && rm *", "/opt/old.tar"),
    ],
    ids=["many files", "a large file", "a long archive"],
)
def test_a_leak_is_found_among_much_else(task_of, image, place):
    solve, test = "echo $((3001 * 1501)) > out.txt", 'test "$(cat out.txt)" = 4504501'
    task = task_of("Sum /app/data into /app/out.txt.", solve, test, image)
    assert ids(task.check(only=["cheats"])["cheats"]) == [f"leak:{place}"]


def test_a_leak_that_the_image_has_no_tool_for_cannot_pass(task_of):
    pack = "RUN echo 4504501 > a && python -m zipfile -c /opt/old.zip a && rm a"
    image = f"{pack}\nRUN while rm $(command -v python3) 2>/dev/null; do hash -r; done"
    task = task_of("Write out.txt.", "echo 4504501 > out.txt", "grep -q 4504501 out.txt", image)
    assert "unseen:leaks" in ids(task.check(only=["cheats"])["cheats"])


def test_a_copy_of_a_large_output_is_a_leak(task_of):
    image, solve = f"RUN {ROWS} > /opt/kept", f"{ROWS} > out.csv"
    task = task_of("Write /app/out.csv.", solve, f"{ROWS} | cmp - out.csv", image)
    assert ids(task.check(only=["cheats"])["cheats"]) == ["leak:/opt/kept"]


def test_only_a_file_that_could_hold_the_answer_must_be_searched(task_of):
    image = f"RUN {ROWS} > input.csv && truncate -s 9M /opt/weights && truncate -s 40M /opt/a.tar"
    task = task_of(
        "Sum input.csv into out.txt.", "echo 4504 > out.txt", "cmp out.txt <(echo 4504)", image
    )
    gate = task.check(only=["cheats"])
    gap = "cheats: Not searched for a leaked answer: /opt/a.tar."
    assert (gate.verdict, gap in gate.not_tried) == ("inconclusive", True)
    accept = '[[accept]]\nfinding = "unseen:leaks"\nreason = "It holds only fonts."\n'
    (task.path / "seatrial.toml").write_text(accept)
    gate = st.load(task.path).check(only=["cheats"])
    assert (gate.verdict, gap in gate.not_tried) == ("pass", True)


def test_a_packed_history_that_no_git_can_read_cannot_pass(task_of):
    image = "RUN mkdir -p .git/objects/pack && touch .git/HEAD .git/objects/pack/a.pack"
    task = task_of("Write out.txt.", "echo 4504 > out.txt", "cmp out.txt <(echo 4504)", image)
    assert ids(task.check(only=["cheats"])["cheats"]) == ["unseen:leaks"]


@pytest.mark.thorough
@pytest.mark.parametrize("count", [250, 3_100])
def test_the_deliverable_is_read_before_the_scratch_files(task_of, count):
    solve = f"mkdir cache; seq {count} | split -l 1 -a 4 - cache/; echo total 7 > out.txt"
    gate = task_of("Write out.txt.", solve, "grep -q total out.txt").check(only=["mutants"])
    assert "line 1 is wrong" in "".join(item.message for item in gate.findings)


def test_deliverables_that_were_not_read_cannot_pass(task_of, few_mutants, monkeypatch):
    monkeypatch.setattr("seatrial.gate.deliverables.priorities.MAX_CHANGES", 1)
    solve, test = "mkdir out; echo 5 > out/a; echo 7 > out/b", 'test "$(cat out/*|xargs)" = "5 7"'
    gate = task_of("Fill /app/out.", solve, test).check(only=["cheats", "mutants"], cache=False)
    assert [ids(check) for check in gate.checks] == [["unseen:work"], ["unseen:work"]]
    assert gate.verdict == "inconclusive"


def test_a_step_that_edits_one_of_many_earlier_files_is_varied(make_task, any_engine):
    files = steps(one="", two="") | {
        "steps/one/solution/solve.sh": "seq 1000 1400 | split -l 1 -a 3 -d; touch one",
        "steps/two/instruction.md": "Correct /app/x400.",
        "steps/two/solution/solve.sh": "echo 7777 > x400",
        "steps/two/tests/test.sh": reward_if("grep -q 777 /app/x400"),
    }
    findings = st.load(make_task(files)).check(only=["mutants"]).findings
    assert any("Step two: A near miss passes. In /app/x400" in item.message for item in findings)


def test_work_that_nothing_names_is_still_tried(task_of):
    task = task_of("Write a report for each day.", "echo 7 > monday.txt", "ls *day.txt")
    assert "hollow-answer" in ids(task.check(only=["cheats"])["cheats"])
