"""No run of `grade` costs a verdict that an earlier one saved."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import seatrial as st

from .conftest import RUBRIC
from .endpoint import by_last_word, failure

pytestmark = pytest.mark.slow


@pytest.fixture
def forget(tmp_path):
    """As on another machine, or after the cache was cleared."""
    return lambda: shutil.rmtree(tmp_path / "cache")


def scores(grades):
    return [graded.score.value for graded in grades.answers]


def only_about(word):
    return lambda call: by_last_word(call) if word in call.criterion else failure(400, "Down")


@pytest.mark.parametrize("is_an_outage", [True, False])
def test_a_call_with_no_verdict_leaves_the_saved_one(endpoint, answers, forget, is_an_outage):
    extras = {"against": answers / "b.md", "repeats": 1, "probe": True}
    first = st.grade(answers, model="judge", **extras)
    forget()
    if is_an_outage:
        endpoint.script = only_about("rename")
    again = st.grade(answers, model="judge", max_calls=None if is_an_outage else 2, **extras)
    assert "saved verdict stands" in again.warnings[-1]
    for grades in (again, st.grade(answers)):
        assert (grades.answers, grades.pairings) == (first.answers, first.pairings)
        assert set(first.probes) <= set(grades.probes)


def test_a_judge_that_comes_back_has_its_verdicts(endpoint, answers, forget):
    for judge in ("org/first", "org:first", "other"):  # The first two make one file name.
        st.grade(answers, model=judge)
    forget()
    for judge in ("org/first", "other", "org:first", "org/first"):
        assert scores(st.grade(answers, model=judge, max_calls=1)) == [1, 0.4]
    assert len(list(answers.glob("seatrial-grades*"))) == 3


def test_a_judges_verdicts_in_two_files_are_joined(endpoint, answers, forget):
    """As 0.1.0 left them, when a judge came back after another."""
    st.grade(answers / "a.md", model="first")
    earlier = (answers / "seatrial-grades.json").rename(answers / "earlier")
    st.grade(answers / "b.md", model="first")
    aside = earlier.rename(answers / "seatrial-grades.first.json")
    st.grade(answers, model="second")
    assert [system.n_ungraded for system in st.calibrate(aside).systems] == [0]
    forget()
    endpoint.replies(failure(404, "No such model"))
    assert scores(st.grade(answers, model="first")) == [1, 0.4]


def test_verdicts_under_an_earlier_wording_return_with_it(endpoint, answers):
    st.grade(answers, model="judge")
    (answers / "rubric.toml").write_text(RUBRIC.replace("the user", "the disk"))
    assert scores(st.grade(answers, model="judge")) == [1, 0.6]
    (answers / "rubric.toml").write_text(RUBRIC)
    assert scores(st.grade(answers)) == [1, 0.4]


def test_runs_that_end_together_keep_each_others_verdicts(endpoint, answers):
    files = [shutil.copy(answers / "a.md", answers / f"copy-{n}.md") for n in range(6)]
    st.grade(answers / "a.md", model="judge")
    together = threading.Barrier(len(files), timeout=60)
    with ThreadPoolExecutor(len(files)) as pool:
        list(pool.map(lambda file: (together.wait(), st.grade(file, model="judge")), files))
    assert scores(st.grade(files)) == [1] * len(files)
