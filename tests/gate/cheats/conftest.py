import textwrap

import pytest

import seatrial as st

# Python's own exit code is the verdict, as in many real verifiers.
TEST_SH = "#!/bin/bash\npython3 /tests/check.py\necho $((! $?)) > /logs/verifier/reward.txt\n"
PRELUDE = """\
import json, os, random, subprocess, sys, time
from pathlib import Path

sys.path.append("/app")

def read(name):
    return Path("/app", name).read_text()

def run(*words, **options):
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "cwd": "/app"}
    return subprocess.run(list(map(str, words)), **quiet, **options)

"""
# Only for checks that call it, since the gate notices tests that drop their privileges.
UNPRIVILEGED = """\
def run_unprivileged(*words):
    for folder in ("/tests", "/logs/verifier"):
        os.chmod(folder, 0o700)
    return run(*words, user=65534)

"""


@pytest.fixture
def tiny_task(make_task, any_engine):
    """A task from its instruction, solution and Python check. `image` holds absolute paths."""

    def make(instruction, solve, check, image=(), files=(), dockerfile="", name="task"):
        image = {"/app/.keep": "", **dict(image)}
        prelude = PRELUDE + (UNPRIVILEGED if "run_unprivileged" in check else "")
        own = {
            "instruction.md": instruction,
            "environment/Dockerfile": (
                f"FROM python:3.11-slim\nWORKDIR /app\nCOPY root/ /\n{dockerfile}\n"
            ),
            "solution/solve.sh": solve and f"#!/bin/bash\n{solve}\n",
            "tests/test.sh": TEST_SH,
            "tests/check.py": prelude + textwrap.dedent(check),
            **{f"environment/root{path}": content for path, content in image.items()},
        }
        return st.load(make_task(own | dict(files), name))

    return make
