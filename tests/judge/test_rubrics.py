import json
import tomllib
from pathlib import Path

import pytest

import seatrial as st
from seatrial.judge.rubrics.formats import load_rubric
from seatrial.judge.rubrics.rewardkit import judge_text
from seatrial.judge.rubrics.score import mean_score, score_of
from seatrial.lint.run import lint_task, lint_tasks
from seatrial.results.records import Trial
from seatrial.task.rubric_file import rubric_text
from seatrial.task.seatrial_toml.tables import Selection
from seatrial.views.grades import trial_grades_view

from .conftest import RUBRIC

SHIPPER = Path(__file__).parents[2] / "tasks" / "log-shipper"
HEALTHBENCH = [
    {"criterion": "Advises rest, café aside", "points": 5, "tags": ["axis:accuracy"]},
    {"criterion": "Advises rest, café aside", "points": -4.0},
]


def test_the_examples_samples_have_their_known_scores():
    scores = {g.answer.item: g.score for g in st.grade(SHIPPER / "samples").answers}
    assert (scores["overclaims.md"].earned, scores["overclaims.md"].possible) == ((3, 3, 1, -3), 9)
    assert [score.value for score in scores.values()] == [1, -2 / 9, 4 / 9]


def test_only_the_mean_is_clipped():
    assert mean_score([-0.5, 1.0]) == 0.25
    assert mean_score([-0.5, None]) == 0
    assert mean_score([None]) is None


def test_an_ungraded_criterion_leaves_a_range_and_no_score(answers):
    score = score_of(load_rubric(answers), {"cause": True})
    assert (score.value, score.bounds) == (None, (0.4, 1))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("list.json", json.dumps(HEALTHBENCH).encode()),
        ("one.jsonl", json.dumps({"prompt_id": "p", "rubrics": HEALTHBENCH}).encode("utf-16")),
        (
            "sheet.csv",
            "Rest;\n\nCriterion;Points\nAdvises rest, café aside;+5\n;\n"
            "Advises rest, café aside;-4,0\nTotal;1\n".encode("cp1252"),
        ),
    ],
)
def test_an_imported_rubric_survives_as_toml(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    rubric = load_rubric(tmp_path / name)
    assert [(item.id, item.points) for item in rubric.criterion] == [
        ("advises-rest-café-aside", 5),
        ("advises-rest-café-aside-2", -4),
    ]
    (tmp_path / "rubric.toml").write_text(rubric_text(rubric), "utf-8")
    assert load_rubric(tmp_path) == rubric


def test_one_of_several_examples_must_be_chosen(tmp_path):
    file = tmp_path / "many.jsonl"
    rows = [{"prompt_id": "p", "rubrics": HEALTHBENCH}, {"rubrics": HEALTHBENCH[:1]}]
    file.write_text("\n".join(map(json.dumps, rows)))
    assert [len(load_rubric(file, name).criterion) for name in ("p", "2")] == [2, 1]
    with pytest.raises(st.SeatrialError, match="holds 2 rubrics"):
        load_rubric(file)


@pytest.mark.parametrize("points", ["0", "11", "2.5", "many", ""])
def test_bad_points_name_their_row(tmp_path, points):
    (tmp_path / "r.csv").write_text(f"criterion,points\nOne,1\nTwo,{points}\n")
    with pytest.raises(st.SeatrialError, match="In row 3, points is not valid"):
        load_rubric(tmp_path / "r.csv")


def test_a_rubric_in_seatrial_toml_is_linted_at_its_lines(make_task):
    table = '[[rubric.criterion]]\nid = "x"\npoints = 1\ntext = "Is proper."\n'
    findings = lint_task(make_task({"seatrial.toml": table})).findings
    assert ("seatrial.toml", 4) in [(f.file, f.line) for f in findings if "vague" in f.rule]
    both = lint_task(make_task({"seatrial.toml": table, "rubric.toml": RUBRIC}))
    assert "invalid-rubric" in [finding.rule for finding in both.findings]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Uses pandas to drop the rows.", ["one-method-criterion"]),
        ("Uses pandas or an equivalent.", []),
        ("The answer is short and it is in English.", ["compound-criterion"]),
        ("Says that the file is renamed and is still read.", []),
    ],
)
def test_plain_wordings_are_linted(make_task, text, rules):
    rubric = f'criterion = [{{ id = "x", text = "{text}", points = 1 }}]'
    findings = lint_task(make_task({"rubric.toml": rubric})).findings
    assert [finding.rule for finding in findings if "criterion" in finding.rule] == rules


def test_exported_weights_add_up_to_our_score():
    exported = tomllib.loads(judge_text(load_rubric(SHIPPER), "provider/judge"))
    weights = {item["id"]: item["weight"] for item in exported["criterion"]}
    met = ("cause", "switch", "drain", "overclaims")
    assert sum(weights[name] for name in met) == pytest.approx(4 / 9)
    assert exported["scoring"] == {"aggregation": "weighted-sum"}
    assert exported["judge"]["mode"] == "individual"


@pytest.mark.slow
def test_export_warns_of_the_key_and_overwrites_nothing(cli):
    command = ("export-rubric", SHIPPER, "--model", "provider/judge", "-o", "judge.toml")
    told = cli(*command).stderr
    assert "Wrote judge.toml." in told
    assert "your key" in told
    assert "already exists" in cli(*command).stderr


def test_rewardkits_details_are_shown_as_text(tmp_path):
    criteria = [
        {"name": "a", "value": 0.75, "weight": 2, "description": "<i>Clear", "reasoning": "Mostly"},
        {"name": "b", "value": 0.0, "weight": 1, "error": "Timed out"},
    ]
    part = {"name": "style", "detail": {"kind": "llm", "score": 0.5, "criteria": criteria}}
    file = tmp_path / "verifier" / "reward-details.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"reward": {"kind": "group", "score": 0.5, "components": [part]}}))
    trial = Trial(tmp_path, "task", tmp_path, "agent")
    page = trial_grades_view(trial)
    for words in ("reward / style (llm): 0.500", "&lt;i&gt;Clear", "0.75", "ungraded", "Timed out"):
        assert words in page
    file.write_text("{")
    assert "not valid JSON" in trial_grades_view(trial)


def test_a_rubric_outside_a_task_is_linted(tmp_path):
    criterion = 'criterion = [{ id = "a", text = "Is appropriate.", points = %d }]'
    (tmp_path / "vague.toml").write_text(criterion % 1 + "  # seatrial: ignore[rubric-size] Short.")
    (tmp_path / "wrong.toml").write_text(criterion % 25)
    lints = lint_tasks(sorted(tmp_path.glob("*.toml")), Selection(), 1)
    assert [[(found.file, found.rule) for found in lint.findings] for lint in lints] == [
        [("vague.toml", "vague-criterion")],
        [("wrong.toml", "invalid-rubric")],
    ]
