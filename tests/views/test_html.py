import re

import pytest

import seatrial as st
from seatrial.views.gate import gate_view
from seatrial.views.job import job_view

from ..analysis.job_maker import JobMaker

HOSTILE = "<img src=x onerror=alert(1)>"


def tags(page):
    return set(re.findall(r"<(\w+)", page))


def test_an_instruction_cannot_run_script_or_fetch(make_task):
    text = (
        f"# Title\n{HOSTILE} <script>x</script> ![a](http://localhost/a) [b](javascript:alert(1))"
    )
    page = st.load(make_task({"instruction.md": text}))._repr_html_()
    assert "h1" in tags(page)
    assert not tags(page) & {"img", "script"}
    assert 'href="javascript' not in page


def test_whatever_a_trial_writes_stays_text(make_task, any_engine):
    files = {
        "solution/solve.sh": f"echo '{HOSTILE}' | tee '/app/{HOSTILE}'",
        "tests/test.sh": f"""
            echo 'FAILED t.py::{HOSTILE} - {HOSTILE}'
            echo '{{"{HOSTILE}": 0}}' > /logs/verifier/reward.json
        """,
    }
    task = st.load(make_task(files, name=HOSTILE))
    job = task.run(k=2)
    for page in (job_view(job), gate_view(task.check(quick=True))):
        assert page.count("&lt;img") >= 6
        assert not tags(page) & {"img", "script", "style"}


def test_a_task_broken_since_loading_shows_why(make_task):
    task = st.load(make_task())
    (task.path / "task.toml").write_text("oops")
    assert "task.toml:1" in task._repr_html_()


@pytest.mark.slow
def test_a_job_counts_passes_by_the_tasks_full_marks(make_task, any_engine):
    files = {
        "seatrial.toml": "[reward]\nfull = 0.8\n",
        "tests/test.sh": "echo 0.8 > /logs/verifier/reward.txt\n",
    }
    assert "2 of 2 passed" in job_view(st.load(make_task(files)).run(k=2))


def test_a_trial_with_no_reward_is_not_among_a_jobs_failures(tmp_path):
    job = JobMaker(tmp_path / "job").add_tries({"a": [1, 0, None]})
    assert "1 of 2 passed" in job_view(job.load())
