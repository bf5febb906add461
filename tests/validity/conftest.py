import pytest

from ..analysis.job_maker import JobMaker

IMAGE = "FROM python:3.11-slim\nWORKDIR /app\n"


@pytest.fixture
def graded(make_task):
    """A task whose tests are one Python script, with a separate verifier if it has artifacts."""

    def make(instruction, solution, check, files=(), artifacts=(), name="task"):
        config = f'artifacts = {list(artifacts)}\n[verifier]\nenvironment_mode = "separate"\n'
        script = (
            "#!/bin/bash\npython3 -IS /tests/check.py\necho $((! $?)) >/logs/verifier/reward.txt"
        )
        defaults = {
            "task.toml": config if artifacts else "",
            "instruction.md": instruction,
            "solution/solve.sh": solution and f"#!/bin/bash\n{solution}\n",
            "tests/check.py": check,
            "tests/test.sh": script,
            "tests/Dockerfile": f"{IMAGE}COPY . /tests\n" if artifacts else None,
        }
        if any(name.startswith("environment/") for name in dict(files)):
            defaults["environment/Dockerfile"] = f"{IMAGE}COPY . /app\n"
        return make_task({**defaults, **dict(files)}, name)

    return make


@pytest.fixture
def make_job(tmp_path):
    return lambda name: JobMaker(tmp_path / "jobs" / name)
