import sys
from importlib import import_module

import pytest

from seatrial.lab.lessons import copy_course


@pytest.fixture
def course(tmp_path):
    """A student's copy of the course, as the installed package gives it."""
    copy_course(tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    """By their numbers, as text."""
    folder = tmp_path_factory.mktemp("course")
    copy_course(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        lesson = import_module("coach.lesson").Lesson
        yield {str(number): lesson(number, folder / "work", {}) for number in range(1, 7)}
    for name in [name for name in sys.modules if name.partition(".")[0] == "coach"]:
        del sys.modules[name]
