import pytest

from seatrial.lab.lessons import copy_course


@pytest.fixture
def course(tmp_path):
    """A student's copy of the course, as the installed package gives it."""
    copy_course(tmp_path / "course")
    return tmp_path / "course"
