import re

import pytest

import seatrial as st
from seatrial.stats.agreement import Confusion, corrected_rate, kappa
from seatrial.workbench.page import Action
from seatrial.workbench.rubric_page import RubricPage

from ..analysis.job_maker import JobMaker

HEADER = "system,item,reference,judge"
PLAIN = f"{HEADER}\nCafé,1,yes,yes\nCafé,2,yes,no\nCafé,3,no,no\n"


@pytest.fixture
def calibrate(tmp_path):
    def run(data):
        (tmp_path / "labels.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        return st.calibrate(tmp_path / "labels.csv")

    return run


def rows(system, counts):
    labels = [pair for pair, count in counts.items() for _ in range(count)]
    return "".join(f"{system},{number},{pair}\n" for number, pair in enumerate(labels))


def test_the_known_figures_of_a_judge_against_people(calibrate):
    """DevAI's counts for OpenHands. The reference labels are by its authors."""
    known = rows("OpenHands", {"1,1": 140, "1,0": 17, "0,1": 19, "0,0": 190})
    measured = calibrate(f"{HEADER}\n{known}{rows('other', {'1,0': 2})}")
    system, other = measured.systems
    figures = (system.tpr, system.fpr, system.kappa, system.accuracy)
    assert [f.value for f in figures] == pytest.approx(
        [0.891720, 0.090909, 0.799544, 330 / 366], abs=1e-6
    )
    assert all(f.low < f.value < f.high for f in figures)
    assert (other.tpr.value, other.fpr, other.corrected_pass_rate) == (0, None, None)
    assert len(measured.disagreements) == 38


def test_the_known_corrected_pass_rate(calibrate):
    counts = {"1,1": 180, "1,0": 20, "0,1": 60, "0,0": 140, ",1": 400, ",0": 600}
    rate = calibrate(f"{HEADER}\n{rows('s', counts)}").systems[0].corrected_pass_rate
    assert (rate.value, rate.low, rate.high) == pytest.approx(
        (0.166667, 0.056351, 0.262733), abs=1e-6
    )


def test_what_the_labels_cannot_give_is_unknown():
    assert corrected_rate([[True], [False]], [Confusion(5, 5, 5, 5)]) is None
    assert kappa([Confusion(9, 0, 0, 0)]) is None
    assert kappa([Confusion(1, 0, 0, 0), Confusion(0, 0, 0, 1)] * 2).low < 0.5


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace(",", ";").encode("cp1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.encode("utf-16-le"),
        PLAIN.encode("utf-16-be"),
        PLAIN.replace("é,2", "e\u0301\xa0,2") + "Total,6,,\n",
        "\ufeffLabels, for Monday\n,,,\n" + PLAIN.replace("\n", "\r\n,,,\r\n"),
        PLAIN.replace(HEADER, HEADER.upper()).replace("yes", " TRUE ").replace("no", "Fail"),
    ],
)
def test_a_spreadsheets_file_reads_the_same(calibrate, data):
    [system] = calibrate(data).systems
    assert (system.system, system.table) == ("Café", (1, 1, 0, 1))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (f"Title\n\n{PLAIN}s,4,maybe,no", "In row 7, reference is 'maybe'"),
        (f"{PLAIN}Café,1,no,yes", "In row 5, reference contradicts row 2"),
        (f"{PLAIN},4,no,no", "In row 5, system is empty"),
        (f"{PLAIN}s,4,5,no,no", "In row 5, there are more cells"),
        (f'{HEADER},note\ns,4,no,no,"\ns,5,no,no,\n', "never closed"),
        (PLAIN.replace("judge", "verdict"), "header lacks: judge"),
        (HEADER, "no rows"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_an_unclear_file_is_an_error_that_says_where(calibrate, data, words):
    with pytest.raises(st.SeatrialError, match=words):
        calibrate(data)


def test_two_labellers_count_each_item_once(calibrate):
    measured = calibrate(
        f"{HEADER},labeller,criterion\n"
        "s,1,yes,yes,ann,x\ns,1,yes,yes,bo,x\ns,2,no,yes,ann,x\ns,2,no,,bo,x\n"
        "s,3,yes,no,ann,y\ns,3,no,no,bo,y\ns,4,yes,,ann,y\n"
    )
    [pair], [system] = measured.labellers, measured.systems
    assert (pair.agreement.value, pair.kappa.value) == pytest.approx((2 / 3, 0.4))
    assert (system.table, system.n_ungraded) == ((1, 0, 1, 0), 1)
    assert [(one.criterion, one.n) for one in measured.criteria] == [("x", 2), ("y", 0)]
    assert any("evenly split on 1" in warning for warning in measured.warnings)


def test_length_bias_is_measured_against_the_reference(calibrate):
    def bias(long):
        counts = {"no,no,10": 4, f"{long},yes,900": 3, "no,no,800": 1}
        return calibrate(f"{HEADER},length\n{rows('s', counts)}").length_bias.value

    assert (bias("no"), bias("yes")) == (0.75, 0)


def test_a_yes_to_a_pitfall_is_no_pass_and_no_leniency(calibrate):
    good = "".join(f"s,{n},yes,yes,cause,3,9\ns,{n},no,no,blame,-2,9\n" for n in range(3))
    blamed = "".join(f"s,{n},no,no,cause,3,90\ns,{n},no,yes,blame,-2,90\n" for n in (3, 4))
    measured = calibrate(f"{HEADER},criterion,points,length\n{good}{blamed}")
    [system] = measured.systems
    assert (system.pass_rate.value, system.corrected_pass_rate.value) == pytest.approx((0.6, 0.8))
    assert measured.length_bias.value == -0.5
    assert (system.table, measured.criteria[1].pass_rate.value) == ((3, 0, 2, 5), 0.4)


@pytest.mark.slow
def test_labels_are_blind_until_the_verdicts_are_seen(endpoint, answers):
    page = RubricPage(st.grade(answers, model="judge-x"), blind=True, labeller="ann")

    def press(criterion, verdict):
        page.act(Action("mark", {"number": "1", "criterion": criterion, "verdict": verdict}))

    press("cause", "yes")
    press("blame", "no")
    press("fix", "yes")
    press("fix", "ungraded")
    assert not any(words in page.html() for words in ("Looked for", "judge-x", "<mark", "b.md"))
    measured = st.calibrate(answers)
    assert measured.systems[0].table == (1, 0, 1, 0)
    assert not any("in sight" in warning for warning in measured.warnings)

    page.act(Action("tab", {"tab": "answer"}))
    assert "Looked for rename" in page.html()
    press("fix", "no")
    assert any("in sight" in warning for warning in st.calibrate(answers).warnings)


def test_with_no_judge_a_persons_labels_are_the_verdicts(answers):
    page = RubricPage(st.grade(answers), blind=False, labeller="ann")
    for criterion in ("cause", "fix", "blame"):
        page.act(Action("mark", {"number": "0", "criterion": criterion, "verdict": "yes"}))
    page.act(Action("tab", {"tab": "grid"}))
    assert "4/5 = 0.80" in page.html()
    assert st.grade(answers).means == {"answers": 0.8}


def mark(page, who, criterion, verdict="yes"):
    fields = {"number": "0", "criterion": criterion, "verdict": verdict, "labeller": who}
    page.act(Action("mark", fields))


def test_a_second_labeller_hides_no_score_and_a_second_press_takes_none_back(answers):
    page = RubricPage(st.grade(answers), blind=False)
    for criterion in ("cause", "fix", "blame", "blame"):
        mark(page, "ann", criterion)
    mark(page, "bo", "cause", "no")
    grades = st.grade(answers)
    assert grades.means == page.grades.means == {"answers": 0.8}
    assert [(one.by, len(one.verdicts)) for one in grades.labelled] == [("ann", 3), ("bo", 1)]
    for criterion in ("fix", "blame"):
        mark(page, "bo", criterion, "no")
    shown = st.grade(answers)._repr_html_()
    assert all(f"labels of {words}" in shown for words in ("ann: mean 0.80", "bo: mean 0.00"))


def test_grades_take_in_the_labels_of_their_widget(answers):
    grades = st.grade(answers / "a.md")
    widget = grades.browse(by="ann")
    for number, criterion in enumerate(("cause", "fix", "blame")):
        fields = {"number": "0", "criterion": criterion, "verdict": "yes"}
        widget._action = {"id": number, "name": "mark", "fields": fields, "unsaved": []}
    assert (grades.n_ungraded, grades.means) == (0, {"answers": 0.8})
    assert "ann has finished 1 of 1" in widget._repr_mimebundle_()[0]["text/html"]


def test_a_blind_widget_saves_nothing_that_the_judge_said(endpoint, answers):
    widget = st.grade(answers, model="judge-x").browse(blind=True)
    saved = widget._repr_mimebundle_()[0]["text/html"]
    assert "Answer 1 of" in saved
    assert not any(words in saved for words in ("Looked for", "judge-x", "<mark", "a.md"))


def test_the_grid_names_each_task_that_shares_a_rubric(answers, tmp_path):
    job = JobMaker(tmp_path / "job")
    for task in ("first-task", "second-task"):
        job.add(task, steps=[{"source": "agent", "message": "Done."}])
    page = st.grade(job.path, rubric=answers / "rubric.toml")._repr_html_()
    assert not re.search("<th[^>]*>first-task", page)
    assert re.findall(r"<td[^>]*>(\w+-task)<", page) == ["first-task", "second-task"]
