"""Which changes are planned for a solution's work, and which would not leave it right."""

# ruff: noqa: E501 (The tables are easier to read with a case on each line.)

import hashlib
import json

import pytest

from seatrial._util.tree import Entry
from seatrial.gate.checks.variants import copies, looser_python, looser_shell
from seatrial.gate.checks.variants.check import _sought
from seatrial.gate.checks.variants.demand import Demand
from seatrial.gate.checks.variants.swap import Swap
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.gate.repairs.patch import Patch
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Marks

LOADS = "import json\nout = json.load(open('/app/out.json'))\n"
RUNS = "import subprocess\nr = subprocess.run(['python', '/app/a.py'], capture_output=True)\n"
ROWS = "name,pts\nbo,2\nal,5\nbo,3\n"


@pytest.fixture
def texts_of(make_task):
    def make(instruction, work, test="", *, given=(), solution=None, mode=0o644):
        """By default, the solution spells out its work."""
        work = {n if n[0] == "/" else f"/app/{n}": text for n, text in work.items()}
        spelled = "".join(f"cat > {path} <<'END'\n{text}\nEND\n" for path, text in work.items())
        is_shell = test.startswith("#!")
        files = {
            "instruction.md": instruction,
            "solution/solve.sh": f"#!/bin/bash\n{solution or spelled}\n".encode(),
            "tests/test.sh": test.encode() if is_shell else "#!/bin/bash\npython /tests/check.py\n",
            "tests/check.py": None if is_shell else test.encode(),
        }
        inputs = {f"/app/{n}": Entry(f"/app/{n}", data=t.encode()) for n, t in dict(given).items()}
        changes = tuple(FileChange(path, None, text.encode(), mode) for path, text in work.items())
        survey = Survey("/app", inputs, {}, {}, frozenset(), {}, (), changes=changes)
        return TaskTexts(TaskFacts(load_task(make_task(files)), survey, Marks()))

    return make


def planned(texts):
    return {one.id: one for one in _sought(texts) if isinstance(one, Demand)}


def data(value):
    return {"out.json": json.dumps(value)}


def program(text):
    return {"a.py": text}


# The ID, an instruction that leaves it open, words that close it, the work and the test.
OPEN = [
    ("unstated-key:n_rows", "Count the rows into /app/out.json.", "Use `n_rows`.", data({"n_rows": 3}), LOADS + "assert out['n_rows'] == 3"),
    ("unstated-key:amt", "Write each sum to /app/o.csv.", "The header is who,amt.", {"o.csv": "who,amt\nal,1\n"}, "#!/bin/bash\nhead -1 /app/o.csv | grep -q amt"),
    ("unstated-key:verdict", "/app/a.py must print JSON.", 'As {"verdict": 1}.', program("print({'verdict': 1})\n"), RUNS + "assert eval(r.stdout)['verdict']"),
    ("unstated-value:ok", "Write /app/out.json with a `status`.", "It is `ok`.", data({"status": "ok"}), LOADS + "assert out['status'] == 'ok'"),
    ("unstated-value:kg", "Write /app/out.json with `mass` and `unit` (a string).", "Weigh in kg.", data({"mass": 2, "unit": "kg"}), LOADS + "assert out['unit'] == 'kg'"),
    ("unstated-value:GBP", "Write /app/out.json with `currency`: the currency that they are in.", "It is GBP.", data({"currency": "GBP"}), LOADS + "assert out['currency'] == 'GBP'"),
    ("unstated-value:daily", "Write /app/out.json with `tag`, a short free text.", "Use daily.", data({"tag": "daily"}), LOADS + "assert out['tag'] == 'daily'"),
    ("variant:number-form", "Write the mean to /app/r.txt.", "Give one decimal.", {"r.txt": "4.0\n"}, ""),
    ("variant:number-form", "Write `total`, a number, to /app/out.json.", "It is an integer.", data({"total": 4}), LOADS),
    ("unstated-value:3", "Write /app/out.json with a `version`.", "It is 3.", data({"version": 3}), LOADS + "assert out['version'] == 3"),
    ("unstated-value:exit-4", "/app/a.py must exit non-zero.", "Use the status 4.", program("import sys\nsys.exit(4)\n"), RUNS + "assert r.returncode == 4"),
    ("unstated-value:KeyError", "`f` in /app/a.py must raise an error.", "Raise KeyError.", program("def f():\n    raise KeyError\n"), "with raises(KeyError):\n    f()"),
    ("unstated-name:_seen", "Write a class `Bag` in /app/a.py.", "Keep `_seen`.", program("class Bag:\n    def __init__(self):\n        self._seen = 1\n"), "from a import Bag\nassert Bag()._seen"),
    ("unstated-name:tidyUp", "Write /app/a.js, to trim text.", "Export tidyUp.", {"a.js": "exports.tidyUp = (s) => s.trim();\n"}, "#!/bin/bash\nnode -e 'require(\"/app/a.js\").tidyUp(\"a\")'"),
    ("unstated-name:by_day", "Write /app/a.sql, to index the days.", "Call it by_day.", {"a.sql": "CREATE INDEX by_day ON t(d);\n"}, "open('/app/a.sql')\nassert 'by_day' in indexes"),
    ("unstated-name:timed", "Add timed logs to /app/site.conf.", "Name the format `timed`.", {"site.conf": "log_format timed '$t';\naccess_log a timed;\n"}, "assert 'timed' in open('/app/site.conf').read()"),
    ("unstated-message:no such sheet", "/app/a.py must complain of a bad name.", "Say no such sheet.", program("raise SystemExit('No such sheet')\n"), RUNS + "assert b'no such sheet' in r.stderr.lower()"),
    ("unstated-message:Grand total", "Write the sum to /app/r.txt.", "Label it Grand total.", {"r.txt": "Grand total: 9\n"}, "#!/bin/bash\ngrep -q 'Grand total: 9' /app/r.txt"),
    ("unstated-path:/app/tally.txt", "Save the tally in a file.", "It is tally.txt.", {"tally.txt": "3\n"}, "open('/app/tally.txt')"),
    ("unstated-path:/app/reports/a.txt", "Save it as a.txt.", "Put it in reports/.", {"reports/a.txt": "3\n"}, "open('/app/reports/a.txt')"),
    ("unstated-path:/var/log/shop/hits.log", "Log each request.", "Use hits.log.", {"/var/log/shop/hits.log": "GET\n"}, "open('/var/log/shop/hits.log')"),
    ("source-search:heapq", "Write /app/a.py, to print the least.", "Use heapq.", program("import heapq\nprint(heapq.nsmallest(1, [2]))\n"), "assert 'heapq' in open('/app/a.py').read()"),
    ("variant:size", "Write /app/a.py.", "Keep it under 20 lines.", program("print(1)\n"), "import os\nassert os.path.getsize('/app/a.py') < 200"),
    ("variant:result-order", "List the `names` in /app/out.json.", "Sort them.", data({"names": ["al", "bo"]}), LOADS),
    ("variant:result-order", "Clean the rows first. List the `names` in /app/out.json.", "Put the oldest first.", data({"names": ["al", "bo"]}), LOADS),
    ("variant:result-order", "Write /app/out.json. `best` has names, highest first. `rest` has the others.", "Sort `rest`.", data({"best": ["cy", "di"], "rest": ["al", "bo"]}), LOADS),
    ("variant:result-order", "Write `twins(xs)` in /app/a.py.", "Give them in ascending order.", program("def twins(xs):\n    return sorted(set(xs))\n"), ""),
    ("variant:number-form", "Write the `mean` to /app/out.json.", "It is a float.", data({"mean": 4.0}), LOADS),
    ("variant:last-digit", "Write the `mean` to /app/out.json.", "It must be exact.", data({"mean": 1 / 3}), LOADS),
    ("variant:estimate", "Fit the peak with /app/a.py, into /app/out.json.", "Be within 1%.", {**data({"x": 1.23456}), **program("curve_fit(f, x, y)\n")}, LOADS),
    ("variant:unrounded", "/app/a.py must print the mean.", "Round it.", program("import sys\nprint(round(1 / 3, 2))\n"), RUNS),
    ("variant:rounding", "/app/a.py must print the mean, rounded.", "Round half to even.", program("import sys\nprint(round(2.5))\n"), RUNS),
    ("variant:truth-words", "Turn caching on in /app/c.yaml.", "Write `cache: yes`.", {"c.yaml": "cache: yes\n"}, ""),
    ("variant:unlabelled", "Put the key's owner and expiry in /app/r.txt.", "Write `owner=NAME`.", {"r.txt": "owner=al\nnotAfter=2031\n"}, "assert 'owner' in open('/app/r.txt').read()"),
    ("variant:xml-declaration", "Write /app/a.xml.", "Start with a declaration.", {"a.xml": "<?xml version='1.0'?>\n<a/>\n"}, ""),
    ("unstated-message:parts", "`f(parts)` in /app/a.py raises ValueError.", "Its message names them.", program("def f(parts):\n    raise ValueError('no parts')\n"), "with raises(ValueError, match='parts'):\n    f([])"),
    ("variant:csv-quoting", "Write /app/o.csv.", "Use no quotes.", {"o.csv": "who,n\nal,1\n"}, ""),
    ("variant:extra-field", "Write `n` to /app/out.json.", "Add no other keys.", data({"n": 1}), LOADS),
    ("variant:logging", "Write /app/a.py.", "Keep stderr empty.", program("def f():\n    return 1\n"), RUNS),
    ("variant:own-tests", "Write /app/a.py.", "Add no other files.", program("x = 1\n"), "import os\nos.listdir('/app')"),
    ("variant:build-product", "Write /app/a.c.", "Clean up afterwards.", {"a.c": "int x;\n"}, "import os\nos.listdir('/app')"),
]  # fmt: skip


@pytest.mark.parametrize(("subject", "is_tried"), [("an item", True), ("an HTTP reply", False)])
def test_a_phrase_of_http_is_known_only_in_a_task_about_it(texts_of, subject, is_tried):
    work = program("def f():\n    raise ValueError('not found')\n")
    test = "with raises(ValueError, match='not found'):\n    f()"
    texts = texts_of(f"`f` in /app/a.py raises ValueError for {subject} with no body.", work, test)
    assert ("unstated-message:not found" in planned(texts)) is is_tried


@pytest.mark.parametrize(("name", "asked", "closing", "work", "test"), OPEN)
def test_it_is_tried_unless_the_instruction_fixes_it(texts_of, name, asked, closing, work, test):
    demand = planned(texts_of(asked, work, test))[name]
    assert name not in planned(texts_of(f"{asked} {closing}", work, test))
    assert name not in planned(texts_of(f"{asked} {demand.sentence}", work, test))


NO_DEMANDS = [
    ("Write the `capital` of France to /app/out.json.", data({"capital": "Paris"}), LOADS + "assert out['capital'] == 'Paris'", {}),
    ("Write /app/out.json with `currency`, that of Japan.", data({"currency": "JPY"}), LOADS + "assert out['currency'] == 'JPY'", {}),
    ("Write /app/out.json with `metal`, an element that is liquid.", data({"metal": "mercury"}), LOADS + "assert out['metal'] == 'mercury'", {}),
    ("Which planet is largest? Write /app/out.json with `planet`.", data({"planet": "Jupiter"}), LOADS + "assert out['planet'] == 'Jupiter'", {}),
    ("Write /app/out.json with `day`, a string.", data({"day": "Tuesday"}), LOADS + "assert out['day'] == 'Tuesday'", {}),
    ("Add up the euros. Write /app/out.json with `currency`.", data({"currency": "EUR"}), LOADS + "assert out['currency'] == 'EUR'", {}),
    ("Write /app/out.json with `currency`.", data({"currency": "EUR"}), LOADS + "assert out['currency'] == 'EUR'", {"given": {"a": "5 EUR"}}),
    ("Write /app/out.json with `tag`.", data({"tag": "zebra"}), LOADS + "assert out['tag'] == 'zebra'", {"solution": "rev < in > /app/out.json"}),
    ("Decode the note into /app/r.txt.", {"r.txt": "meet at dawn\n"}, "assert 'meet at dawn' in open('/app/r.txt').read()", {}),
    ("Write /app/out.json, as GeoJSON.", data({"features": []}), LOADS + "out['features']", {}),
    ("Write the row count to /app/out.json, in snake_case.", data({"row_count": 1}), LOADS + "out['row_count']", {}),
    ("/app/a.py must print a numeral.", program("print(['II', 'IV', 'VI', 'IX'][1])\n"), RUNS + "assert r.stdout == b'IV'", {}),
    ("Write a torch model `Net` in /app/a.py.", program("class Net(nn.Module):\n    def forward(self): ...\n"), "Net().forward()", {}),
    ("Fix /app/a.py.", program("def _old(): ...\n"), "import a\na._old()", {"given": {"b.py": "_old()"}}),
    ("Write each to /app/<city>.txt.", {"oslo.txt": "1\n"}, "open('/app/oslo.txt')", {}),
    ("Make it build with make.", {"Makefile": "all:\n"}, "open('/app/Makefile')", {}),
    ("Keep the token in /app/t.txt private.", {"t.txt": "1\n"}, "import os\nos.stat('/app/t.txt').st_mode", {"mode": 0o600, "solution": "chmod 600 /app/t.txt"}),
]  # fmt: skip


@pytest.mark.parametrize(("asked", "work", "test", "more"), NO_DEMANDS)
def test_an_answer_or_a_convention_is_no_demand(texts_of, asked, work, test, more):
    assert [d.id for d in planned(texts_of(asked, work, test, **more)).values() if d.subject] == []


@pytest.mark.parametrize(
    ("command", "check", "name"),
    [
        ("chmod 700 /app/out", "stat -c %a /app/out | grep 700", "unstated-mode:/app/out:700"),
        (
            "chown 1200:1200 /app/out",
            "stat -c %u /app/out | grep 1200",
            "unstated-mode:/app/out:1200",
        ),
    ],
)
def test_what_is_said_of_one_file_fixes_no_other(texts_of, command, check, name):
    def demands(words):
        asked = f"Write /app/a.txt and /app/out/b.txt. {words}"
        return planned(texts_of(asked, {"a.txt": "1"}, f"#!/bin/bash\n{check}", solution=command))

    assert name in demands("Only its owner may read /app/a.txt.")
    assert name not in demands("Only their owner may read them.")


@pytest.mark.parametrize(("words", "is_tried"), [("any language", True), ("Python", False)])
def test_a_program_in_any_language_need_not_be_python(texts_of, words, is_tried):
    work = {"tool": "#!/usr/bin/env python3\nprint(1)\n"}
    texts = texts_of(f"Write /app/tool, in {words}.", work, "#!/bin/bash\npython3 /app/tool")
    assert ("variant:language" in planned(texts)) == is_tried


@pytest.mark.parametrize(("words", "is_tried"), [("no login", True), ("the shell nologin", False)])
def test_any_shell_that_refuses_a_login_will_do(texts_of, words, is_tried):
    check, adding = "#!/bin/bash\ngetent passwd app | grep nologin", "useradd -s /sbin/nologin app"
    texts = texts_of(f"Add the user app, with {words}.", {}, check, solution=adding)
    assert ("unstated-value:/sbin/nologin" in planned(texts)) == is_tried


def test_a_file_that_is_only_to_be_read_need_not_be_writable(texts_of):
    def demands(words):
        check = "#!/bin/bash\nstat -c %a /app/token | grep 600"
        asked = f"Only its owner may {words} /app/token."
        return planned(texts_of(asked, {}, check, solution="chmod 600 /app/token"))

    assert "u-w" in demands("read")["unstated-mode:/app/token:600"].attempt.commands
    assert "unstated-mode:/app/token:600" not in demands("read and write")


@pytest.mark.parametrize("items", [["bo", "al"], [1, 2, 3], ["b", "c", "a"]])
def test_an_order_from_the_input_or_of_numbers_is_kept(texts_of, items):
    texts = texts_of("Copy /app/in to /app/out.json.", data(items), given={"in": "bo\nal\n"})
    assert "variant:result-order" not in planned(texts)


@pytest.mark.parametrize(
    ("words", "rows", "is_tried"),
    [
        ("", ROWS, True),
        ("On a tie, take the one that comes first.", ROWS, False),
        ("", "date,name\n2020,bo\n2021,al\n", False),
    ],
)
def test_rows_are_reversed_only_if_their_order_means_nothing(texts_of, words, rows, is_tried):
    asked, solution = f"Write the best of /app/in.csv to /app/r.txt. {words}", "sort /app/in.csv"
    texts = texts_of(asked, {"r.txt": "bo\n"}, given={"in.csv": rows}, solution=solution)
    assert ("variant:ties" in planned(texts)) == is_tried


@pytest.mark.parametrize(
    ("work", "is_tried"),
    [
        ({"r.txt": "7\n"}, True),
        ({"r.txt": "7\n8"}, True),
        ({"r.txt": "7\n8\n"}, True),
        ({"r.txt": "7\n", "r.tar": "x"}, False),
        ({"a.py": "x = 1\n"}, False),
        ({"/etc/cron.d/job": "@daily root true\n"}, False),
        ({"r.txt": "given\n"}, False),
    ],
)
def test_a_final_newline_is_dropped_only_where_people_drop_it(texts_of, work, is_tried):
    texts = texts_of(
        f"From /app/g, write {' '.join(work)} /etc/cron.d/job.", work, given={"g": "given\n"}
    )
    assert ("variant:final-newline" in planned(texts)) == is_tried


@pytest.mark.parametrize(
    ("report", "sought", "given"),
    [
        ("owner: al\n", "al", {}),
        ("owner: al\n", "owner", {"example.txt": "owner: NAME"}),
        ("owner: al\nowner: bo\n", "owner", {}),
        ("owner: al\nThat is all.\n", "owner", {}),
    ],
)
def test_labels_that_are_shown_needed_or_unchecked_are_kept(texts_of, report, sought, given):
    test = f"assert {sought!r} in open('/app/r.txt').read()"
    texts = texts_of("Put the owner in /app/r.txt.", {"r.txt": report}, test, given=given)
    assert "variant:unlabelled" not in planned(texts)


def test_a_swap_spares_the_words_of_a_script():
    script = 'for f in a; do\n  grep -q done "$f"\ndone\n'
    assert Swap("done", "over").applied("t.sh", script) == script.replace("-q done", "-q over")
    assert Swap("done", "over").applied("t.txt", "done\n") == "over\n"


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_copies_sizes_and_checksums_follow_a_change(texts_of):
    def work(text):
        manifest = json.dumps(
            {"file": "a.txt", "sha256": sha(text)[:12].upper(), "size": len(text)}
        )
        return {"a.txt": text, "b.txt": text, "m.json": manifest, "m.sum": sha(manifest)}

    facts = texts_of("Write a.txt, b.txt, m.json and the checksum m.sum.", work("one\n")).facts
    mended = copies.mended(facts, {"/app/a.txt": b"three"})
    assert mended == {f"/app/{name}": text.encode() for name, text in work("three").items()}


def test_data_is_left_alone_beside_a_checksum_that_cannot_be_mended(texts_of):
    work = {**data({"b": 1, "a": 2}), "s.txt": sha("of some other form")}
    texts = texts_of("Write /app/out.json, and its digest to /app/s.txt.", work)
    assert "variant:key-order" not in planned(texts)


def test_what_another_file_repeats_keeps_its_form(texts_of):
    work = {**data({"names": ["al", "bo"], "mean": 4.0}), "r.md": "al, then bo: 4.0\n"}
    texts = texts_of("Write the `names` and the `mean` to /app/out.json and /app/r.md.", work)
    assert not {"variant:result-order", "variant:number-form"} & planned(texts).keys()


def loosened(tmp_path, language, kind, text, word=""):
    (tmp_path / "t").write_text(text)
    demand = Demand(kind, None, "", "", allowed_by="so", swap=Swap(word, "other") if word else None)
    patch = Patch(tmp_path)
    assert patch.replace(next(language.ways(demand, "t", text, text.count("\n"))))
    return patch.read("t")


@pytest.mark.parametrize(
    ("kind", "word", "claim", "right", "wrong"),
    [
        ("result-order", "", "got == {'a': ['x', 'y'], 'p': [1, 2]}", {"a": ["y", "x"], "p": [1, 2]}, {"a": ["x", "y"], "p": [2, 1]}),
        ("final-newline", "", "got == 'é\\n', 'no'", "é", "e\n"),
        ("whitespace", "", "got == '{\"a\": 1}'", '{"a":1}', '{"a": 2}'),
        ("csv-quoting", "", "got == 'a,1\\n'", '"a",1\n', "a,2\n"),
        ("extra-field", "", "got == {'a': 1}", {"a": 1, "b": 2}, {"b": 1}),
        ("last-digit", "", "got == 0.3", 0.1 + 0.2, 0.31),
        ("unstated-value", "kg", "got == 'kg'", "g", ""),
        ("source-search", "heapq", "'heapq' in got and 'def' in got", "def", "heapq"),
    ],
)  # fmt: skip
def test_a_looser_assertion_drops_only_the_demand(tmp_path, kind, word, claim, right, wrong):
    code = loosened(tmp_path, looser_python, kind, f"def check(got):\n    assert {claim}\n", word)
    exec(code, names := {})
    names["check"](right)
    with pytest.raises(AssertionError):
        names["check"](wrong)


def test_a_test_with_nothing_left_to_check_is_removed(tmp_path):
    text = "x = 1\n\n\ndef test_way():\n    s = read()\n    assert 'heapq' in s\n"
    assert loosened(tmp_path, looser_python, "source-search", text, "heapq") == "x = 1\n"


def test_an_error_is_still_needed_when_its_words_are_not(tmp_path):
    text = 'with self.assertRaisesRegex(OSError, "too big"):\n    f()\n'
    code = loosened(tmp_path, looser_python, "unstated-message", text, "too big")
    assert code == "with self.assertRaises(OSError):\n    f()\n"
    script = loosened(
        tmp_path, looser_shell, "unstated-message", 'grep -q "too big" err\n', "too big"
    )
    assert script == "grep -q . err\n"


def test_a_shell_check_is_loosened_in_place(tmp_path):
    text = '[ -s a ] && [ "$(stat -c %a a)" = 640 ] && r=1\n'
    assert loosened(tmp_path, looser_shell, "unstated-mode", text) == "[ -s a ] && true && r=1\n"


def test_a_test_of_a_private_helper_is_removed_with_its_import(tmp_path):
    kept = "def test_b():\n    assert b()\n"
    text = f"from m import _a, b\n\n\n{kept}\n\ndef test_a():\n    assert _a() == 1\n"
    code = loosened(tmp_path, looser_python, "unstated-name", text, "_a")
    assert code == f"from m import b\n\n\n{kept}"
