import pytest

from seatrial.task.scaffold import scaffold


@pytest.fixture(scope="session")
def with_pytest(tmp_path_factory):
    """The start of a Dockerfile that has pytest, by the templates' line, to share its layer."""
    folder = tmp_path_factory.mktemp("template")
    scaffold(folder, "data-file")
    lines = (folder / "tests/Dockerfile").read_text().splitlines()
    return "".join(f"{line}\n" for line in lines if line.startswith(("FROM", "RUN pip")))


@pytest.fixture
def shared_task(make_task, with_pytest):
    """A task with a shared verifier that runs pytest."""

    def make(files=(), command="python -m pytest -rA /tests/test_out.py"):
        defaults = {
            "environment/Dockerfile": with_pytest + "WORKDIR /app\n",
            "tests/test_out.py": """
                from pathlib import Path

                def test_out():
                    assert Path("/app/out.txt").read_text() == "done\\n"
            """,
            "tests/test.sh": f"#!/bin/bash\n{command}\necho $((! $?)) >/logs/verifier/reward.txt",
        }
        return make_task({**defaults, **dict(files)})

    return make
