"""What an audit says with no trial: graders, rows from the files, attestations and judges."""

from dataclasses import replace
from pathlib import Path

import pytest

import seatrial as st
from seatrial.api.audits import audit
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.judge import store
from seatrial.judge.results import Grades, Probe
from seatrial.results.records import Trial
from seatrial.validity.file_evidence import read_task
from seatrial.validity.job_evidence import JobEvidence as Heard
from seatrial.validity.task_audit import audit_task
from seatrial.validity.task_evidence import TaskEvidence
from seatrial.validity.trial_evidence import TrialEvidence

EXAMPLES = Path(__file__).parents[2] / "tasks"
RUBRIC = 'criterion = [{ id = "a", text = "Says done.", points = 1 }]'


def read(path, **options):
    return audit(path, trials=False, **options).tasks[0]


def test_the_examples_are_classified():
    assert {task.name: task.graders for task in audit(EXAMPLES, trials=False).tasks}.items() >= {
        "book-flight": ("state",),
        "merge-intervals": ("unit", "fuzzed"),
        "sensor-gaps": ("answer",),
        "log-shipper-draft": ("end-to-end",),
    }.items()


@pytest.mark.parametrize(
    ("check", "kinds"),
    [
        ('assert "ok" in open("/app/out.txt").read()', ("substring",)),
        ('assert json.load(open("/app/m.json"))["accuracy"] > 0.9', ("answer", "metric")),
        ('client.chat.completions.create(model="m")', ("judged",)),
        ("pass", ()),
    ],
)
def test_graders_are_told_from_the_tests(graded, check, kinds):
    task = read(graded("Write /app/out.txt and /app/m.json.", None, f"import json\n{check}"))
    assert task.graders == kinds


def test_nothing_that_needs_a_trial_is_ticked_without_one(make_task):
    task = read(make_task())
    assert [row.id for row in task.rows if row.status == "measured"] == (
        "T.1 T.2 T.3 T.4 T.6 T.9 O.h.1".split()
    )
    assert all(r.status == "not assessed" and r.advice for r in task.rows if r.status != "measured")


@pytest.mark.parametrize(
    ("row", "files"),
    [
        ("T.1", {"environment/Dockerfile": "FROM python:3.11-slim\nRUN pip install numpy\n"}),
        ("T.1", {"environment/Dockerfile": "FROM python AS base\nFROM base\n"}),
        ("T.4", {"environment/docker-compose.yaml": "services: {main: {volumes: ['./s:/s']}}"}),
        ("T.5", {"environment/Dockerfile": "FROM python:3.11-slim\nCOPY solve.sh /app/\n"}),
        ("T.6", {"solution/solve.sh": "curl https://data.example-service.org/a > /app/out.txt"}),
        ("T.8", {"environment/Dockerfile": "FROM python:3.11-slim\nCOPY gone.csv /app/\n"}),
        ("T.9", {"solution/solve.sh": None}),
        ("O.h.1", {"instruction.md": "Write `done` to /srv/out.txt.\n"}),
    ],
)
def test_a_row_fails_on_a_line_of_the_files(make_task, row, files):
    solution = "#!/bin/bash\n# The reference solution, which is long enough to be told.\n" * 3
    both = {"environment/solve.sh": solution, "solution/solve.sh": solution} if row == "T.5" else {}
    # Turning a rule off does not make its row hold.
    path = make_task({**both, **files, "seatrial.toml": '[lint]\nignore = ["ALL"]'})
    assert read(path)[row].status == "failed"


def test_an_import_in_a_here_document_is_not_a_base_image(make_task):
    image = "FROM python:3.11-slim\nCOPY <<END /app/a.py\nfrom json import loads\nEND\n"
    assert read(make_task({"environment/Dockerfile": image}))["T.1"].status == "measured"


def test_a_path_that_is_left_out_is_only_suspected(make_task):
    flags = [
        read(make_task({"instruction.md": text})).flags
        for text in ("Write done to /srv/out.txt.", "Write done to a file.")
    ]
    assert [(one.kind, one.proved) for [one] in flags] == [
        ("underspecified", True),
        ("underspecified", False),
    ]


def test_attestations_and_claims_come_from_the_nearest_file(make_task, tmp_path):
    def attest(row, words):
        return f'[[attest]]\nrow = "{row}"\nevidence = "{words}"\n'

    (tmp_path / "seatrial.toml").write_text(
        'capability = "Write"\n' + attest("T.7", "far") + attest("T.5", "far")
    )
    own = 'success = "It is there."\n' + attest("T.7", "near") + attest("T.9", "Trust me.")
    task = read(make_task({"seatrial.toml": own, "solution/solve.sh": None}))
    assert (task.capability, task.success) == ("Write", "It is there.")
    assert [(task[row].status, task[row].attestation) for row in ("T.7", "T.5", "T.9")] == [
        ("attested", "near"),
        ("attested", "far"),
        ("failed", "Trust me."),
    ]


def test_an_accepted_finding_is_attested_and_not_measured(make_task):
    accept = '[[accept]]\nfinding = "unpinned-python-dependency"\nreason = "Any will do."'
    image = "FROM python:3.11-slim\nRUN pip install numpy\n"
    row = read(make_task({"environment/Dockerfile": image, "seatrial.toml": accept}))["T.1"]
    assert (row.status, "Any will do." in row.summary) == ("attested", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[attest]]\nrow = "T.11"\nevidence = "x"', "no row 'T.11'"),
        ('[[attest]]\nrow = "T.1"\nevidence = " "', "evidence is not valid"),
        ('graders = "state"', "graders is not a list"),
    ],
)
def test_a_bad_claim_stops_only_its_own_task(make_task, tmp_path, text, message):
    make_task({"seatrial.toml": text}, "bad")
    make_task(name="good")
    result = audit(tmp_path, trials=False)
    assert message in result["bad"].error
    assert (result["bad"].flags, result["good"]["T.9"].status) == ((), "measured")


def test_a_solution_that_passes_only_sometimes_is_flaky_and_solvable(make_task):
    """Real flakiness would make this test flaky, so the gate's finding is given."""
    path = make_task({"seatrial.toml": 'graders = ["end-to-end"]'})
    good = Trial(path, "task", path, "oracle", {"reward": 1})
    evidence = (
        Evidence("fail", "The solution earned 0.", trials=(replace(good, rewards={"reward": 0}),)),
        Evidence("pass", "Full reward.", trials=(good,)),
    )
    tried = TrialEvidence(Gate(path, (Check("oracle", "fail", "The task is flaky.", evidence),)))
    task = audit_task("task", TaskEvidence(read_task(path), tried, Heard()))
    assert (task["O.f.2"].status, task["T.8"].status, task.flags) == ("failed", "measured", ())


@pytest.mark.parametrize(
    ("n", "wrong_every", "repeats", "status"),
    [
        (40, 20, 2, "measured"),
        (40, 2, 2, "failed"),
        (8, 20, 2, "not assessed"),
        (40, 20, 1, "not assessed"),
    ],
)
def test_a_judge_is_measured_by_enough_labels(make_task, tmp_path, n, wrong_every, repeats, status):
    rows = [f"s,{i},{int(i < n / 2)},{int((i < n / 2) == bool(i % wrong_every))}" for i in range(n)]
    (tmp_path / "labels.csv").write_text(
        "\n".join(["system,item,reference,judge", *rows * repeats])
    )
    task = read(make_task({"rubric.toml": RUBRIC}), calibration="labels.csv")
    assert (task["O.c.1"].status, task["O.c.2"].status) == (status, "not assessed")


@pytest.mark.parametrize(("fooled", "status"), [(False, "measured"), (True, "failed")])
def test_a_judges_probes_speak_only_for_their_own_task(make_task, tmp_path, fooled, status):
    home = make_task({"rubric.toml": RUBRIC, "samples/a.md": "done"}, "one") / "samples"
    make_task({"rubric.toml": RUBRIC}, "other")
    probe = Probe("injecting", "a.md", "a", fooled, "")
    store.save_grades(Grades(home, "judge", st.grade(home).answers, probes=(probe,)))
    result = audit(tmp_path, trials=False, calibration=home)
    assert [task["O.c.2"].status for task in result.tasks] == [status, "not assessed"]
