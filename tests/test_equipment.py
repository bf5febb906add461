"""The suite itself, on a machine that has only Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

# Each has a fixture of a wide scope that opens Docker or a model.
FILES = ("tests/trial/test_network.py", "tests/judge/test_real_model.py")


@pytest.mark.parametrize(("rule", "code", "outcome"), [("", 0, "skipped"), ("1", 1, "errors")])
def test_what_is_missing_is_skipped_before_any_fixture_opens_it(tmp_path, rule, code, outcome):
    bare = {"DOCKER_HOST": f"unix://{tmp_path}/absent", "SEATRIAL_TEST_MODEL": ""}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-m", "equipped", f"-ocache_dir={tmp_path}", *FILES],
        cwd=Path(__file__).parents[1],
        env={**os.environ, **bare, "SEATRIAL_FORBID_SKIPS": rule},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout.splitlines()[-1].split()[1]) == (code, outcome)
