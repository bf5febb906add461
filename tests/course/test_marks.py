import json
import re
import shutil

import papermill
import pytest

import seatrial as st
from seatrial.gate import Check, Evidence, Gate
from seatrial.gate.results import CHECKS
from seatrial.lint.run import lint_task
from seatrial.marking.run import POINTS, Scheme, parts_of
from seatrial.marking.waivers import remove_waivers
from seatrial.settings import load_settings
from seatrial.task import load_task
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.requirements import CaseCounts
from seatrial.task.snapshots import Snapshots

ASTRAY = {"instruction.md": "Write `done` to /srv/out.txt.\n"}
IGNORE = '[lint]\nignore = ["mismatched-path"]\n'
ACCEPT = '[[accept]]\nfinding = "mismatched-path"\nreason = "Trust me."\n'


def cases(**scripts):
    """Those whose names begin with `right` must pass."""
    verdicts = {name: "pass" if name.startswith("right") else "fail" for name in scripts}
    tables = [
        f'[[case]]\nname = "{n}"\nexpect = "{v}"\nreason = "So."\n' for n, v in verdicts.items()
    ]
    return {"seatrial.toml": "".join(tables), **{f"cases/{n}.sh": s for n, s in scripts.items()}}


def errors_when_marked(task, rules):
    with Snapshots(load_settings()) as snapshots:
        snapshot = snapshots.take(task).path
        removed = remove_waivers(snapshot, rules)
        return [f.rule for f in lint_task(snapshot).findings if f.severity == "error"], removed


@pytest.mark.parametrize(
    "files",
    [
        {"seatrial.toml": IGNORE},
        {"seatrial.toml": ACCEPT},
        {"seatrial.toml": '[lint]\nselect = ["leak"]\n'},
        {"../seatrial.toml": f"[require]\n{ACCEPT}"},
        {"task.toml": '[metadata.harbor.lint]\nignore = ["mismatched-path"]\n'},
    ],
)
def test_a_student_cannot_excuse_a_finding(make_task, tmp_path, files):
    task = make_task({**ASTRAY, **files}, "class/ann/task")

    errors, removed = errors_when_marked(task, tmp_path / "class/seatrial.toml")

    assert (errors, len(removed)) == (["mismatched-path"], 1)
    assert lint_task(task).count("error") == 0, "The student's own files are left as they were."


def test_nor_by_a_comment_a_floor_or_a_case(make_task):
    settings = cases(wrong="ls")["seatrial.toml"] + 'settles = "variant:x"\n[reward]\nfloor = 0.9\n'
    task = make_task({**ASTRAY, "seatrial.toml": settings})
    [finding] = [f for f in lint_task(task).findings if f.rule == "mismatched-path"]
    lines = (task / finding.file).read_text().splitlines()
    lines[finding.line - 1] += "  # seatrial: ignore[mismatched-path] Trust me."
    (task / finding.file).write_text("\n".join(lines))
    assert lint_task(task).accepted

    with Snapshots(load_settings()) as snapshots:
        snapshot = snapshots.take(task).path
        remove_waivers(snapshot, None)
        left = load_expectations(snapshot)
        assert (lint_task(snapshot).accepted, left.reward.floor, left.case[0].settles) == (
            (),
            0,
            None,
        )


def test_the_teachers_file_counts_whole_even_in_a_students_repository(make_task, tmp_path):
    task = make_task({**ASTRAY, "../.git/HEAD": ""}, "class/ann/task")
    rules = tmp_path / "class/seatrial.toml"
    rules.write_text(f'[require]\nfiles = ["README.md"]\n{ACCEPT}')

    assert errors_when_marked(task, rules) == (["benchmark-rule"], [])


def lost(task, *findings):
    """Given a gate that passes, but for these findings of lint."""
    checks = [Check(name, "pass", "") for name in CHECKS[1:]]
    gate = Gate(task, (Check("lint", "fail" if findings else "pass", "", findings), *checks))
    scheme = Scheme(POINTS, CaseCounts(must_pass=1, must_fail=1), None)
    return [p.check for p in parts_of(gate, load_task(task), scheme) if p.decision != "earned"]


def test_only_cases_that_do_something_of_their_own_count(make_task, tmp_path):
    right, wrong = "printf done > /app/out.txt", "echo dome > /app/out.txt"
    sound = make_task(cases(right=right, wrong=wrong), "class/sound")
    copy = "# Mine.\n" + (sound / "solution/solve.sh").read_text()
    assert lost(sound) == []
    assert lost(sound, Evidence("fail", "", id="mismatched-path:/a")) == ["lint", "oracle"]
    assert lost(make_task({**cases(right=right, wrong=wrong), **ASTRAY}, "astray")) == ["lint"]
    for scripts in (
        {"wrong": wrong},
        {"right": right},
        {"right": right, "wrong": "#!/bin/bash\ntrue\n"},
        {"right": copy, "wrong": wrong},
        {"right": "# seatrial: after-oracle\nexit 0\n", "wrong": wrong},
    ):
        assert lost(make_task(cases(**scripts))) == ["cases"], scripts

    (tmp_path / "class/seatrial.toml").write_text("[require]\ncases = { must_fail = 2 }\n")
    assert lost(make_task(cases(right=right, wrong=wrong, wrong2=wrong), "class/twice")) == [
        "cases"
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": {"cheat": 1}}, "cheats"),
        ({"points": {"nop": "one"}}, "Give a number"),
        ({"must_pass": -1}, "must_pass is not valid"),
    ],
)
def test_a_bad_scheme_is_named(make_task, options, message):
    with pytest.raises(st.SeatrialError, match=message):
        st.mark(make_task(), **options)


@pytest.mark.release
@pytest.mark.timeout(900)
@pytest.mark.usefixtures("any_engine")
def test_a_class_is_marked(cli, course, make_task):
    loans = course / "tasks" / "overdue-loans"
    both = cases(
        right="printf 'L583\\nL468\\nL317\\n' > /app/overdue.txt",
        wrong="echo L317 > /app/overdue.txt",
    )
    tests, told = ((loans / n).read_text() for n in ("tests/test_outputs.py", "instruction.md"))
    newline = '        self.assertTrue(OUTPUT.read_text()[-1] == "\\n")\n'
    for name, files in {
        "sound": both,
        "unsure": {**both, "tests/test_outputs.py": tests + newline},
        "astray": {
            **both,
            "instruction.md": told.replace("/app/overdue", "/srv/overdue"),
            "seatrial.toml": both["seatrial.toml"] + IGNORE,
        },
        "idle": {**both, "cases/wrong.sh": "ls /app"},
    }.items():
        shutil.copytree(loans, course / "submissions" / name)
        (course / "submissions" / name / "cases").mkdir()
        for file, text in files.items():
            (course / "submissions" / name / file).write_text(text)
    make_task({"solution/solve.sh": "true\n"}, "course/submissions/unsolvable")
    make_task({"task.toml": "["}, "course/submissions/unreadable")

    done = cli("batch", "marking.ipynb", "submissions", "-o", "marks", "--json", cwd=course)

    rows = {row["name"]: row for row in json.loads(done.stdout)["notebooks"]}
    marks = {name: row["results"] for name, row in rows.items()}
    sound, unsure, unsolvable = (marks[name] for name in ("sound", "unsure", "unsolvable"))
    assert (sound["mark"], sound["out_of"]) == (10, 10)
    assert (unsure["mark"], unsure["at_least"], unsure["to_read"]) == (None, 9, ["variants"])
    assert (unsolvable["mark"], "cheats" in unsolvable["lost"]) == (1, True)
    assert marks["astray"]["lost"] == ["lint", "oracle", "variants"]
    assert marks["idle"]["lost"] == ["cases"]
    assert "task.toml" in rows["unreadable"]["error"]
    assert "mark" not in marks["unreadable"]

    page = (course / "marks/notebooks/astray.html").read_text().partition("<main>")[2]
    text = " ".join(re.sub("<[^>]*>", " ", page).split())
    assert re.match(r"submissions/astray \d out of 10 ", text)
    assert "ignoring mismatched-path" in text
    assert not re.search(r"href=|seatrial batch|task\.accept", page)


@pytest.mark.thorough
@pytest.mark.usefixtures("any_engine")
def test_with_its_defaults_it_marks_the_courses_own_task(course):
    ran = papermill.execute_notebook(course / "marking.ipynb", None, cwd=course, progress_bar=False)
    assert "8 out of 10" in json.dumps(ran.cells[-2].outputs)
    assert "at_least" in json.dumps(ran.cells[-1].outputs)
