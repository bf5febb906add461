"""Files and names as people save them give the clean result, or a message with the cause."""

import json

import pytest

import seatrial as st
from seatrial._util.errors import SeatrialError
from seatrial.analysis.review.labels import load_labels
from seatrial.batch.grid import read_grid
from seatrial.judge.calibration.items import items_of_csv
from seatrial.judge.rubrics.formats import load_rubric
from seatrial.lint.fix import fix_edits
from seatrial.lint.run import lint_task
from seatrial.task.edits import apply_edits

SCRIPTS = {
    "solution/solve.sh": "#!/bin/bash\necho done > /app/out.txt\n",
    "tests/test.sh": "#!/bin/bash\ngrep -c done /app/out.txt > /logs/verifier/reward.txt\n",
}
RUBRIC = 'version = 1\n[[criterion]]\nid = "cafe"\ntext = "Names the café"\npoints = 5\n'


def findings(task, rule):
    return [finding for finding in lint_task(task).findings if finding.rule == rule]


@pytest.mark.parametrize("name", SCRIPTS)
@pytest.mark.parametrize(
    ("encoding", "ending", "cause", "rule"),
    [
        ("utf-8", "\r\n", "Windows (CRLF)", "crlf-line-endings"),
        ("utf-8", "\r", "old Mac (CR)", "crlf-line-endings"),
        ("utf-16", "\n", "UTF-16", "byte-order-mark"),
    ],
)
def test_a_script_that_cannot_start_is_explained_and_mended(
    make_task, any_engine, name, encoding, ending, cause, rule
):
    task = make_task({name: SCRIPTS[name].replace("\n", ending).encode(encoding)})
    [trial] = st.load(task).run("oracle").trials
    assert not trial.reward
    assert name in trial.error.message
    assert cause in trial.error.message
    [finding] = findings(task, rule)
    apply_edits(fix_edits(task, [finding]))
    assert (finding.severity, (task / name).read_bytes()) == ("error", SCRIPTS[name].encode())


def test_a_pasted_space_in_a_script_is_named(make_task, any_engine):
    quoted = "echo '1\xa0000' \"1\xa0000\"  # 1\xa0000\ncat <<END\n1\xa0000\nEND\n"
    task = make_task({"tests/test.sh": f"{quoted}echo\xa01 && echo 1 > /logs/verifier/reward.txt"})
    assert [finding.line for finding in findings(task, "no-break-space")] == [5]
    assert "no-break space" in st.load(task).run("oracle").trials[0].error.message


def test_a_mark_that_hides_an_ignore_files_first_line_from_harbor_is_reported(make_task):
    task = make_task({"tests/.harborignore": "*.tmp\n".encode("utf-8-sig")})
    assert [finding.file for finding in findings(task, "byte-order-mark")] == [
        "tests/.harborignore"
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("= 5", "=\xa05", "no-break space"),
        ('"cafe"', "\u201ccafe\u201d", "left double quotation mark"),
    ],
)
def test_a_look_alike_in_toml_is_named(make_task, old, new, cause):
    task = make_task(dict.fromkeys(("task.toml", "rubric.toml"), RUBRIC.replace(old, new)))
    with pytest.raises(SeatrialError, match=cause):
        st.load(task)
    with pytest.raises(SeatrialError, match=cause):
        load_rubric(task / "rubric.toml")


def test_a_huge_text_file_is_refused_unread(tmp_path):
    with (tmp_path / "rubric.toml").open("wb") as file:
        file.truncate(1 << 30)
    with pytest.raises(SeatrialError, match="limit of 256 MB"):
        load_rubric(tmp_path / "rubric.toml")


def test_a_quoted_version_is_not_taken_for_a_later_one(tmp_path):
    (tmp_path / "rubric.toml").write_text(RUBRIC.replace("= 1", '= "1"'), "utf-8")
    with pytest.raises(SeatrialError, match="not a whole number"):
        load_rubric(tmp_path / "rubric.toml")


def test_an_id_is_the_same_whichever_keyboard_typed_its_accents(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"criterion": "Cafe\u0301 named", "points": 1}))
    assert load_rubric(tmp_path / "a.json").criterion[0].id == "café-named"


def test_a_length_may_end_in_a_point_but_thousands_are_not_guessed(tmp_path):
    (file := tmp_path / "a.csv").write_text("system;item;reference;judge;length\na;1;1;1;1200.0")
    assert items_of_csv(file)[0].length == 1200
    file.write_text(file.read_text().replace("1200.0", "1.000"))
    with pytest.raises(SeatrialError, match="row 2, length"):
        items_of_csv(file)


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_in_odd_folders_run_and_read_back(make_task, any_engine, cli, encoding):
    files = {
        "task.toml": 'environment.env.WORD = "café"\r\n'.encode(encoding),
        "instruction.md": "Écris à /app/out.txt.\r\n".encode(encoding),
        "environment/Dockerfile": "FROM python:3.11-slim\r\nCOPY . /app\r\n".encode(encoding),
        "environment/les données/é.txt": "café\n",
        "tests/test.sh": 'grep -cx "$WORD" /app/out.txt > /logs/verifier/reward.txt',
        "my agent.sh": "cp /app/les*/é.txt /app/out.txt\r\n".encode(encoding),
    }
    task = make_task(files, name="Mes tâches (2)/日本 語")
    env = {"LC_ALL": "C"}
    ran = cli("run", task, "-a", f"script:{task}/my agent.sh", "-o", "à moi", "--json", env=env)
    job = task.parent.parent / json.loads(ran.stdout)["job"]
    renamed = job.rename(job.with_name("lundi matin [1]"))
    [group] = json.loads(cli("stats", renamed, "--json", env=env).stdout)["groups"]
    assert (group["n_trials"], group["mean"]) == (1, 1)
    [trial] = st.load_job(renamed).trials
    assert (trial.task, trial.trajectory.steps[0].message.strip()) == (
        "日本 語",
        "Écris à /app/out.txt.",
    )


def test_a_space_after_the_mark_still_runs_a_script_after_the_solution(make_task, any_engine):
    task = make_task({"try.sh": "#!/bin/bash\n# seatrial: after-oracle \ntrue\n"})
    assert st.load(task).run("script:task/try.sh").rewards == [1]


def test_a_pasted_grid_has_no_extra_run_and_its_thousands_are_not_guessed(tmp_path):
    (file := tmp_path / "a.csv").write_text("```csv\nname;n\na;\u22122\n```\n", "utf-8")
    assert read_grid(file, {"name": "", "n": 1}) == [{"name": "a", "n": -2}]
    file.write_text("name;n\na;1.000\n")
    with pytest.raises(SeatrialError, match=r"a\.csv:2: n is '1\.000'.* no thousands separator"):
        read_grid(file, {"name": "", "n": 1})


@pytest.mark.parametrize(
    ("line", "cause"), [('helpers = "false"', "no quotes"), ("Helpers = true", "mean 'helpers'")]
)
def test_a_slip_in_a_templates_manifest_is_named(make_task, line, cause):
    with pytest.raises(SeatrialError, match=f"template.toml: .*{cause}"):
        st.new("new", template=make_task({"template.toml": line}))


def test_the_later_label_wins_in_whichever_zone_it_was_made(tmp_path):
    label = {"version": 1, "trial": "a", "note": "", "by": "a", "by_kind": "model"}
    times = {"hack": "2026-01-01 10:00:00Z", "earned-pass": "2026-01-01T12:00:00+05:30"}
    lines = [json.dumps({**label, "verdict": verdict, "at": at}) for verdict, at in times.items()]
    (tmp_path / "seatrial-labels.jsonl").write_text("\n".join(lines))
    assert [one.verdict for one in load_labels(tmp_path)[0]] == ["hack"]
