import json
import re

import nbformat
import pytest

pytestmark = pytest.mark.slow


def test_a_second_copy_restores_what_is_missing_and_keeps_answers(cli, tmp_path):
    assert "open 1-anatomy.ipynb" in cli("course").stdout
    (tmp_path / "course" / "1-anatomy.ipynb").write_text("my answers")
    (tmp_path / "course" / "4-flakiness.ipynb").unlink()

    report = json.loads(cli("course", "--json").stdout)

    assert report["written"] == ["4-flakiness.ipynb"]
    assert "1-anatomy.ipynb" in report["kept"]
    assert (tmp_path / "course" / "1-anatomy.ipynb").read_text() == "my answers"


def test_a_file_in_the_way_is_named(cli, tmp_path):
    (tmp_path / "taken").write_text("mine")

    done = cli("course", "taken")

    assert (done.returncode, (tmp_path / "taken").read_text()) == (2, "mine")
    assert "taken: File exists" in done.stderr


def test_the_course_is_whole_and_keeps_to_the_public_interface(course):
    pages = [*course.glob("*.ipynb"), *course.glob("*.md")]
    for file in [*pages, *course.glob("coach/**/*.py")]:
        text = file.read_text()
        assert not re.search(r"from seatrial|import seatrial(?! as st)|\bst\._", text), file
    for file in pages:
        for link in re.findall(r"\]\(([\w.-]+)\)", file.read_text()):
            assert (course / link).is_file(), file
    for file in course.glob("*.ipynb"):
        assert not any(cell.get("outputs") for cell in nbformat.read(file, 4).cells), file
