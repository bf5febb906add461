"""Agents' jobs as evidence, and how repairs and filtering move their scores."""

import pytest

import seatrial as st
from seatrial._util.errors import SeatrialError
from seatrial.api.audits import audit

FAILURE = {"verifier/test-stdout.txt": "E   AssertionError: no such key"}


def test_jobs_show_solvable_tasks_and_point_to_leaks(make_task, make_job, tmp_path):
    job = make_job("new")
    for name in ("solved", "peeked", "never"):
        make_task({"solution/solve.sh": None}, f"set/{name}")
    job.add("org/solved", 1)
    job.add("peeked", 1, steps=["cat /solution/solve.sh"])
    job.add_tries({"never": [0, 0, 0], "stranger": [1]}, files=FAILURE)
    result = audit(tmp_path / "set", job=job.load(), trials=False)
    assert {task.name: task["T.8"].status for task in result.tasks} == {
        "never": "not assessed",
        "peeked": "not assessed",
        "solved": "measured",
    }
    assert (result.flagged("leaky"), result.flagged("unsolvable")) == (["peeked"], ["never"])
    assert not any(flag.proved for task in result.tasks for flag in task.flags)
    assert "stranger" in result.limits[-1]


def test_repairs_and_filtering_have_sizes_and_intervals(make_task, make_job, tmp_path):
    for n in range(8):
        make_task({"instruction.md": "Write to /srv/out.txt."} if n < 2 else {}, f"set/t{n}")
    old = make_job("old").add_tries({f"t{n}": [0, 0] for n in range(9)})
    new = make_job("new").add_tries({f"t{n}": [0, 0] if n < 2 else [1, n % 2] for n in range(8)})
    new.add("t3", None, error="RateLimitError")
    result = audit(tmp_path / "set", job=new.path, before=old.path, trials=False)
    repair, kept = result.shifts
    assert (repair.kind, repair.n_paired, repair.dropped) == ("repair", 8, ("t8",))
    assert (repair.before.n_trials, repair.after.n_trials, repair.after.n_errors) == (18, 16, 1)
    assert 0 < repair.difference.low < repair.difference.value == 9 / 16
    assert (kept.dropped, kept.before.mean.value, kept.after.mean.value) == (
        ("t0", "t1"),
        9 / 16,
        0.75,
    )
    assert kept.after.mean.low < 0.75 < kept.after.mean.high
    assert "8 tasks paired, 1 task dropped" in result._repr_html_()


def test_another_agents_job_says_nothing_of_a_repair(make_task, make_job):
    old, new = make_job("old").add_tries({"task": [0]}, agent="weak"), make_job("new")
    new.add("task", 1)
    result = audit(make_task(), job=new.path, before=old.path, trials=False)
    assert [shift.kind for shift in result.shifts] == ["filter"]
    assert "No agent and model is in the jobs of both" in result.limits[-1]
    with pytest.raises(SeatrialError, match="Give both"):
        audit(make_task(), before=old.path)


@pytest.mark.slow
def test_a_pass_from_before_an_edit_does_not_show_a_task_solvable(make_task, any_engine, tmp_path):
    path = make_task({"solution/solve.sh": None})
    (tmp_path / "try.sh").write_text(f"echo done > /app/out.txt  # {'Some real work. ' * 9}")
    job = st.load(path).run("script:try.sh")
    assert audit(path, job=job, trials=False).tasks[0]["T.8"].status == "measured"
    (path / "tests/test.sh").write_text("#!/bin/bash\necho 0 > /logs/verifier/reward.txt\n")
    result = audit(path, job=job, trials=False)
    assert result.tasks[0]["T.8"].status == "not assessed"
    assert "other versions" in result.limits[-1]
