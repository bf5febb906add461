"""Attempts that run a changed copy of the solution."""

from types import SimpleNamespace

import seatrial as st
from seatrial.gate.experiments.afresh import solved_afresh
from seatrial.task.loader import load_task


def test_a_changed_copy_runs_with_its_own_files(make_task, tmp_path):
    folder = make_task(
        {
            "solution/solve.sh": "#!/bin/bash\nbash /solution/more.sh\n",
            "solution/more.sh": "cp /solution/out.txt /app/out.txt\n",
            "solution/out.txt": "wrong\n",
        }
    )
    facts = SimpleNamespace(task=load_task(folder))
    script = tmp_path / "attempt.sh"
    script.write_text(solved_afresh(facts, "mutant:1", "", {"out.txt": b"done\n"}).text)
    assert st.load(folder).run(f"script:{script}").trials[0].reward == 1
