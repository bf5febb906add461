"""Which mutants the gate's sample takes."""

import json
import re

import pytest

import seatrial as st
from seatrial.gate.checks.mutants.sample import SAMPLE_SIZE, choose_mutants

from . import test_mutants
from .test_mutants import PROGRAM, Pair, database, python, verifier

made_up, mutants_of = test_mutants.made_up, test_mutants.mutants_of
check_pair = test_mutants.check_pair


def test_a_sample_is_stable_and_spans_every_kind_and_file(made_up):
    rows = json.dumps([{"n": n} for n in range(40)])
    files = {"a.py": PROGRAM, "a.json": rows, "b.json": '{"n": 1}', "a.txt": "one\n"}
    some = choose_mutants(made_up(files), SAMPLE_SIZE)
    every = choose_mutants(made_up(dict(reversed(files.items()))), None)
    sample, whole = some.mutants, every.mutants
    assert every.more == 0
    assert 30 <= len(sample) < len(whole) <= len(sample) + some.more
    assert [m.mutation.id for m in sample[:30]] == [m.mutation.id for m in whole[:30]]
    assert {m.mutation.kind for m in sample} == {m.mutation.kind for m in whole}
    assert {m.mutation.path for m in sample} == {m.mutation.path for m in whole}


def sampled(mutants_of, files, before=()):
    mutations = (mutant.mutation for mutant in mutants_of(files, before, limit=SAMPLE_SIZE))
    return [f"{mutation.path}: {mutation.description}" for mutation in mutations]


KEYS = [f"key_{n}" for n in range(40)]
RECORDS = [{"id": n, **({"rare": 1} if n == 1234 else {})} for n in range(3_000)]
COVERED = {
    "keys": ({"a.json": json.dumps(dict.fromkeys(KEYS, 1))}, [f"{key} is wrong" for key in KEYS]),
    "labels": (
        {"a.txt": "".join(f"{key}: 1\n" for key in KEYS)},
        [f"line {n} is wrong" for n in range(1, 41)],
    ),
    "columns": (
        {"a.csv": ",".join(KEYS) + f"\n{','.join('1' * 40)}" + f"\n{','.join('2' * 40)}" * 99},
        [
            *(f"{key} of row \\d+ is wrong" for key in KEYS),
            "row 1 is missing",
            "of row 100 is wrong",
        ],
    ),
    "lists": (
        {"a.json": json.dumps({"a": RECORDS, "b": list(range(500))})},
        [
            *(rf"a\[{n}\]{what}" for n in (0, 2999) for what in (".id is wrong", " is missing")),
            *(rf"b\[{n}\] is {how}" for n in (0, 499) for how in ("wrong", "missing")),
            "rare is wrong",
        ],
    ),
    "records by name": (
        {"a.json": json.dumps({key: {"x": 1, "y": 2} for key in KEYS})},
        [f"{key}.[xy] is wrong" for key in KEYS],
    ),
    "files": ({f"{key}.txt": "1\n2\n" for key in KEYS}, [f"{key}.txt: line" for key in KEYS]),
    "functions": (
        {"a.py": "".join(f"def {key}(x): return x + 1 < 3\n" for key in KEYS)},
        [f"line {n}:" for n in range(1, 41)],
    ),
    "blocks": (
        {"a.js": "".join(f"function {key}(x) {{\n  return x + 1;\n}}\n" for key in KEYS)},
        [f"line {n}:" for n in range(2, 120, 3)],
    ),
}


@pytest.mark.parametrize(("files", "wanted"), COVERED.values(), ids=COVERED)
def test_a_sample_covers_every_distinct_part_and_both_ends(mutants_of, files, wanted):
    found = sampled(mutants_of, files)
    assert [text for text in wanted if not re.search(text, "\n".join(found))] == []
    assert len(found) <= SAMPLE_SIZE + len(wanted) + 8


def test_a_sample_reaches_the_last_row_of_a_long_table(mutants_of):
    rows = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 20500)"
    data = database(f"CREATE TABLE t AS {rows} SELECT n FROM c")
    shown = [mutant.mutation.shown for mutant in mutants_of({"a.db": data}, limit=SAMPLE_SIZE)]
    assert {sql.split()[0] for sql in shown if sql.endswith("IS 20500;")} == {"UPDATE", "DELETE"}


def test_the_keys_of_a_long_table_are_data_and_not_fields(made_up):
    counts = json.dumps({f"word{n}": n for n in range(2_000)})
    sample = choose_mutants(made_up({"a.json": counts}), SAMPLE_SIZE)
    assert (len(sample.mutants) <= SAMPLE_SIZE + 4, sample.uncovered) == (True, [])


@pytest.mark.release
def test_one_unchecked_key_of_forty_is_found_and_a_stored_id_settles_it(make_task, any_engine):
    write = f"print(__import__('json').dumps(dict.fromkeys({KEYS}, 1)))"
    found = "__import__('json').load(open('out.json'))"
    files = {
        "instruction.md": "Write the totals to /app/out.json.",
        "solution/solve.sh": f'python -c "{write}" > out.json',
        "tests/test.sh": verifier(
            python(f"[*{found}] == {KEYS} and [*{found}.values()][:39] == [1] * 39")
        ),
    }
    path = make_task(files)
    [lead] = st.load(path).check(only=["mutants"]).findings
    assert "key_39 is wrong" in lead.message
    # The ID that the first release gives it under --all-mutants.
    (path / "seatrial.toml").write_text(
        '[[accept]]\nfinding = "mutant:836b789f"\nreason = "Free."\n'
    )
    assert st.load(path).check(only=["mutants"]).verdict == "pass"


@pytest.mark.slow
def test_more_parts_than_the_largest_sample_holds_cannot_pass(check_pair, monkeypatch):
    monkeypatch.setattr("seatrial.gate.checks.mutants.check.SAMPLE_SIZE", 1)
    monkeypatch.setattr("seatrial.gate.checks.mutants.sample.MAX_SAMPLE_SIZE", 2)
    pair = Pair("data", {"a.json": '{"a": 1, "b": 2, "c": 3}'}, "")
    result = check_pair(pair, pair.sound)
    assert (result.status, result.evidence[0].id) == ("skipped", "unseen:sample")
