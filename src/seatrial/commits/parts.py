"""Telling a project's tests from its code and its prose, by whole parts of each path."""

import re
from collections.abc import Iterable

_FOLDERS = {"test", "tests", "__tests__", "spec", "specs", "testing", "unittests"}
"""Below the top, one of these may be a part of the product, so it must hold a test to count."""
_FIXTURES = {"__snapshots__", "__mocks__", "__fixtures__", "testdata", "test_data", "test_files"}
_TEST = re.compile(
    r"(test_.*|.*_tests?|tests)\.py|.*[._-](test|spec)\.\w+|test([-_.].*)?\.[cm]?[jt]sx?"
    r"|.*Tests?\.(java|kt|cs|php)"
)
_SUPPORT = re.compile(r"conftest\.py|.*\.snap")
_PROSE = re.compile(
    r"(?i)(docs?|\.github|\.circleci|changelog\.d|changes|news|\.changeset)/.*|.*\.(md|rst|adoc)"
    r"|(changelog|changes|history|news|authors|contributors|readme|license)(\.txt)?"
)


def is_a_test(path: str) -> bool:
    return path == "test.py" or bool(_TEST.fullmatch(path.rpartition("/")[2]))


def is_prose(path: str) -> bool:
    return bool(_PROSE.fullmatch(path))


def roots_of_tests(paths: Iterable[str]) -> dict[str, str]:
    """For each path that belongs to the tests, the outermost file or folder that wholly does."""
    paths = list(paths)
    holding = {folder for path in paths if is_a_test(path) for folder in _folders(path)}
    roots = {}
    for path in paths:
        folder = next((one for one in _folders(path) if _is_of_the_tests(one, holding)), None)
        if folder or is_a_test(path) or _SUPPORT.fullmatch(path.rpartition("/")[2]):
            roots[path] = folder or path
    return roots


def _is_of_the_tests(folder: str, holding: set[str]) -> bool:
    name = folder.rpartition("/")[2]
    if folder in (*_FOLDERS, "fixtures") or name in (*_FIXTURES, "tests", "__tests__"):
        return True
    return name in _FOLDERS - {"testing"} and folder in holding


def _folders(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]
