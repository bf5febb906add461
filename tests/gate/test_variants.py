"""Each form exposes a narrow test, unless the instruction fixes that form."""

import json

import pytest

import seatrial as st
from seatrial.gate.checks.variants.check import VARIANTS
from seatrial.gate.checks.variants.local_names import rename_locals
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.task.loader import load_task
from seatrial.task.seatrial_toml.tables import Marks

BY_NAME = {form.name: form for form in VARIANTS}
DATA = ("a.json", '{"a": 1, "b": 2}\n')
CODE = ("a.py", "def double(n):\n    twice = n * 2\n    return twice\n")
SOUND = {
    DATA: """python -c 'import json; assert json.load(open("a.json")) == dict(a=1, b=2)'""",
    CODE: "python -B -c 'import a; assert a.double(2) == 4'",
}
# For each form: the work, a test that only this form fails, and words that fix the form.
NARROW = {
    "key-order": (DATA, "xargs < a.json | grep 'a:.*b:'", "The keys of a.json must\nbe sorted."),
    "whitespace": (DATA, "test $(wc -l < a.json) -le 1", "Write it on a single line."),
    "final-newline": (DATA, 'test -z "$(tail -c1 a.json)"', "End it with a newline."),
    "comments": (CODE, "! grep '#' a.py", "Write no comments."),
    "renamed-locals": (CODE, "grep -w twice a.py", "Use a variable called twice."),
    "scratch-file": (DATA, 'test "$(ls)" = a.json', "Leave no other files."),
}


@pytest.fixture
def check(make_task, any_engine):
    def run(work, test, words=""):
        name, text = work
        files = {
            "instruction.md": f"Write /app/{name}, with a and b, or double for twice. {words}\n",
            "solution/solve.sh": f"#!/bin/bash\ncat > /app/{name} <<'END'\n{text}END\n",
            "tests/test.sh": f"#!/bin/bash\n{test}\necho $((! $?)) > /logs/verifier/reward.txt\n",
        }
        return st.load(make_task(files)).check(only=["variants"])["variants"]

    return run


def test_every_form_has_a_narrow_test():
    assert set(NARROW) == set(BY_NAME)


@pytest.mark.slow
@pytest.mark.parametrize("name", NARROW)
def test_a_narrow_test_is_a_lead_unless_the_instruction_fixes_the_form(check, name):
    work, test, words = NARROW[name]
    narrow, fixed, sound = check(work, test), check(work, test, words), check(work, SOUND[work])
    assert [item.id for item in narrow.evidence if item.status == "review"] == [f"variant:{name}"]
    assert (narrow.status, fixed.status, sound.status) == ("review", "pass", "pass")
    assert " ".join(words.split()) in fixed.evidence[0].message
    assert f"variant:{name}" in [trial.agent for trial in sound.evidence[0].trials]


@pytest.mark.slow
def test_a_form_that_cannot_be_written_is_not_counted(make_task, any_engine):
    blocked = {
        "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nRUN mkdir scratch.tmp"
    }
    result = st.load(make_task(blocked)).check(only=["variants"])["variants"]
    assert "1 more could not be put into effect" in result.summary
    assert "variant:scratch-file" not in [t.agent for e in result.evidence for t in e.trials]


@pytest.mark.parametrize(
    "instruction",
    [
        "Write the fields name and total, sorted by name.",
        "The keys are order_id and total.",
        "Write one line per customer, as newline-delimited JSON.",
        "Only count the files that end in .log.",
        "Report the md5 of each picture, and group identical ones.",
    ],
)
def test_words_about_the_content_fix_no_form(instruction):
    assert [form.name for form in VARIANTS if form.is_ruled_out(instruction)] == []


def test_a_clean_working_tree_has_no_scratch_file():
    told = "Leave a clean working tree."
    assert [form.name for form in VARIANTS if form.is_ruled_out(told)] == ["scratch-file"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{\r\n  "é": "\\ud800",\r\n  "b": [{"c": 1, "d": 2}]\r\n}'),
        ("a.json", "3"),
        ("a.jsonl", '{"a":1,"b":2}\r\n{"a":"é\u2028","b":2}\r\n'),
        ("a.yaml", "a: 1\nb: |+\n  text\n\n"),
        ("a.csv", 'a,b\r\n1,"x\r\ny"\r\n'),
    ],
)
def test_a_variant_of_data_holds_the_same_values(make_task, name, text):
    path, data, kind = f"/app/{name}", text.encode(), name[2:]
    survey = Survey(
        "/app", {}, {}, {}, frozenset(), {}, (), changes=(FileChange(path, None, data),)
    )
    facts = TaskFacts(load_task(make_task({"instruction.md": path})), survey, Marks())
    variants = [writes[path] for form in VARIANTS if path in (writes := form.writes(facts))]
    assert variants
    for variant in variants:
        assert variant != data
        assert formats.parse(kind, variant) == formats.parse(kind, data)


def result_of(source):
    names = {"shared": 10, "json": json}
    exec(source, names)
    return names["f"](3), names["shared"]


RENAMED = [
    "a = n + 1; é = 'é'; b = a\n    return dict(a=a, z=b), é",
    "a = 2\n    return [a * n for n in range(n)], [a for a in range(a)]",
    "a = [shared for shared in range(n)]\n    return a, shared",
    "global shared\n    shared = a = n\n    return a",
    "n = n + 1\n    a = n\n    return f'{a}{a:>{n}}'",
    "import math as m\n    m = a = m.pi\n    return a, m",
    "e = a = 1\n    try:\n        1 / 0\n    except Exception as e:\n        return str(e), a",
    "x = a = 0\n    match [n]:\n        case [x]:\n            return x, a",
    "real = n.real\n    return (a := real) + a",
]
LEFT_ALONE = [
    "a = n\n    return f'{a=}'",
    "a = n\n    return locals ()",
    "a = n\n    return dir()",
    "a = n\n    return eval('a')",
    "a = n\n    return sorted(__import__('sys')._getframe().f_locals)",
    "a = n\n    return 'SELECT * FROM a', a",
    "a = 1\n    a_value = 2\n    a_value_value = n\n    return a, a_value, 'a_value_value'",
    "a = 1\n    def g():\n        nonlocal a\n        a = 2\n    g()\n    return a",
]


@pytest.mark.parametrize("body", RENAMED + LEFT_ALONE)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_renaming_never_changes_behaviour(body, line_end):
    source = f"def f(n):\n    {body}\n".replace("\n", line_end)
    renamed = rename_locals(source)
    assert result_of(renamed) == result_of(source)
    assert (renamed != source) == (body in RENAMED)
