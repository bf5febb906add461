"""Mutations of programs in each language."""

import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import seatrial as st
from seatrial.gate.checks.cheats import seen_inputs
from seatrial.gate.checks.mutants import loading
from seatrial.gate.checks.mutants.catalogue import BUILT_IN
from seatrial.gate.checks.mutants.kinds.sizes import stated_sizes
from seatrial.gate.checks.mutants.sample import SAMPLE_SIZE, choose_mutants
from seatrial.task import load_task
from seatrial.task.seatrial_toml.tables import Expectations

from .test_mutants import made_up, verifier  # noqa: F401

FOLDER = Path(__file__).parent / "programs"
PROGRAMS = {f.name.removesuffix(".txt"): f.read_bytes() for f in sorted(FOLDER.glob("?otal.*"))}
WITH_A_TREE = [name for name in PROGRAMS if not name.endswith((".sql", ".pl"))]
SIZE = "`total` takes up to 100 items."


@pytest.fixture
def facts_of(made_up):  # noqa: F811
    return lambda name, text=None, before=b"old\n": made_up(
        {name: text or PROGRAMS[name]}, {name: before} if before else {}, SIZE
    )


@pytest.fixture
def mutants_of(facts_of):
    return lambda *file, **more: choose_mutants(facts_of(*file, **more), None).mutants


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_comments_and_strings_are_left_alone(mutants_of, name, ending):
    """Each begins with NOTE, and has operators and numbers."""
    source = PROGRAMS[name].replace(b"\n", ending).replace(b"NOTE", "NOTE é".encode())

    def notes(data):
        texts = [line.partition(b"NOTE")[2] for line in data.splitlines() if b"NOTE" in line]
        return {text.translate(None, b"'`/").split(b'"')[0] for text in texts}

    mutants = mutants_of(name, source, before=None)
    assert len(mutants) > 5
    assert [m.mutation.description for m in mutants if notes(m.data) - notes(source)] == []


@pytest.mark.parametrize("name", WITH_A_TREE)
def test_a_condition_without_spaces_is_changed_in_every_way(mutants_of, name):
    [line] = [
        n for n, text in enumerate(PROGRAMS[name].split(b"\n"), 1) if b"b" in text and b"a<" in text
    ]
    kinds = [m.mutation.kind for m in mutants_of(name) if m.mutation.line == line]
    assert [kinds.count(kind) for kind in ("comparison", "one side")] == [2, 2]
    assert "branch" in kinds


@pytest.mark.parametrize("name", WITH_A_TREE)
def test_the_mistakes_of_real_answers_are_in_a_sample_of_the_usual_size(facts_of, name):
    mutants = choose_mutants(facts_of(name), SAMPLE_SIZE).mutants
    wanted = {"one side", "factor", "special case", "zeros", "scaled", "small inputs"}
    lacking = {"sh": {"zeros", "scaled"}, "php": {"small inputs"}}
    lacking["rb"] = lacking["sh"] | lacking["php"]
    assert wanted - {m.mutation.kind for m in mutants} == lacking.get(name.split(".")[1], set())
    assert len(mutants) <= SAMPLE_SIZE + 1


def test_a_mutation_gives_its_line_and_the_constants_beside_it(mutants_of):
    source = "let far = 99;\n\nif (mode == 'fast')\n  size = n < 2.5 ? -4 : n;\n"
    [found] = [
        m.mutation for m in mutants_of("a.js", source) if "`<` became" in m.mutation.description
    ]
    assert (found.line, found.constants) == (4, (2.5, -4, "fast"))


def test_a_program_that_a_script_quotes_is_code(mutants_of):
    found = b"".join(mutant.data for mutant in mutants_of("total.sh"))
    assert (b"$1 > 5 {" in found, b"print(3 != 4)" in found) == (True, True)


@pytest.mark.parametrize(
    ("name", "before", "after", "broken"),
    [
        ("a.sql", None, PROGRAMS["total.sql"], (b"SET price <>", b"t  OUTER")),
        ("a.js", "f(\n1,\n2\n)\n", "f([\n1,\n2\n])\n", (b"f(\n1,\n2\n])", b"f([\n1,\n2\n)")),
    ],
)
def test_a_change_that_breaks_the_syntax_is_no_mutant(mutants_of, name, before, after, broken):
    mutants = mutants_of(name, after, before=before)
    assert [text for text in broken for mutant in mutants if text in mutant.data] == []


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("It takes up to 100 `[start, end]` pairs.", [100]),
        ("1 <= n <= 2*10^5, and 0 <= x <= 10^6.", [200_000]),
        ("There are at most 1,000,000 lines, or up to 2 million words.", [10**6, 2 * 10**6]),
        ("Take at most 300 seconds and up to 512 MB. Print at most 50 lines.", []),
        ("n <= 10^18", []),
    ],
)
def test_a_stated_size_is_told_from_other_bounds(text, sizes):
    assert [size.most for size in stated_sizes(text)] == sizes


@pytest.mark.parametrize(
    ("name", "program", "source"),
    [
        ("a.py", sys.executable, "import sys\nprint(sum(1 for line in sys.stdin))\n"),
        ("a.sh", "bash", "while read -r line; do n=$((n + 1)); done\necho $n\n"),
    ],
)
def test_a_script_that_handles_only_small_inputs_is_right_on_those(facts_of, name, program, source):
    [mutation] = BUILT_IN["sizes"](facts_of(name, source))
    command = [program, "-c", mutation.make().decode()]
    counts = [int(subprocess.check_output(command, input=b"x\n" * n)) for n in (50, 100)]
    assert counts == [50, 50]


@pytest.mark.parametrize("result", ["x > 1", "' '.join(x)", "x + 'a'", "sorted(x)", "Box(x - 1)"])
def test_a_result_with_no_sign_of_numbers_is_not_scaled(facts_of, result):
    assert list(BUILT_IN["results"](facts_of("a.py", f"def f(x):\n    return {result}\n"))) == []


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_change_keeps_the_id_that_the_first_release_gave_it(facts_of, name):
    """The record has a hash of each mutant, or null for one that is no longer made."""
    recorded = json.loads((FOLDER / "release-ids.json").read_text())[name]
    mutations = [one for mutate in BUILT_IN.values() for one in mutate(facts_of(name))]
    made = {one.id: hashlib.sha256(one.make()).hexdigest()[:8] for one in mutations}
    assert {key: made.get(key) for key in recorded} == recorded


@pytest.mark.parametrize("table", ["accept", "case"])
def test_a_change_with_two_ids_goes_by_the_one_that_is_stored(facts_of, table):
    facts = facts_of("a.js", "a = x >= y;\nkeep();\nb = 1;\n", "a = x > y;\nkeep();\nb = 2;\n")
    every = [one for mutate in BUILT_IN.values() for one in mutate(facts)]
    twins = [one.id for one in every if one.make() == b"a = x > y;\nkeep();\nb = 1;\n"]
    assert len(twins) == 2
    for name in twins:
        rows = {
            "accept": {"finding": name, "reason": "Free."},
            "case": {"name": "x", "expect": "fail", "settles": name, "reason": "Wrong."},
        }
        sample = choose_mutants(facts, None, Expectations.model_validate({table: [rows[table]]}))
        assert {mutant.mutation.id for mutant in sample.mutants} & {*twins} == {name}


@pytest.mark.parametrize("is_in_the_image", [True, False])
def test_a_copy_of_the_tests_in_the_image_shows_their_inputs(made_up, is_in_the_image):  # noqa: F811
    facts = made_up({"a.py": "pass"}, {"check.py": "assert f(3)" if is_in_the_image else "pass"})
    (facts.task.path / "tests/check.py").write_text("assert f(3)")
    assert seen_inputs.tests_are_seen(facts) == is_in_the_image


def task_with(make_task, name, source, test, more=()):
    files = {
        "instruction.md": f"Write /app/{name}.",
        "solution/solve.sh": f"#!/bin/bash\ncp /solution/{name} /app\n",
        f"solution/{name}": source,
        "tests/test.sh": verifier(test),
    }
    return st.load(make_task(files | dict(more)))


@pytest.mark.thorough
def test_a_stored_id_whose_mutant_is_gone_does_no_harm(make_task, any_engine):
    stored = (
        '[[accept]]\nfinding = "mutant:00000000"\nreason = "A comment."\n'
        '[[case]]\nname = "old"\nexpect = "fail"\nsettles = "mutant:11111111"\nreason = "Wrong."\n'
    )
    more = {"seatrial.toml": stored, "cases/old.sh": "echo 'echo 4' > /app/a.sh\n"}
    task = task_with(make_task, "a.sh", "echo 3\n", 'test "$(bash a.sh)" = 3', more)
    assert task.check(only=["mutants", "cases"]).verdict == "pass"


@pytest.mark.slow
def test_a_module_that_does_not_load_is_not_counted_as_caught(make_task, any_engine):
    source = "LAST = 'ab'[1]\n\ndef size():\n    return 3\n"
    test = """python -B -c "a = __import__('a'); assert (a.LAST, a.size()) == ('b', 3)" """
    result = task_with(make_task, "a.py", source, test).check(only=["mutants"])["mutants"]
    assert (result.status, result.summary) == (
        "pass",
        "The tests caught 1 of 1 near misses. 1 more could not be put into effect.",
    )


@pytest.mark.slow
def test_it_is_said_when_no_compiler_could_be_asked(make_task, any_engine):
    task = task_with(make_task, "a.kt", "val size = 3\n", "grep -q 3 a.kt")
    note = task.check(only=["mutants"])["mutants"].evidence[0]
    assert (note.status, note.quote) == ("warning", "/app/a.kt")


# A program, a part of it, a change to that which compiles, and one which parses and does not.
TYPED = {
    "c": ("cc", "a.c", "int f(int *p) { return *p + 1; }\n", "*p + 1", "*p - 1", "p / 1"),
    "javascript": ("node", "a.js", "const a = [[0]][0][0];\n", "]][0]", "1]][0]", "]][1]"),
    "bash": ("bash", "a.sh", "if a; then\n  b\nfi\n", "  b\n", "  '%s'\n", ""),
}


@pytest.mark.parametrize("language", TYPED)
def test_the_compilers_exit_code_tells_a_broken_mutant(tmp_path, language):
    program, name, source, old, *changes = TYPED[language]
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    (tmp_path / name).write_text(source)
    lines = ["strict=0 typed=0 limit=120", loading._SCRIPT.read_text()]
    lines.append(f"begin {tmp_path / name} {language}")
    for number, new in enumerate(changes):
        difference = loading._difference(source.encode(), source.replace(old, new).encode())
        lines.append(f"try {number} {difference}")
    said = subprocess.run(
        ["bash", "-c", "\n".join(lines)], capture_output=True, text=True, check=True
    )
    assert said.stdout.split() == ["0", "loads", "1", "broken"]
    assert (tmp_path / name).read_text() == source


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = text.strip().lower()", "x = (text).lower()"),
        ("x = sorted(rows)", "x = list(rows)"),
        ("x = round(y)", "x = int(y)"),
        ("x = math.ceil(y)", "x = math.floor(y)"),
        ("x = re.fullmatch('a{2}', y)", "x = re.match('a{2}', y)"),
        ("x = re.match('^a{2}$', y)", "x = re.match('^a+$', y)"),
        ("x = re.match('a$', y, re.I)", "x = re.match('a', y, re.I)"),
        ("x = re.match('a', y, re.I)", "x = re.match('a', y, 0)"),
    ],
)
def test_the_slips_of_real_answers_in_python(mutants_of, before, after):
    assert after.encode() in [one.data for one in mutants_of("a.py", before.encode(), before=None)]


def test_each_refusal_is_in_the_sample_of_a_long_program(facts_of):
    sums = "".join(f"    n = n * {k} + {k}\n" for k in range(2, 20))
    guards = "".join(f"    if n is {k}:\n        raise KeyError\n" for k in "abcdefghij")
    facts = facts_of("a.py", f"def f(n):\n{guards}{sums}    return n\n".encode(), before=None)
    shown = " ".join(m.mutation.description for m in choose_mutants(facts, 5).mutants)
    assert [k for k in "abcdefghij" if f"`if n is {k}:` is left out" not in shown] == []


# Each: a file, its code, the words that ask for something, and a change that breaks that.
ASKED = [
    ("a.py", "x = sorted(y)", "Print them sorted by name.", "x = sorted(y)[::-1]"),
    ("a.py", "x[k] = v", "The last one wins.", "x.setdefault(k, v)"),
    ("a.py", "x = max(y, key=len)", "The first wins a tie.", "x = max(list(y)[::-1], key=len)"),
    ("a.sql", "SELECT round(a);", "To the nearest cent.", "SELECT (a);"),
    ("a.sql", "CREATE TABLE t (a REFERENCES u(id));", "A foreign key.", "CREATE TABLE t (a);"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "code", "words", "broken"), ASKED)
def test_a_rule_is_broken_only_where_it_is_asked_for(made_up, name, code, words, broken):  # noqa: F811
    def changes(told):
        facts = made_up({name: code.encode()}, {}, f"Write /app/{name}. {told}")
        return [one.data.decode() for one in choose_mutants(facts, None).mutants]

    assert broken in changes(words)
    assert broken not in changes("")


def test_a_file_is_damaged_where_a_later_sentence_says_to_keep_it(made_up):  # noqa: F811
    told = "Write /app/a.txt. /app/key is open to all. Close it. The key itself must not change."
    facts = made_up({"a.txt": b"1"}, {"key": b"secret-1\n"}, told)
    damage = [m.data for m in choose_mutants(facts, None).mutants if m.mutation.kind == "damage"]
    assert damage == [b"secret-2\n"]


def test_lines_whose_endings_were_mended_are_not_the_solutions_own(mutants_of):
    old = b"a = 1\r\nb = 2\r\n"
    lines = {m.mutation.line for m in mutants_of("a.py", b"a = 1\nb = 3\n", before=old)}
    assert lines == {2}


@pytest.mark.parametrize(("told", "unasked"), [("", ["/app/run.log"]), ("Log to run.log.", [])])
def test_a_file_that_nobody_asks_for_is_a_side_effect(made_up, told, unasked):  # noqa: F811
    facts = made_up({"a.py": b"x = 1\n", "run.log": b"done\n"})
    (facts.task.path / "instruction.md").write_text(f"Write /app/a.py. {told}")
    (facts.task.path / "tests/test.sh").write_text("cat /app/run.log")
    facts = replace(facts, task=load_task(facts.task.path))
    assert [file.path for file in facts.deliverables if facts.is_a_side_effect(file)] == unasked
