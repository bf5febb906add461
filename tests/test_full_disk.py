"""An author's files on a disk that really fills. A full job folder is in `test_resuming.py`."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import seatrial as st

pytestmark = [pytest.mark.slow, pytest.mark.local]


def test_no_file_of_the_authors_is_left_half_written(make_task, monkeypatch):
    task = make_task({"large": "a" * 20_000, "../try.sh": "true\n"}, "work/task")
    job = st.load(task).run("script:work/try.sh", engine="local")
    job.label(job.trials[0], "fair-failure", by="a")
    shutil.move(job.path, "work/job")
    script = 'mkdir disk; mount -t tmpfs -o size=1m none disk; cp -r work disk; cd disk/work; "$@"'
    inside = Path(__file__).with_name("full_disk_inside.py")
    run = [sys.executable, "-m", "pytest", "-q", "-c", "/dev/null", "-p", "no:cacheprovider"]
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    argv = ["unshare", "-rm", "sh", "-ec", script, "sh", *run, "--noconftest", inside]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert (done.returncode, "5 passed" in done.stdout) == (0, True), done.stdout + done.stderr
