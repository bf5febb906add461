import pytest

from seatrial.engines.protocol import ImageSource
from seatrial.trial.containers.last_copy import split_last_copy

BASE = "FROM python:3.11-slim\n"


def split(make_task, tmp_path, dockerfile, files=()):
    path = make_task({"tests/Dockerfile": dockerfile, **dict(files)})
    return split_last_copy(ImageSource(path / "tests"), tmp_path / "scratch")


def test_the_rest_keeps_its_lines_and_the_files_are_those_of_a_build(make_task, tmp_path):
    files = {"tests/.dockerignore": "secret\n", "tests/secret": ""}
    found = split(make_task, tmp_path, f"{BASE}\nRUN true\nCOPY . /tests/\n# End.\n", files)

    assert (found.rest.context / "Dockerfile").read_text() == f"{BASE}\nRUN true\n"
    names = {entry.path for entry in found.files}
    assert names == {"/tests/test.sh", "/tests/Dockerfile", "/tests/.dockerignore"}


@pytest.mark.parametrize(
    "steps",
    [
        "",
        "COPY . /tests\nRUN chmod -R 700 /tests",
        "COPY test.sh /\nCOPY . /tests",
        "RUN --mount=target=/in true\nCOPY . /tests",
        "COPY --chown=nobody . /tests",
        "COPY . $FOLDER",
        "COPY . .",
        "ADD . /tests",
    ],
)
def test_any_other_dockerfile_is_built_whole(make_task, tmp_path, steps):
    assert split(make_task, tmp_path, BASE + steps) is None
