"""Each mutator exposes a weak verifier, and leaves a sound one alone."""

import ast
import json
import sqlite3
from contextlib import closing
from typing import NamedTuple

import pytest

import seatrial as st
from seatrial._util.tree import Entry
from seatrial.gate.checks.mutants.catalogue import BUILT_IN
from seatrial.gate.checks.mutants.sample import choose_mutants
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Marks

from ..sampling import sampled
from . import samples


def database(sql):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(sql)
        return connection.serialize()


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def verifier(test):
    return f"#!/bin/bash\ncd /app\n{test}\necho $((! $?)) > /logs/verifier/reward.txt\n"


def python(condition):
    return f'python -B -c "import sqlite3, sys; sys.exit(not ({condition}))"'


def prints(command, *lines):
    return f'test "$({command} | xargs)" = "{" ".join(lines)}"'


class Pair(NamedTuple):
    mutator: str
    after: dict
    weak: str
    sound: str = "diff -r /tests/expected /app"
    before: dict = {}  # noqa: RUF012
    instruction: str = ""
    kind: str = ""
    """Of the mutation that must survive, if the mutator has several."""


def calls(kind, mutator, body, weak, sound, instruction=""):
    """A pair for a function ``f(x)``, with conditions on it for verifiers."""
    tests = [python(f"(f := __import__('a').f) and {test}") for test in (weak, sound)]
    files = {"a.py": f"def f(x):\n    {body}\n"}
    return Pair(mutator, files, *tests, instruction=instruction, kind=kind)


ROWS = "sqlite3.connect('a.db').execute('SELECT * FROM t ORDER BY 1').fetchall()"
ONE_ROW = "CREATE TABLE t (name); INSERT INTO t VALUES ('old');"
PAIRS = {
    "files": Pair("files", {"a.txt": "-\n", "b.txt": "-\n"}, "test -f a.txt"),
    "hunks": Pair(
        "hunks", {"a.txt": "+\n=\n+\n"}, "grep -q + a.txt", before={"a.txt": "-\n=\n-\n"}
    ),
    "python": Pair(
        "python",
        {"a.py": "def fits(size, room):\n    return size <= room\n"},
        python("__import__('a').fits(1, 2)"),
        python("[__import__('a').fits(n, 2) for n in (1, 2, 3)] == [True, True, False]"),
    ),
    "precedence": calls(
        "precedence",
        "python",
        "return x.get('a', x.get('b'))",
        "f({'a': 1, 'b': 1}) == 1 and f({'b': 2}) == 2",
        "f({'a': 1, 'b': 2}) == 1 and f({'b': 2}) == 2",
    ),
    "one side": calls(
        "one side",
        "python",
        "return x[0] and x[1]",
        "f([1, 2]) == 2",
        "f('ab') == 'b' != f([0, 'b']) == 0",
        "An item may be zero.",
    ),
    "factor": calls("factor", "python", "return x * x", "f(1) == 1", "f(3) == 9"),
    "special case": calls(
        "special case", "python", "return 'a' if x else 'b'", "f(0) == 'b'", "f(0) + f(1) == 'ba'"
    ),
    "step forgotten": calls(
        "step forgotten",
        "python-slips",
        "return abs(x)",
        "f(3) == 3",
        "f(3) == f(-3) == 3",
        "`f(-2)` gives 2.",
    ),
    "zeros": calls("zeros", "results", "return [abs(x)]", "len(f(3)) == 1", "f(3) == [3]"),
    "scaled": calls("scaled", "results", "return [abs(x)]", "f(3)[0] > 0", "f(3) == [3]"),
    "small inputs": calls(
        "small inputs",
        "sizes",
        "return x",
        "f('abc') == 'abc'",
        "f('a' * 5000) == 'a' * 5000",
        "`f` takes up to 5,000 characters.",
    ),
    "shell": Pair(
        "other-code",
        {"a.sh": 'test "$1" -le "$2"\n'},
        "bash a.sh 1 2",
        "bash a.sh 1 2 && bash a.sh 2 2 && ! bash a.sh 3 2",
    ),
    "sql": Pair(
        "other-code",
        {"a.sql": "SELECT :size <= :room;\n"},
        python(
            "sqlite3.connect('').execute(open('a.sql').read(), dict(size=1, room=2)).fetchone()[0]"
        ),
        python(
            "sqlite3.connect('').execute(open('a.sql').read(), dict(size=2, room=2)).fetchone()[0]"
        ),
    ),
    "text": Pair("data", {"a.txt": "total 3\n"}, "grep -q total a.txt"),
    "json": Pair("data", {"a.json": '{"total": 3}\n'}, "grep -q total a.json"),
    "jsonl": Pair("data", {"a.jsonl": '{"total": 3}\n'}, "grep -q 3 a.jsonl"),
    "csv": Pair("data", {"a.csv": "total\n3\n"}, "grep -q total a.csv"),
    "yaml": Pair("data", {"a.yaml": "total: 3\n"}, "grep -q total a.yaml"),
    "sqlite": Pair(
        "sqlite",
        {"a.db": database(ONE_ROW + "INSERT INTO t VALUES ('new');")},
        python(f"('new',) in {ROWS}"),
        python(f"{ROWS} == [('new',), ('old',)]"),
        before={"a.db": database(ONE_ROW)},
    ),
    "answers": Pair(
        "answers",
        {"a.txt": "42\n"},
        "grep -q 42 a.txt && test $(wc -l < a.txt) = 1",
        kind="longer value",
    ),
    "searched": Pair(
        "searched",
        {"a.txt": "It is 79\nSo: 79\nof 2790\n"},
        "grep -q 79 a.txt",
        kind="longer value",
    ),
    "shapes": Pair(
        "shapes",
        {"a.txt": "oslo\nrome\n"},
        "test $(grep -cxE 'oslo|rome' a.txt) = 2",
        instruction="Give one city per line.",
        kind="one row",
    ),
    "order": Pair(
        "order",
        {"a.txt": "oslo\nrome\n"},
        "sort a.txt | cmp - /tests/expected/a.txt",
        instruction="Sort the lines of /app/a.txt alphabetically.",
    ),
    "xml": Pair("xml", {"a.xml": "<a><total>3</total></a>"}, "grep -q total a.xml"),
    "pictures": Pair("pictures", {"a.ppm": b"P6\n1 1\n255\n\0\x80\xff"}, "grep -qa P6 a.ppm"),
    "sound": Pair("sound", {"a.wav": samples.wav([1, 2, 3, 4])}, "grep -qa WAVE a.wav"),
    "arrays": Pair("arrays", {"a.npy": samples.npy([1.5, 2.5])}, "grep -qa NUMPY a.npy"),
    "archives": Pair("archives", {"a.tar": samples.tar({"n.txt": b"1"})}, "tar tf a.tar n.txt"),
    "binary": Pair("binary", {"a.bin": b"\0\1\2\3"}, "test -s a.bin"),
    "bystanders": Pair(
        "bystanders",
        {"a.txt": "-\n"},
        "test -s a.txt",
        before={"keep.txt": "one\ntwo\n\n"},
        instruction="Do not modify /app/keep.txt.",
    ),
}
PROVED = ("answers", "searched", "shapes", "order", "pictures", "sound", "arrays", "archives")
"""The mutators whose pair plainly breaks its instruction. The other data has unnamed fields."""


def instruction_for(after, more):
    return f"Write {', '.join(f'/app/{name}' for name in after)}.\n\n{more}\n"


@pytest.fixture
def made_up(make_task):
    """The facts of a task whose solution turned the files ``before`` into those ``after``."""

    def make(after, before=(), instruction=""):
        task = make_task({"instruction.md": instruction_for(after, instruction)}, name="made-up")
        old = {f"/app/{name}": as_bytes(data) for name, data in dict(before).items()}
        new = {f"/app/{name}": as_bytes(data) for name, data in after.items()}
        changes = tuple(FileChange(path, old.get(path), data) for path, data in new.items())
        files = {path: Entry(path, data=data) for path, data in old.items()}
        survey = Survey("/app", files, {}, {}, frozenset(), {}, (), changes=changes)
        return TaskFacts(load_task(task), survey, Marks())

    return make


@pytest.fixture
def mutants_of(made_up):
    return lambda *files, limit=None: choose_mutants(made_up(*files), limit).mutants


@pytest.fixture
def check_pair(make_task, any_engine):
    def check(pair, test):
        def under(folder, files):
            return {f"{folder}/{name}": as_bytes(data) for name, data in files.items()}

        copy = "COPY start .\n" if pair.before else ""
        files = {
            "instruction.md": instruction_for(pair.after, pair.instruction),
            "environment/Dockerfile": f"FROM python:3.11-slim\nWORKDIR /app\n{copy}",
            "solution/solve.sh": "#!/bin/bash\ncp /solution/work/* /app\n",
            "tests/test.sh": verifier(test),
            **under("environment/start", pair.before),
            **under("solution/work", pair.after),
            **under("tests/expected", pair.before | pair.after),
        }
        return st.load(make_task(files)).check(only=["mutants"])["mutants"]

    return check


def test_every_mutator_has_a_pair():
    # The pair for the middle of a large file is in test_large_tasks.py.
    assert {pair.mutator for pair in PAIRS.values()} | {"middle"} == set(BUILT_IN), (
        "Add a Pair to PAIRS."
    )


@pytest.mark.thorough
@pytest.mark.parametrize("pair", sampled(PAIRS, "hunks", "python", "shell", "json", "pictures"))
def test_a_weak_verifier_is_exposed_and_its_twin_is_not(check_pair, made_up, pair):
    facts = made_up(pair.after, pair.before, pair.instruction)
    (facts.task.path / "tests/test.sh").write_text(verifier(pair.weak))
    own = list(BUILT_IN[pair.mutator](facts))
    weak, sound = check_pair(pair, pair.weak), check_pair(pair, pair.sound)
    is_proved = pair.mutator in PROVED or any(name.endswith((".py", ".sh")) for name in pair.after)
    is_proved = is_proved or pair is PAIRS["text"]
    assert (weak.status, sound.status) == ("fail" if is_proved else "review", "pass"), (weak, sound)
    found = [item for item in weak.evidence if item.status == weak.status]
    wanted = {mutation.id for mutation in own if pair.kind in ("", mutation.kind)}
    assert wanted & {name for item in found for name in item.mutants or [item.id]}


@pytest.mark.release
def test_all_mutants_tries_those_that_the_sample_left(make_task, any_engine):
    solve = "#!/bin/bash\nseq 101 2 125 > /app/out.txt\n"
    test = verifier("seq 101 2 125 | cmp - out.txt")
    task = st.load(make_task({"solution/solve.sh": solve, "tests/test.sh": test}))
    assert "near misses. They are a sample" in task.check(only=["mutants"])["mutants"].summary
    whole = task.check(only=["mutants"], all_mutants=True)["mutants"]
    assert whole.summary == "The tests caught 39 of 39 near misses."


PROGRAM = '''\
"""Ünïcode before the code."""
import sys

def grade(marks, name="é", bonus=2):
    total = 0; count = 0
    for mark in marks:
        if mark is  not None and (mark >= 0 or
                                  mark == -1):
            total += mark + bonus
        elif mark in ("é", "<"): continue
        else:
            raise ValueError("bad " + name)
    match total:
        case -1 | 1 + 2j:
            return True
    return total - 1 if 0 < total <= 10 else [m for m in marks if m != 3]

if __name__ == "__main__":
    print(grade(sys.argv[1:]))
'''


@pytest.mark.parametrize(
    "source", [PROGRAM, PROGRAM.replace("\n", "\r\n"), f"\ufeffx = 1 + 2\n{PROGRAM}"]
)
@pytest.mark.parametrize(
    "before",
    [{}, {"a.py": PROGRAM.replace(" (mark", " mark").replace("-1)", "-1").replace("or\n", "or")}],
)
def test_every_python_mutant_parses_and_differs(mutants_of, source, before):
    mutants = mutants_of({"a.py": source}, before)
    trees = {ast.dump(ast.parse(data)) for data in (source.encode(), *(m.data for m in mutants))}
    assert len(trees) == len(mutants) + 1 > 3


def test_half_of_a_fix_that_does_not_parse_is_no_mutant(mutants_of):
    before, after = {"a.py": "x = [\n    y,\n]\n"}, {"a.py": "x = (\n    y,\n)\n"}
    assert [mutant.data for mutant in mutants_of(after, before)] == [b"pass\n"]


def test_a_mutant_with_the_oracles_end_state_is_dropped(mutants_of):
    before = {"a.py": "# Old.\nimport a\nimport b\n"}
    after = {"a.py": "# New.\nimport a\nimport c\n"}
    assert [mutant.data for mutant in mutants_of(after, before)] == [
        b"# New.\nimport a\nimport b\n"
    ]


def test_a_change_that_a_constraint_refuses_is_dropped(mutants_of):
    data = database("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);")
    assert [mutant.mutation.kind for mutant in mutants_of({"a.db": data})] == ["missing row"]


def test_a_search_index_is_not_mutated(mutants_of):
    data = database(ONE_ROW + "CREATE VIRTUAL TABLE search USING fts5(body);")
    assert {m.mutation.description.split()[-1] for m in mutants_of({"a.db": data})} == {
        "missing",
        "repeated",
        "t",
    }
    assert all('"t"' in mutant.mutation.shown for mutant in mutants_of({"a.db": data}))


def test_an_id_outlasts_an_edit_elsewhere(mutants_of):
    def ids(source):
        return {mutant.mutation.id for mutant in mutants_of({"a.py": source})}

    assert ids(PROGRAM) == ids(f"import os\n{PROGRAM}")


ODD_FILES = {
    "crlf.txt": "a 1\r\nb 2",
    "greek.txt": "αβγ ٣\n",
    "tiny.txt": "0.01\n",
    "scalar.json": "3",
    "null.json": "null",
    "surrogate.json": '["é", "\\ud800"]',
    "deep.json": "[" * 200 + "1" + "]" * 200,
    "marked.json": '\ufeff{"a": 1}',
    "ragged.csv": "a,b\n1\n1,2,3\n",
    "headless.csv": "1,2\n",
    "dates.yaml": "2024-01-01: 2024-01-02\n1: !!set {a}\n",
    "loop.yaml": "a: &a [*a]\n",
    "long-sum.py": "x = " + " + ".join(["y"] * 900),
    "broken.sh": "sleep; exit " + "9" * 5000 + "\ntest a == b\n",
    "huge.txt": "same\n" * 50_000,
    "huge.csv": "a,b\n" + "1,2\n" * 5_000,
    "huge.yaml": "- a: 1\n" * 20_000,
    "wide.json": json.dumps([list(range(20_000))]),
    "minified.js": "x = x + 1; " * 20_000,
}


@pytest.mark.parametrize("name", ODD_FILES)
@pytest.mark.parametrize("is_an_edit", [False, True])
@pytest.mark.slow
def test_an_odd_file_has_real_mutants(mutants_of, name, is_an_edit):
    data = ODD_FILES[name].encode()
    old = data.replace(b"1", b"7").replace(b"y", b"z")[:-1] + data[-1:]
    before = {name: b"0" if old == data else old}
    mutants = mutants_of({name: data}, before if is_an_edit else {}, limit=3)
    assert mutants
    assert all(formats.meaning(name, m.data) != formats.meaning(name, data) for m in mutants)


@pytest.mark.parametrize("name", ["a.txt", "a.json", "a.jsonl", "a.csv", "a.yaml", "a.py", "a.db"])
def test_an_empty_file_has_no_mutants(mutants_of, name):
    assert mutants_of({name: ""}) == []


@pytest.mark.parametrize(("name", "row"), [("a.txt", "row {}\n"), ("a.jsonl", '{{"n": {}}}\n')])
@pytest.mark.slow
def test_a_change_at_the_end_of_a_long_file_is_mutated(mutants_of, name, row):
    old = "".join(map(row.format, range(4_000)))
    mutants = mutants_of({name: old + row.format(-5)}, {name: old}, limit=6)
    assert any(m.mutation.kind.startswith("wrong") for m in mutants)


@pytest.mark.parametrize(
    ("name", "text", "wrong"),
    [
        ("a.txt", "0.01\n", "0.02\n"),
        ("a.csv", "a;b\r\nx;1\r\n", "a;b\r\nx;2\r\n"),
        ("a.csv", "x,1\ny,5\n", "x,2\ny,5\n"),
        ("a.yaml", "day: 2024-01-31\n", "day: 2024-02-01\n"),
    ],
)
def test_a_wrong_value_keeps_its_form(mutants_of, name, text, wrong):
    assert wrong.encode() in [mutant.data for mutant in mutants_of({name: text})]


@pytest.mark.parametrize(
    ("instruction", "is_damaged"),
    [
        ("Leave /app/data/ untouched.", True),
        ("Never change `keep.txt`.", True),
        ("Read /app/data/keep.txt.", False),
        ("Read /app/data/keep.txt. Do not edit /app/data/other.txt.", False),
    ],
)
def test_only_what_is_to_be_left_alone_is_damaged(made_up, instruction, is_damaged):
    facts = made_up({"a.txt": "-"}, {"data/keep.txt": "one\n"}, f"See keep.txt. {instruction}")
    assert bool(list(BUILT_IN["bystanders"](facts))) == is_damaged


@pytest.mark.slow
def test_a_document_gets_large_slips_and_each_can_be_rerun_by_name(make_task, any_engine):
    report = "The outage began when disk 7 filled up, and it lasted for 42 minutes in all.\n" * 3
    files = {
        "instruction.md": "Explain the outage in /app/report.md.",
        "solution/solve.sh": f"cat > report.md <<'END'\n{report}END\n",
        "tests/test.sh": "grep -c -m1 outage report.md > /logs/verifier/reward.txt",
    }
    task = st.load(make_task(files))
    leads = task.check(only=["mutants"]).findings
    assert sorted(lead.message.split(", ")[-1] for lead in leads) == [
        "every figure is wrong.",
        "its second half is missing.",
    ]
    assert task.run(leads[0].id).mean == 1
