"""Solutions whose files differ from run to run."""

import subprocess

import pytest

import seatrial as st
from seatrial.gate.experiments.varying import write_keeping

from .test_mutants import verifier


def test_a_change_keeps_the_words_of_the_run_that_it_is_made_in(tmp_path):
    file = tmp_path / "a file"
    file.write_text("id=c3 n=7\n")
    command = write_keeping(str(file), b"id=a1 n=7\n", b"id=b2 n=7\n", b"n='8'\r\nid=a1")
    subprocess.run(["bash", "-c", command], check=True)
    assert file.read_bytes() == b"n='8'\r\nid=c3"


@pytest.mark.parametrize("second", [b"one two", b"\0\xff"])
def test_files_of_another_shape_cannot_be_changed(second):
    assert write_keeping("/a", b"one", second, b"other") is None


@pytest.mark.thorough
def test_mutants_go_on_where_another_runs_files_fail(make_task, any_engine):
    solution = """\
        #!/bin/bash
        echo $RANDOM$RANDOM$RANDOM > /var/tmp/last
        echo "{\\"token\\": \\"t$(cat /var/tmp/last)\\", \\"total\\": 12}" > /app/out.json
    """
    files = {
        "instruction.md": "Write the `token` and the `total` to /app/out.json.\n",
        "solution/solve.sh": solution,
        "tests/test.sh": verifier('grep -q "\\"t$(cat /var/tmp/la*)\\"" out.json'),
    }
    check = st.load(make_task(files)).check(only=["mutants"])["mutants"]
    leads = [item.message for item in check.evidence if item.status in ("review", "fail")]
    assert any("total" in message for message in leads), check
    assert any(item.message.startswith("Caught") for item in check.evidence)
