"""The indexes answer as a plain search does, and keep the work in step with the task's size."""

import cProfile
import pstats
from itertools import product

from seatrial._util.tree import is_within
from seatrial.lint.alignment.stated_paths import Mentions, UsedPaths, same_path
from seatrial.lint.facts.indexes import Paths, Texts, closest, has_word
from seatrial.lint.run import lint_task

PATHS = [
    "/",
    "/a",
    "/a/",
    "/a/b.txt",
    "/ab",
    "/a/<id>.txt",
    "/a/\0.txt",
    "/a/*",
    "b.txt",
    "./b.txt",
]


def test_texts_are_found_alike_before_and_after_the_index_is_made():
    texts = dict(enumerate(["a_b a-b", "a.b, é", "--a b", "", "ab"]))
    index = Texts(texts)
    for word in ["a", "a_b", "a-b", "--a", "b,", "é", "-", "", "c"] * 10:
        assert list(index.having(word)) == [n for n, text in texts.items() if has_word(text, word)]


def test_paths_are_compared_as_they_are_one_by_one():
    for one, other in product(PATHS, repeat=2):
        assert Paths([one]).any_within(other) == is_within(one, other)
        assert bool(Paths([one]).holding(other)) == is_within(other, one)
        assert Mentions([one]).stand_for(other) == same_path(one, other)
        assert UsedPaths([other]).match(one) == same_path(one, other)
        assert UsedPaths([other]).end_as(one) == same_path(f"**{one}", other)


def test_a_near_name_is_found_among_thousands():
    names = sorted(f"total_{number}" for number in range(5000))
    assert closest("total_4321s", names, cutoff=0.7) == "total_4321"


def test_ten_times_the_tests_take_about_ten_times_the_calls(make_task):
    def calls(size):
        test = "def test_{0}():\n    assert json.load(open('/app/{0}.json'))['key_{0}'] == 5\n"
        files = {
            "instruction.md": "".join(f"Write `/app/{n}.json`.\n" for n in range(0, size, 2)),
            "tests/test.sh": "pytest /tests",
            "tests/test_all.py": "import json\n" + "".join(map(test.format, range(size))),
        }
        task, profile = make_task(files, f"task-{size}"), cProfile.Profile()
        findings = profile.runcall(lint_task, task).findings
        assert sum(len(finding.parts) for finding in findings) > size / 2
        return pstats.Stats(profile).total_calls

    calls(2)  # It pays for the imports.
    assert calls(400) < 12 * calls(40)
