"""`seatrial batch`, with real kernels."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial.batch import kernel
from seatrial.batch.execute import NotebookRequest, execute
from seatrial.batch.folder import BatchFolder
from seatrial.batch.notebooks import cleared, read_notebook, templates
from seatrial.batch.plan import plan_batch
from seatrial.batch.records import recorded_in
from seatrial.batch.run import run_batch
from seatrial.settings import load_settings

from .notebook_maker import runs_in, write_notebook

pytestmark = pytest.mark.slow

NEVER_PASSES = "#!/bin/bash\necho 0 > /logs/verifier/reward.txt\n"


@pytest.mark.thorough
def test_tasks_are_reviewed_resumed_by_content_and_verified(cli, make_task, any_engine, tmp_path):
    sound = make_task(name="set/sound")
    broken = make_task({"task.toml": "x ="}, name="set/broken")
    command = ("batch", "review-task", ".", "-p", "quick=true", "--json")

    first = cli(*command)
    runs = runs_in(first)
    assert first.returncode == 0
    assert "[2/2]" in first.stderr
    assert runs["set-broken"]["results"]["verdict"] == "fail"
    assert runs["set-sound"]["results"]["verdict"] == "pass"
    assert runs["set-sound"]["results"]["not_tried"][0].startswith("Not asked for: cheats")
    saved = Path(runs["set-sound"]["path"])
    nbformat.validate(nbformat.read(saved, 4))
    assert "The solution passed" in saved.with_suffix(".html").read_text()
    assert "widget" not in saved.read_text()

    (broken / "task.toml").write_text("")
    (sound / "instruction.md").touch()
    second = cli(*command)
    assert second.returncode == 0
    assert {n: run["resumed"] for n, run in runs_in(second).items()} == {
        "set-broken": False,
        "set-sound": True,
    }

    (sound / "tests" / "test.sh").write_text(NEVER_PASSES)
    before = saved.read_bytes()
    verified = cli("batch", "--verify", tmp_path / "batches", "--json", cwd=broken)
    unchanged, changed = json.loads(verified.stdout)["notebooks"]
    assert verified.returncode == 1
    assert (unchanged["status"], changed["status"]) == ("holds", "changed")
    assert {"what": "verdict", "recorded": "pass", "now": "fail"} in changed["changes"]
    assert saved.read_bytes() == before


@pytest.mark.release
def test_a_batch_of_one_submission_keeps_the_rest_of_the_table(cli, make_task, tmp_path):
    source = """
        from seatrial.batch.records import record
        record(mark=int(open(f"{task}/instruction.md").read()))
    """
    write_notebook(tmp_path / "n.ipynb", 'task = ""; strict = False', source)

    def hand_in(name, text):
        return make_task({"instruction.md": text}, name=f"class/{name}/task")

    def table():
        with (tmp_path / "batches/n/results.csv").open(encoding="utf-8-sig") as file:
            return [(r["name"], r["mark"], r["error"][:10]) for r in csv.DictReader(file)]

    hand_in("ann", "1"), hand_in("bob", "none")
    cli("batch", "n.ipynb", "class", "-p", "strict=true")
    ann = hand_in("ann", "2")
    again = cli("batch", tmp_path / "n.ipynb", "task", "-o", tmp_path / "batches/n", cwd=ann.parent)
    assert again.returncode == 0
    whole = [("ann-task", "2", ""), ("bob-task", "", table()[1][2])]
    assert table() == whole
    assert whole[1][2]
    for name, text in (("cy", "3"), ("di", "4")):  # Alone, each would be called "task".
        cli("batch", "n.ipynb", hand_in(name, text))
    assert [mark for _, mark, _ in table()] == ["2", "", "3", "4"]
    assert "bob-task" in (tmp_path / "batches/n/index.html").read_text()


@pytest.mark.release
def test_a_change_of_input_or_notebook_reruns_and_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = """
        from IPython.display import HTML, display
        from seatrial.batch.records import record
        display(HTML("<b onclick='x()'>bold</b><script>x()</script>"))
        record(text=open(file).read())
    """
    notebook = write_notebook(tmp_path / "n.ipynb", 'file = "in.txt"', source)
    out = tmp_path / "batches" / "n"

    def run():
        seen, plan = [], plan_batch(str(notebook))
        run_batch(plan, out, load_settings(), 200, lambda _, ran: seen.append(ran), rerun=False)
        [ran] = filter(None, seen)  # One that was resumed would not be here.
        return ran.results

    (tmp_path / "in.txt").write_text("one")
    assert run() == {"text": "one"}
    (tmp_path / "in.txt").write_text("=1+<i>")
    assert run() == {"text": "=1+<i>"}
    with (out / "results.csv").open(encoding="utf-8-sig") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=1+<i>"]
    assert "=1+&lt;i&gt;" in (out / "index.html").read_text()
    page = (out / "notebooks" / "n.html").read_text()
    assert "<b>bold</b>" in page
    assert "<script" not in page
    write_notebook(notebook, 'file = "in.txt"', "1")
    assert run() == {}


@pytest.mark.thorough
def test_ctrl_c_keeps_what_finished_and_leaves_no_kernel(tmp_path):
    source = """
        import os, pathlib, time
        if n == 2:
            pathlib.Path("pid").write_text(f"{os.getpid()}\\n")
            time.sleep(200)
    """
    write_notebook(tmp_path / "n.ipynb", "n = 0", source)
    (tmp_path / "g.csv").write_text("n\n1\n2\n3")
    words = ["-m", "seatrial", "batch", "n.ipynb", "--grid", "g.csv", "-n", "1", "--json"]
    pid = tmp_path / "pid"
    with subprocess.Popen([sys.executable, *words], cwd=tmp_path, stdout=subprocess.PIPE) as batch:
        while batch.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.05)
        batch.terminate()  # It acts as Ctrl-C, which a job in the background would ignore.
        runs = json.loads(batch.communicate()[0])["notebooks"]
    assert batch.returncode == 130
    assert [run["status"] for run in runs] == ["done", "pending", "pending"]
    assert "2 not run" in (tmp_path / "batches/n/index.html").read_text()
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


@pytest.mark.parametrize(
    ("source", "seconds", "message"),
    [
        ("import os; os._exit(1)", 200, "The kernel died"),
        ("import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(200)", 2, "after 2 s"),
    ],
)
def test_a_dead_or_deaf_kernel_is_an_error(tmp_path, monkeypatch, source, seconds, message):
    monkeypatch.setattr(kernel, "_GRACE_SECONDS", 0.2)
    notebook = cleared(read_notebook(write_notebook(tmp_path / "n.ipynb", source, "print(1)")))
    executed = execute(NotebookRequest(notebook, {}, tmp_path, (), tmp_path, {}, seconds), Cancel())
    assert executed.status == "error"
    assert message in executed.error
    assert executed.notebook["cells"][-1]["outputs"] == []


def test_a_folder_that_is_in_use_or_is_not_a_batch_is_left_alone(tmp_path):
    def refused(folder, message):
        with pytest.raises(SeatrialError, match=message), BatchFolder(folder).held():
            pass

    with BatchFolder(tmp_path / "out").held():
        refused(tmp_path / "out", "Another batch")
    refused(tmp_path, "holds something else")
    (tmp_path / "out" / "seatrial-batch.json").write_text('{"version": 2}')
    refused(tmp_path / "out", "Upgrade Seatrial")


def test_nothing_to_verify_is_not_a_pass(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    done = cli("batch", "--verify", templates()["review-task"], "empty", "gone.ipynb")
    assert done.returncode == 2
    assert "no saved results" in done.stdout
    assert "holds no notebook" in done.stdout
    assert "in 0 of 3 notebooks" in done.stdout


@pytest.mark.release
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("review-task", {"verdict": "pass", "cheats": "pass"}),
        ("compare-jobs", {"reward.control": 0, "reward.treatment": 1, "left_out": 0}),
    ],
)
def test_a_template_runs_under_plain_papermill_with_its_defaults(
    name, expected, any_engine, tmp_path
):
    command = [sys.executable, "-m", "papermill", templates()[name], "out.ipynb"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert expected.items() <= recorded_in(read_notebook(tmp_path / "out.ipynb")).items()


@pytest.mark.release
def test_a_run_is_repeated_when_anything_that_it_read_has_changed(cli, tmp_path):
    (tmp_path / "marks").mkdir()
    (tmp_path / "scale.py").write_text("FACTOR = 2\n")
    source = """
        import pathlib, scale, seatrial as st
        total = sum(int(file.read_text()) for file in pathlib.Path("marks").iterdir())
        pathlib.Path("total.txt").write_text(str(total))
        st.record(total=scale.FACTOR * int(pathlib.Path("total.txt").read_text()))
    """
    write_notebook(tmp_path / "sum.ipynb", "", source)

    def after(name, text):
        (tmp_path / name).write_text(text)
        [run] = runs_in(cli("batch", "sum.ipynb", "--json")).values()
        return run["results"]["total"], run["resumed"]

    assert after("marks/ann", "1") == (2, False)
    assert after("total.txt", "unread") == (2, True)
    assert after("scale.py", "FACTOR = 10\n") == (10, False)
    assert after("marks/bo", "2") == (30, False)


@pytest.mark.release
def test_an_edited_table_or_notebook_is_kept_when_it_is_replaced(cli, tmp_path):
    write_notebook(tmp_path / "one.ipynb", "", "1")
    out = tmp_path / "batches" / "one"
    cli("batch", "one.ipynb")
    notebook = nbformat.read(saved := out / "notebooks" / "one.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("Well done, Ann."))
    nbformat.write(notebook, saved)
    (out / "results.csv").write_text("name,mark\none,B+\n")
    for _ in range(2):
        assert cli("batch", "one.ipynb", "--no-cache").returncode == 0
    notebook_copy, table_copy = sorted((out / "edited").iterdir())
    assert "Well done" in notebook_copy.read_text()
    assert "B+" in table_copy.read_text()
