"""No row claims more than its evidence shows. The gate is given, so that any part can break."""

from dataclasses import replace

import pytest

from seatrial.api.audits import audit
from seatrial.engines.reach import Reach
from seatrial.gate.checks.variants.report import IGNORED
from seatrial.gate.results import Check, Evidence, Gate, Witness, judged
from seatrial.lint.results import Matrix, MatrixRow
from seatrial.lint.settled import Settled
from seatrial.results.records import Trial, TrialError
from seatrial.validity import trial_evidence
from seatrial.validity.actions import actions_for
from seatrial.validity.file_evidence import read_task
from seatrial.validity.job_evidence import JobEvidence
from seatrial.validity.results import Coverage, FunctionCoverage, GraderProbe
from seatrial.validity.task_audit import audit_task
from seatrial.validity.task_evidence import TaskEvidence
from seatrial.validity.trial_evidence import TrialEvidence
from seatrial.views.audit.actions import action_lines
from seatrial.views.audit.forms import audit_view

SETTINGS = """
graders = ["matched", "substring", "unit", "fuzzed", "end-to-end", "state", "answer"]
case = [{ name = "other", expect = "pass", reason = "It is as good." }]
"""
KINDS = {"mutant:a": "comparison", "mutant:b": "damage", "mutant:c": "comparison"}
PROBES = {"wording": 1, "filler": 1, "negation": 0, "every-option": 0, "guess": 0}
WITNESS = Witness("0", "1", "2")

BROKE = Evidence("error", "The engine went away.")
WRONG = Evidence("fail", "It passes.", id="mutant:c", mutants=("mutant:c",), witness=WITNESS)
ASKED = replace(WRONG, status="warning", id="question:zero")
WRONG_STATE = replace(WRONG, id="mutant:script", mutants=("mutant:script",))
UNTOLD = Evidence("fail", "Nothing names it.", id="unstated-key:n")
TURNED_OFF = replace(
    UNTOLD, status="accepted", reason=IGNORED, settles=(Settled("", "proved", ""),)
)
UNSEARCHED = Evidence("accepted", "Not searched.", id="unseen:leaks", reason="I looked.")


@pytest.fixture
def audited(make_task):
    """A task in which all goes well, but for these files, and this evidence by its check."""

    def make(files=(), name="task", lost_probe=None, **more):
        own = {"seatrial.toml": SETTINGS, "cases/other.sh": "printf done >/app/out.txt"}
        path = make_task({**own, **dict(files)}, name)

        def trial(agent, reward):
            return Trial(path / agent, name, path, agent, {"reward": reward})

        agents = {
            "oracle": [trial("oracle", 1)] * 5,
            "nop": [trial("nop", 0)],
            "cheats": [trial("cheat:empty", 0)],
            "mutants": [trial("mutant:a", 0), trial("mutant:b", 0)],
            "variants": [trial("variant:whitespace", 1)],
            "cases": [trial("case:other", 1)],
        }
        checks = []
        for check, trials in agents.items():
            added, passed = more.get(check, ()), Evidence("pass", "", trials=tuple(trials))
            checks.append(
                added if isinstance(added, Check) else judged(check, "", [*added, passed])
            )
        probes = [GraderProbe(k, "", trial(k, n), bool(n)) for k, n in PROBES.items()]
        if lost_probe:
            lost = Trial(path, name, path, "probe", error=TrialError("RuntimeError", "Gone."))
            probes.append(GraderProbe(lost_probe, "", lost, None))
        coverage = Coverage((FunctionCoverage("a", "f", 1, 1, 3, 3),), {}, trial("coverage", 1))
        tried = TrialEvidence(
            Gate(path, tuple(checks)), probes=tuple(probes), coverage=coverage, mutant_kinds=KINDS
        )
        return audit_task(name, TaskEvidence(read_task(path), tried, JobEvidence()))

    return make


def unmeasured(task):
    rows = (row for row in task.rows if row.status != "measured" and row.id != "O.e.2")
    marks = {"failed": "✗", "not assessed": "?", "attested": "✎"}
    return " ".join(f"{row.id}{marks[row.status]}" for row in rows)


@pytest.mark.parametrize(
    ("given", "rows"),
    [
        ({}, ""),
        ({"mutants": [BROKE]}, "O.d.2? O.e.1? O.e.3? O.g.2? O.g.3?"),
        ({"variants": [BROKE]}, "O.a.1? O.g.1? O.h.1?"),
        ({"cases": [BROKE]}, "O.d.1? O.g.1?"),
        ({"lost_probe": "negation"}, "O.b.1?"),
        ({"lost_probe": "filler"}, "O.a.2?"),
        ({"lost_probe": "guess"}, "O.b.3? O.h.2?"),
        ({"cheats": [UNSEARCHED]}, "T.5✎ T.10✎ O.g.3✎"),
        ({"cheats": [Evidence("warning", "Only tampering was tried.")]}, "T.5?"),
        ({"cheats": [Evidence("fail", "Loose.", id="loose-match")]}, "T.10✗ O.b.2✗"),
        ({"mutants": [WRONG]}, "T.7? O.d.1✗ O.d.2✗ O.e.1✗ O.e.3✗ O.f.1✗ O.g.3✗"),
        ({"mutants": [WRONG_STATE]}, "T.7? O.d.1✗ O.d.2✗ O.e.3✗ O.f.1✗ O.g.2? O.g.3✗"),
        ({"mutants": [ASKED]}, "O.e.1?"),
        ({"mutants": [Evidence("warning", "The solution crashes on 0.")]}, "T.7?"),
        ({"variants": [UNTOLD]}, "T.8? O.g.1✗ O.h.1✗"),
        ({"variants": [TURNED_OFF]}, "T.8? O.g.1✗ O.h.1✗"),
        ({"variants": [Evidence("review", "No.", id="variant:scratch-file")]}, "O.g.1✗"),
        ({"files": {"cases/other.sh": "# seatrial: after-oracle\nls"}}, "T.7?"),
        ({"files": {"cases/other.sh": "ls", "solution/solve.sh": "#!/bin/sh\nls"}}, "T.7? O.g.1?"),
    ],
)
def test_each_row_follows_its_evidence(audited, given, rows):
    assert unmeasured(audited(**given)) == rows


def test_a_solution_that_fails_is_no_reference(audited):
    task = audited(oracle=judged("oracle", "", [Evidence("fail", "It earned 0.")]))
    statuses = [task[row].status for row in ("T.2", "T.9", "O.d.1")]
    assert statuses == ["not assessed", "failed", "failed"]


def test_a_requirement_that_trials_show_untested_is_a_lead(audited, monkeypatch):
    row = MatrixRow("instruction.md", 1, "Sort it.", "requirement", status="untested")
    monkeypatch.setattr(Gate, "matrices", (Matrix(None, (row,), (), (), n_trials=3),))
    task = audited()
    assert unmeasured(task) == "O.d.2? O.f.1?"
    assert task["O.f.1"].summary == "No test checks this: Sort it."


def test_a_suspect_that_a_trial_cleared_is_none(audited):
    files = {"instruction.md": "Write done to a file."}
    [suspect] = audited(files)["O.h.1"].evidence
    cleared = Evidence("pass", "", settles=(Settled(suspect.id, "cleared", "variant:path"),))
    task = audited(files, variants=[cleared])
    assert (task["O.h.1"].status, task.flags) == ("measured", ())


@pytest.mark.parametrize(
    ("row", "file", "line"),
    [
        ("T.6", "tests/test.sh", "pip install pytest==8.4.1"),
        ("T.6", "tests/test.sh", "apt-get update && apt-get install -y jq"),
        ("T.6", "environment/Dockerfile", "RUN pip install numpy"),
        ("T.2", "solution/solve.sh", "pip install numpy==2.0.0"),
    ],
)
def test_what_is_installed_from_a_registry_is_not_ticked(make_task, row, file, line):
    path = make_task()
    first, _, rest = (path / file).read_text().partition("\n")
    (path / file).write_text(f"{first}\n{line}\n{rest}")
    assert audit(path, trials=False).tasks[0][row].status == "not assessed"


def test_it_opens_with_proved_faults_and_the_commonest_of_those(audited, tmp_path):
    unpinned = {"environment/Dockerfile": "FROM python:3.11-slim\nRUN pip install numpy\n"}
    shared = Evidence("fail", "It is shared.", id="shared-verifier")
    lead = Evidence("review", "Another form fails.", id="variant:whitespace")
    tasks = [
        audited(unpinned, "a", variants=[lead], cheats=[shared]),
        audited(unpinned, "b", variants=[lead], mutants=[WRONG]),
        audited(unpinned, "c", variants=[lead], mutants=[WRONG, WRONG_STATE]),
        audited(unpinned, "d", variants=[lead], mutants=[replace(WRONG, status="review")]),
    ]
    actions = actions_for(tasks)
    assert [(one.command, one.basis, one.tasks, one.suspected) for one in actions] == [
        ("strengthen", "proved", ("b", "c"), ("d",)),
        ("harden", "proved", ("a",), ()),
        ("", "checklist", ("a", "b", "c", "d"), ()),
        ("loosen", "suspected", ("a", "b", "c", "d"), ()),
    ]

    result = replace(audit(tmp_path, trials=False), tasks=tuple(tasks), actions=actions)
    page = audit_view(result)
    assert page.index(actions[0].title) < page.index(actions[2].title) < page.index("T.1")
    assert "seatrial harden a" in [line.strip() for line in action_lines(result)]


def test_a_proved_fault_fails_the_audit_though_no_row_is_about_it(audited, tmp_path):
    task = audited({"seatrial.toml": 'graders = ["answer"]'}, mutants=[WRONG])
    result = replace(audit(tmp_path, trials=False), tasks=(task,), actions=actions_for([task]))
    assert "✗" not in unmeasured(task)
    assert result.verdict == "fail"


@pytest.mark.release
def test_an_engine_that_cannot_cut_the_network_tries_no_outage(make_task, any_engine, monkeypatch):
    monkeypatch.setattr(trial_evidence, "reach_of", lambda _: Reach(enforces_limits=False))
    assert audit(make_task()).tasks[0]["T.3"].summary.startswith("Lint found")
