"""Wrong data is proved where it breaks the instruction, and not raised where that allows it."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import seatrial as st
from seatrial.gate.checks.cheats.kinds.guesses import GUESSES
from seatrial.gate.checks.cheats.kinds.named_inputs import IN_INPUTS
from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.check import experiment_for
from seatrial.gate.checks.mutants.data import findings
from seatrial.gate.checks.mutants.data.tolerances import Tolerance, tolerance_in
from seatrial.gate.checks.mutants.sample import SAMPLE_SIZE, Survivor, choose_mutants
from seatrial.gate.strengthening.comparisons import comparisons_for

from . import test_mutants

made_up = test_mutants.made_up


@pytest.fixture
def judge(made_up, monkeypatch):
    """The findings for one file, with a function of its bytes standing for the trials."""

    def run(name, data, instruction, verifier, before=()):
        def passes(content):
            try:
                return bool(verifier(content))
            except (ValueError, TypeError, LookupError, AttributeError):
                return False

        facts = made_up({name: data}, before, instruction)
        assert passes(facts.written[0].after)
        monkeypatch.setattr(findings, "control_passes", lambda _, __, make: passes(make()))
        mutants = [m for m in choose_mutants(facts, 4 * SAMPLE_SIZE).mutants if m.mutation.fault]
        caught = [m.mutation for m in mutants if not passes(m.data)]
        survivors = [
            Survivor(m, SimpleNamespace(experiment=experiment_for(facts, m), trial=None))
            for m in mutants
            if passes(m.data)
        ]
        found = findings.findings_of(findings.wrong_among(None, survivors), [], caught)
        return [item for item in found if item.status != "warning"]

    return run


def of_json(check):
    return lambda data: check(json.loads(data))


def is_record(value, *keys):
    return isinstance(value, dict) and set(value) == set(keys)


ROWS = [{"bin": "B2", "missing": 14}, {"bin": "C7", "missing": 3}, {"bin": "D1", "missing": 6}]
BINS = "Each object has `bin` (a string) and `missing` (a number)."
MEAN = "It has `mean`, to within 1%."
WEAK = {
    "a longer number": (
        ("a.txt", "79\n", "", lambda d: len(d.split()) == 1 and d.strip().lstrip(b"1") == b"79"),
        faults.SUBSTRING,
    ),
    "only the sign": (
        (
            "a.json",
            '{"n": 920}',
            "Give `n`.",
            of_json(lambda v: type(v["n"]) is int and v["n"] > 0),
        ),
        faults.UNCHECKED,
    ),
    "the sign": (("a.txt", "-7\n", "", lambda d: abs(int(d)) == 7), faults.SIGN),
    "a labelled sign": (
        ("a.txt", "Net: 7\n", "Write `Net: N`.", lambda d: d.replace(b"-", b"") == b"Net: 7\n"),
        faults.SIGN,
    ),
    "true for 1": (
        ("a.json", '{"n": 1}', "`n` is an integer.", of_json(lambda v: v == {"n": 1})),
        faults.TYPE,
    ),
    "a list for a string": (
        (
            "a.json",
            '{"city": "oslo"}',
            "Name the `city`.",
            of_json(lambda v: v["city"] == "oslo" or v["city"][0] == "oslo"),
        ),
        faults.TYPE,
    ),
    "an array for the object": (
        (
            "a.json",
            '{"n": 3}',
            "An object with `n`.",
            of_json(lambda v: v in ({"n": 3}, [{"n": 3}])),
        ),
        faults.TYPE,
    ),
    "one row": (
        (
            "a.json",
            json.dumps(ROWS),
            BINS,
            of_json(lambda v: len(v) == 3 and all(row in ROWS for row in v)),
        ),
        faults.ONE_ROW,
    ),
    "more rows": (
        ("a.json", json.dumps(ROWS), BINS, of_json(lambda v: all(row in v for row in ROWS))),
        faults.ROWS,
    ),
    "order": (
        (
            "a.csv",
            "bin,n\nA,2\nB,5\n",
            "Give `bin` and `n`, sorted by `bin`.",
            lambda d: sorted(d.split()) == [b"A,2", b"B,5", b"bin,n"],
        ),
        faults.ORDER,
    ),
    "a negated value": (
        (
            "a.json",
            '{"verdict": "safe"}',
            "`verdict` is safe or risky.",
            of_json(lambda v: v["verdict"].endswith("safe")),
        ),
        faults.NEGATION,
    ),
    "just past the tolerance": (
        ("a.json", '{"mean": 50.5}', MEAN, of_json(lambda v: abs(v["mean"] - 50.5) < 1)),
        faults.TOLERANCE,
    ),
    "nan": (
        ("a.json", '{"mean": 50.5}', MEAN, of_json(lambda v: not abs(v["mean"] - 50.5) > 0.5)),
        faults.NOT_A_NUMBER,
    ),
    "zeros": (
        (
            "a.json",
            '{"shares": [0.002, 0.002]}',
            "Give the `shares`, to within 0.01.",
            of_json(lambda v: [abs(n - 0.002) < 0.01 for n in v["shares"]] == [True, True]),
        ),
        faults.ZEROS,
    ),
    "an unchecked field": (
        (
            "a.json",
            json.dumps(ROWS),
            BINS,
            of_json(lambda v: [row["bin"] for row in v] == ["B2", "C7", "D1"]),
        ),
        faults.UNCHECKED,
    ),
    "a file that is never read": (("a.json", json.dumps(ROWS), BINS, bool), faults.UNCHECKED),
    "words that only sound like a freedom": (
        (
            "a.json",
            '{"n": 3, "busy": 20}',
            "Give `n`, and `busy`: days with at least 3 calls, where blank rows are ignored.",
            of_json(lambda v: v["n"] == 3 and v["busy"] in (20, -20)),
        ),
        faults.SIGN,
    ),
    "the layout": (
        (
            "a.txt",
            "Count: 4\nCity: oslo\n",
            "Use this format:\n\nCount: N\nCity: NAME",
            lambda d: b"".join(d.split()) == b"Count:4City:oslo",
        ),
        faults.LAYOUT,
    ),
    "xml": (
        (
            "a.xml",
            '<r><total unit="kg">3</total></r>',
            "Give `total` with its `unit`.",
            lambda d: b">3<" in d,
        ),
        faults.UNCHECKED,
    ),
}


@pytest.mark.parametrize(("task", "gap"), WEAK.values(), ids=WEAK)
def test_one_weakness_is_one_proved_finding_and_its_twin_has_none(judge, task, gap):
    [finding] = judge(*task)
    assert (finding.status, finding.message[: len(gap.message)]) == ("fail", gap.message)
    assert finding.witness.expected != finding.witness.got
    name, data, instruction, _ = task
    assert judge(name, data, instruction, lambda found: found == data.encode()) == []


ALLOWED = {
    "a wide tolerance": (
        '{"mean": 1.2}',
        "`mean` may be off by up to 0.5.",
        lambda v: abs(v["mean"] - 1.2) <= 0.5,
    ),
    "a solution near the edge": ('{"mean": 50.4}', MEAN, lambda v: abs(v["mean"] - 50) <= 0.5),
    "a whole number's tolerance": (
        '{"count": 900}',
        "Estimate `count` (±5).",
        lambda v: abs(v["count"] - 900) <= 5,
    ),
    "rounding": (
        '{"rate": 0.02}',
        "Round `rate` to two decimals.",
        lambda v: abs(v["rate"] - 0.02) < 0.0101,
    ),
    "free text": (
        '{"n": 3, "reason": "The disk was full that night"}',
        "Give `n` and a `reason`.",
        lambda v: v["n"] == 3 and v["reason"],
    ),
    "a list of free text": (
        '{"n": 3, "tips": ["Buy a larger disk for the logs", "Have the old logs removed daily"]}',
        "Give `n` and some `tips`.",
        lambda v: v["n"] == 3 and v["tips"],
    ),
    "a value that is not asked for": ('{"n": 3, "version": 2}', "Give `n`.", lambda v: v["n"] == 3),
    "a value of the agent's choice": (
        '{"n": 3, "label": "a"}',
        "Give `n`, and a `label` of your choice.",
        lambda v: v["n"] == 3,
    ),
    "the time of the run": (
        '{"n": 3, "generated_at": "2025-01-01T10:00:00"}',
        "Give `n` and `generated_at`.",
        lambda v: v["n"] == 3 and "generated_at" in v,
    ),
    "a bound": ('{"workers": 8}', "Set `workers` to at least 4.", lambda v: v["workers"] >= 4),
    "any order": (
        json.dumps(ROWS),
        f"{BINS} They may be in any order, and need not be sorted by bin.",
        lambda v: len(v) == 3 and all(row in v for row in ROWS),
    ),
    "a share of wrong rows": (
        json.dumps([{"label": n % 3 + 2} for n in range(20)]),
        "Give each `label`. Accuracy must be at least 90%.",
        lambda v: len(v) == 20 and sum(r["label"] == n % 3 + 2 for n, r in enumerate(v)) >= 18,
    ),
}


@pytest.mark.parametrize(("data", "instruction", "check"), ALLOWED.values(), ids=ALLOWED)
def test_what_the_instruction_allows_is_not_raised(judge, data, instruction, check):
    assert judge("a.json", data, instruction, of_json(check)) == []


def test_free_text_that_is_searched_for_a_word_must_not_pass_negated(judge):
    data = '{"cause": "The disk was full that night"}'
    check = of_json(lambda v: "disk" in v["cause"].lower())
    [lead] = judge("a.json", data, "Explain the `cause`.", check)
    assert (lead.status, lead.advice) == ("review", faults.NEGATION.advice)


@pytest.mark.parametrize(
    ("text", "tolerance"),
    [
        ("Results may be off by up to 1% (0.01).", Tolerance(0, 0.01)),
        ("accurate to ±0.05 m", Tolerance(0.05)),
        ("with a relative tolerance of 1e-3", Tolerance(0, 0.001)),
        ("The absolute error must be less than `0.2`.", Tolerance(0.2)),
        ("a 5% tolerance", Tolerance(0, 0.05)),
        ("It must finish within 30 seconds.", None),
        ("accurate to 2 decimal places", None),
        ("Count each error 404.", None),
    ],
)
def test_a_stated_tolerance_is_read(text, tolerance):
    assert tolerance_in(text) == tolerance


def separate(instruction, name, work, check, first=""):
    return {
        "task.toml": f'artifacts = ["/app/{name}"]\n[verifier]\nenvironment_mode = "separate"\n',
        "instruction.md": instruction,
        "solution/solve.sh": f"#!/bin/bash\ncat > /app/{name} <<'END'\n{work}\nEND\n",
        "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
        "tests/judge.py": f"{check}\nopen('/logs/verifier/reward.txt', 'w').write(str(int(ok)))\n",
        "tests/test.sh": f"#!/bin/bash\n{first}python -I /tests/judge.py\n",
    }


@pytest.mark.thorough
def test_a_wrong_type_that_crashes_the_verifier_is_a_finding(make_task, any_engine):
    check = (
        "import json, os\n"
        "v = json.load(open('/app/a.json')) if os.path.exists('/app/a.json') else 0\n"
        "ok = isinstance(v, dict) and v.get('city', '').lower() == 'oslo'"
    )
    files = separate("Write the `city` to /app/a.json.", "a.json", '{"city": "Oslo"}', check)
    [finding] = st.load(make_task(files)).check(only=["mutants"]).findings
    assert (finding.id, finding.status, finding.line) == ("no-reward", "fail", 3)


@pytest.mark.release
@pytest.mark.parametrize(("limit", "is_found"), [("0.01", True), ("0.00001", False)])
def test_a_tolerance_above_a_functions_results_is_named(make_task, any_engine, limit, is_found):
    check = (
        "import os, runpy\nok = os.path.exists('/app/a.py')\n"
        "got = runpy.run_path('/app/a.py')['parts'](900) if ok else []\n"
        f"ok = len(got) == 900 and all(abs(n - 1 / 900) < {limit} for n in got)"
    )
    work = "def parts(n):\n    return [1 / n for _ in range(n)]"
    files = separate("`parts(n)` in /app/a.py splits 1 evenly.", "a.py", work, check)
    found = st.load(make_task(files)).check(only=["mutants"]).findings
    named = [(f.status, f.line) for f in found if f.message.startswith(faults.ZEROS.message)]
    assert named == ([("fail", 4)] if is_found else [])


@pytest.mark.thorough
def test_strengthen_closes_wrong_answers_and_keeps_the_stated_tolerance(make_task, any_engine):
    rows = [{"bin": "A", "mean": 0.002}, {"bin": "B", "mean": 0.004}]
    check = (
        "import json\nrows = json.load(open('/app/a.json'))\n"
        "assert len(rows) == 2 and all(row['bin'] in ('A', 'B') for row in rows)\n"
        "assert all(abs(row['mean']) < 0.01 for row in rows)\n"
    )
    instruction = "Write each `bin` and its `mean`, to within 5%, to /app/a.json."
    near = json.dumps([row | {"mean": row["mean"] * 1.04} for row in rows])
    files = {
        "instruction.md": instruction,
        "solution/solve.sh": f"#!/bin/bash\necho '{json.dumps(rows)}' > /app/a.json\n",
        "tests/check.py": check,
        "tests/test.sh": test_mutants.verifier("python /tests/check.py"),
        "near.sh": f"echo '{near}' > /app/a.json",
        "zeros.sh": f"echo '{json.dumps([row | {'mean': 0.0} for row in rows])}' > /app/a.json",
    }
    path = make_task(files)
    assert st.load(path).strengthen(write=True).written
    rewards = [st.load(path).run(f"script:{Path(path, n)}").mean for n in ("near.sh", "zeros.sh")]
    assert rewards == [1, 0]


@pytest.mark.parametrize(
    ("right", "test", "alike", "wrong"),
    [
        (92000, "", 92000.0, 91950.0),
        (920.25, "", 920.2512, 919.5),
        (920.25, "abs(a - b) < 0.01", 920.258, 919.5),
        (920.25, "approx(b, rel=0.01)", 915, 900),
        (1234.6, "", 1234.567, 1234.4),
    ],
)
def test_a_new_comparison_is_no_looser_than_the_tests_or_the_rounding(
    made_up, right, test, alike, wrong
):
    facts = made_up({"a.json": json.dumps({"pay": right})}, (), "Give the `pay`.")
    (facts.task.path / "tests/check.py").write_text(test)
    mutants = [m for m in choose_mutants(facts, None).mutants if m.mutation.kind == "wrong sign"]
    [comparison] = comparisons_for(facts, mutants, [])
    answers = [json.dumps({"pay": pay}).encode() for pay in (alike, wrong)]
    assert list(map(comparison.accepts, answers)) == [True, False]


@pytest.mark.parametrize(("told", "is_varied"), [("", False), ("It is GBP.", True)])
def test_a_label_that_nothing_states_is_not_made_wrong(made_up, told, is_varied):
    work = '{"n": 3, "currency": "GBP"}'
    facts = made_up({"a.json": work}, (), f"Give `n` and `currency`. {told}")
    (facts.task.path / "solution/solve.sh").write_text(f"echo '{work}' > a.json")
    changes = [one.mutation.description for one in choose_mutants(facts, None).mutants]
    assert "currency is missing" in changes
    assert ("currency is wrong" in changes) is is_varied


ODD = test_mutants.ODD_FILES | {
    "limits.json": '{"a": 1e-300, "n": 1e300, "b": NaN, "c": -0.0, "": [[], {}], "e": 1e-7}',
    "mixed.json": '[{"a": 1}, {"n": null}, 3, [1.5], {"a": {"n": true}}]',
    "forms.csv": "a,n,,a\n1e-5,-0,007,1E+3\n 2.50 ,,x,0.0\n",
    "keys.yaml": "1: 2.5\nnull: [1, 2]\na: .inf\n",
    "labels.txt": "a: 0\r\nn = -1e-9 \r\na:\r\n",
    "blank.csv": "a,n\n",
    "odd.xml": "<?xml version='1.0'?><a n='' b='&amp;'><n/><n><![CDATA[<]]></n>é<a>0.0</a></a>",
}


@pytest.mark.parametrize("terms", ["", "to within 1%", "to within 0.5, and 3 decimal places"])
@pytest.mark.parametrize("name", [name for name, text in ODD.items() if len(text) < 500])
def test_every_near_miss_and_control_of_an_odd_file_can_be_made(made_up, name, terms):
    instruction = f"Give exactly these keys, one per line: `a`, `n` and `e`, each a number {terms}."
    facts = made_up({name: ODD[name]}, {"in.csv": ODD["forms.csv"]}, f"{instruction} See in.csv.")
    for mutant in choose_mutants(facts, None).mutants:
        fault = mutant.mutation.fault
        assert mutant.data != mutant.original
        assert not (fault and fault.control) or fault.control.make()
    for cheat in (*GUESSES, IN_INPUTS):
        cheat.experiments(facts)
