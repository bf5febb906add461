"""`seatrial batch` on workers that have folders of their own."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import seatrial as st

from ..batch.notebook_maker import runs_in, write_notebook
from ..waiting import wait_until

pytestmark = pytest.mark.slow

SOURCE = """
    import os, pathlib, time
    import seatrial as st

    worker = os.environ["WORKER_NAME"]
    if worker == "doomed":
        pathlib.Path(os.environ["STUCK"]).touch()
        time.sleep(120)
    # Here the client's disk could be reached, so show that it is not what is read.
    own = os.path.realpath(os.environ["TMPDIR"])
    copies = [os.path.realpath(path).startswith(own) for path in (task, note)]
    job = st.load(task).run()
    st.record(worker=worker, job=job, note=open(note).read(), copies=copies)
    st.record(at=os.path.abspath(task))
"""


@pytest.mark.release
def test_a_lost_workers_notebook_is_rerun_and_all_comes_home(make_fleet, make_task, cli, tmp_path):
    fleet, stuck = make_fleet(), tmp_path / "stuck"
    fleet.add("doomed", "steady", env={"STUCK": str(stuck)})
    tasks = [make_task({"instruction.md": name}, f"project/set/{name}") for name in "ab"]
    project, note = tmp_path / "project", tmp_path / "note.txt"
    note.write_text("from afar")
    write_notebook(project / "n.ipynb", 'task = ""\nnote = ""', SOURCE)
    options = ("--scheduler", fleet.address, "--json")

    with ThreadPoolExecutor(1) as pool:
        words = ("batch", "n.ipynb", "set", "-p", f"note={note}", *options)
        running = pool.submit(cli, *words, cwd=project)
        wait_until(lambda: stuck.exists() or running.done())
        fleet.kill("doomed")
    done = running.result()

    assert done.returncode == 0, done.stdout
    assert stuck.exists()
    runs = runs_in(done)
    for task in tasks:
        assert runs[task.name]["results"] == {
            "worker": "steady",
            "job.mean": 1,
            "job.n_trials": 1,
            "job.n_errors": 0,
            "note": "from afar",
            "copies": [True, True],
            "at": str(task),
        }
        [job] = (project / "batches/n/jobs" / task.name).iterdir()
        assert [trial.task_path for trial in st.load_job(job).trials] == [task]
        assert str(fleet.home) not in Path(runs[task.name]["path"]).read_text()

    note.write_text("changed")
    verified = cli("batch", "--verify", runs["a"]["path"], *options)
    [notebook] = json.loads(verified.stdout)["notebooks"]
    assert notebook["changes"] == [{"what": "note", "recorded": "from afar", "now": "changed"}]


@pytest.mark.release
def test_the_files_that_a_notebook_writes_come_home(make_fleet, cli, tmp_path):
    fleet, project = make_fleet(), tmp_path / "project"
    fleet.add("steady")
    project.mkdir()
    (project / "note.txt").write_text("from afar")
    source = "import os, shutil; os.mkdir('out'); shutil.copy(note, 'out/copy.txt')"
    write_notebook(project / "n.ipynb", 'note = "note.txt"', source)
    assert cli("batch", "n.ipynb", "--scheduler", fleet.address, cwd=project).returncode == 0
    [file] = (project / "batches/n/jobs/n/files").rglob("*.txt")
    assert (file.parent.name, file.read_text()) == ("out", "from afar")
