"""Seatrial in a real kernel."""

import threading
import time
import uuid

import nbformat
import papermill
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.workbench.task_files import ensure_notebook

from ..waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]


def notebook_client(folder, *cells):
    sources = ["import seatrial as st", *cells]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    resources = {"metadata": {"path": folder}}
    return NotebookClient(notebook, kernel_name="python3", allow_errors=True, resources=resources)


def pages(cell):
    return [output.data.get("text/html", "") for output in cell.outputs if "data" in output]


def test_results_show_once_and_are_static_when_saved(make_task, tmp_path):
    make_task()
    cells = notebook_client(
        tmp_path,
        "task = st.load('task'); task",
        "job = task.run(k=2)",
        "job",
        "task.check(quick=True)",
        "%%trial task\necho '<b>hi</b>'; echo done > out.txt",
        "print(_.reward)",
        "%%trial\ntrue",
        "job.trials[0].trajectory",
        "from seatrial.widgets import Board\nboard = Board(task); board",
        "import time\nboard.check(quick=True)\nwhile not board.gate: time.sleep(0.05)",
        "board._draw()  # Waits for the check's own thread to finish drawing.",
    ).execute()["cells"]
    [task], [job], [job_again], [gate], [trial] = map(pages, cells[1:6])
    assert "<code>done</code>" in task
    assert job == job_again
    assert "2 of 2 passed" in job
    assert ("✓ pass" in gate, "running" in gate) == (True, False)
    assert all(words in trial for words in ("reward 1", "/app/out.txt", "&lt;b&gt;hi"))
    assert cells[6].outputs[0].text == "1.0\n"
    [line] = cells[7].outputs[0].traceback
    assert "%%trial TASK" in line
    [trajectory], [_, board] = map(pages, cells[8:10])
    assert "echo done" in trajectory
    assert "✓ pass" in board  # A later cell's check has reached the board's saved copy.


def test_progress_is_live_and_an_interrupt_stops_the_trials(make_task, tmp_path):
    make_task({"solution/solve.sh": "sleep 250"})
    client = notebook_client(tmp_path, "st.load('task').run(k=3)", "print('alive')")
    cell = client.nb.cells[1]

    def interrupt_once_running():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and "running the agent" not in "".join(pages(cell)):
            time.sleep(0.1)
        seen.extend(pages(cell))
        client.km.provisioner.process.send_signal(2)

    seen = []
    watcher = threading.Thread(target=interrupt_once_running)
    watcher.start()
    client.execute()
    watcher.join()
    assert "running the agent" in seen[0]
    assert "3 did not finish" in pages(cell)[0]
    assert "Interrupted" in cell.outputs[-1].traceback[0]
    assert client.nb.cells[2].outputs[0].text == "alive\n"


def test_a_cell_can_start_from_the_solution_and_be_kept_as_a_case(make_task, tmp_path):
    make_task()
    magic = '%%trial task --after-oracle --save emptied --expect fail --reason "It is empty."'
    cells = notebook_client(
        tmp_path, f"{magic}\n: > out.txt", "print(st.load('task').check(only=['cases']).verdict)"
    ).execute()["cells"]
    assert "reward 0" in pages(cells[1])[0]
    assert "after-oracle" in (tmp_path / "task/cases/emptied.sh").read_text()
    assert cells[2].outputs[-1].text == "pass\n"


def test_a_tasks_own_notebook_runs_under_papermill(make_task):
    task = make_task()
    ran = papermill.execute_notebook(ensure_notebook(task), None, cwd=task, progress_bar=False)
    shown = "".join(page for cell in ran.cells if cell.get("outputs") for page in pages(cell))
    assert "3 of 3 passed" in shown
    assert "reward 0" in shown


def test_a_job_resumes_after_its_kernel_was_killed(make_task, tmp_path, runs_on_host):
    marker = f"stuck-{uuid.uuid4().hex}"
    stick = f'[ -n "$STICK" -a "$SEATRIAL_SEED" = 2 ] && exec -a {marker} sleep 250'
    files = {
        "task.toml": '[solution.env]\nSTICK = "${PATH:-}"',
        "solution/solve.sh": f"#!/bin/bash\n{stick}\necho done > /app/out.txt\n",
    }
    make_task(files)
    cell = "st.load('task').run(k=3, seed=1, at_once=1, allow_env=['PATH'])"
    client = notebook_client(tmp_path, cell)

    def kill_once_stuck():
        wait_until(lambda: runs_on_host(marker))
        client.km.provisioner.process.kill()

    threading.Thread(target=kill_once_stuck, daemon=True).start()
    with pytest.raises(DeadKernelError):
        client.execute()
    [finished] = [file.parent for file in tmp_path.glob("jobs/*/*/result.json")]
    before = hash_tree(finished)
    assert (st.resume(finished.parent).rewards, hash_tree(finished)) == ([1, 1, 1], before)
    assert len(list(finished.parent.glob("*/"))) == 3
    wait_until(lambda: not runs_on_host(marker))
